"""Which typed names are the same name."""

from collections import Counter
from collections.abc import Iterable, Sequence

from barkwave.corpus.draft import Draft, labels_in
from barkwave.corpus.recording import BACKGROUND
from barkwave.corpus.table import label_key
from barkwave.errors import BarkwaveError

#: The classes that each typed label stands for, less those that the study leaves out.
Classes = dict[str, tuple[str, ...]]


def commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """Names that differ only in case are one, spelt as most of them are."""
    counts = Counter(names)
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        chosen.setdefault(name.casefold(), name)
    return {name: chosen[name.casefold()] for name in counts}


def classes_of_labels(
    drafts: Sequence[Draft], wanted: Sequence[str] | None, elsewhere: Iterable[str] = ()
) -> Classes:
    typed = [text for draft in drafts for item in draft.items for text in item.labels]
    typed += [text for draft in drafts for text in draft.classes]
    spelling = commonest_spellings(label for text in typed for label in labels_in(text))
    kept = {name.casefold() for name in spelling}
    if wanted is not None:
        kept.update(label.casefold() for label in elsewhere)
        if missing := [label for label in wanted if label_key(label) not in kept]:
            raise BarkwaveError(
                f"`labels` names {missing[0]!r}, which {roots(drafts)} does not have. "
                f"It has: {some(sorted(set(spelling.values())), 50)}."
            )
        kept = {BACKGROUND, *(label_key(label) for label in wanted)}
    spelling |= {name: BACKGROUND for name in spelling if name.casefold() == BACKGROUND}
    return {
        text: tuple(spelling[label] for label in labels_in(text) if label.casefold() in kept)
        for text in set(typed)
    }


def roots(drafts: Sequence[Draft]) -> str:
    return " with ".join(dict.fromkeys(str(draft.root) for draft in drafts))


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
