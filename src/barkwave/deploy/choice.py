"""Which of a model's labels a user asks for, and at what thresholds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Annotated, NamedTuple

from annotated_types import Gt, Le

from barkwave.core.truth import PRECISIONS
from barkwave.corpus.draft import labels_in
from barkwave.corpus.spelling import some
from barkwave.corpus.table import clean, label_key
from barkwave.deploy.header import Header
from barkwave.errors import BarkwaveError, about
from barkwave.study.schema import Section, validated

#: One number for all labels, or a number for each that is named. The key None is for the rest.
Thresholds = float | Mapping[str, float] | Mapping[str | None, float | None] | None
Labels = str | Iterable[str] | None


class _Numbers(Section):
    threshold: Annotated[float, Gt(0), Le(1)] | None = None
    precision: Annotated[float, Gt(0), Le(PRECISIONS[-1])] | None = None


class Choice(NamedTuple):
    #: The labels to report, in the model's order.
    thresholds: dict[str, float]
    #: What to tell the user about them.
    caveats: list[str]


class Names:
    """Finds a model's labels in any case, by their own names or else by their facts."""

    def __init__(self, header: Header) -> None:
        facts = [
            (text, label) for label in header.labels for text in header.facts_of(label).values()
        ]
        own = [(label, label) for label in header.labels]
        self._spellings = {label_key(text): text for text, _ in facts + own if text}
        self._labels = _by_key(facts) | _by_key(own)

    def meant(self, name: str) -> list[str]:
        """The labels that a name could mean."""
        return self._labels.get(label_key(name), [])

    def listed(self, text: str) -> list[str]:
        """The labels in what was typed. Commas may separate them, unless the whole is a name."""
        labels: list[str] = []
        for part in [text] if self.meant(text) else labels_in(text):
            pieces = [each for each in part.split(",") if each.strip()]
            is_list = not self.meant(part) and any(map(self.meant, pieces))
            labels += map(self._one, pieces if is_list else [part])
        return labels

    def _one(self, name: str) -> str:
        labels, name = self.meant(name), clean(name)
        if len(labels) > 1:
            raise BarkwaveError(f"{name!r} could be any of {some(labels, 10)}. Give the label.")
        if labels:
            return labels[0]
        key = label_key(name)
        near = get_close_matches(key, self._spellings) + [k for k in self._spellings if key in k]
        offered = list(dict.fromkeys(map(self._spellings.__getitem__, near)))
        known = sorted({label for each in self._labels.values() for label in each})
        cure = f"Did you mean {some(offered, 5)}?" if offered else f"It has: {some(known, 50)}."
        raise BarkwaveError(f"The model has no label {name!r}. {cure}")


def choose(
    header: Header,
    threshold: Thresholds = None,
    precision: float | None = None,
    labels: Labels = None,
) -> Choice:
    """A label's threshold is the first that is given of: its own, the rest's, and the model's."""
    names, asked = Names(header), list(header.labels)
    if labels is not None:
        typed = [labels] if isinstance(labels, str) else labels
        kept = {label for text in typed for label in names.listed(text)}
        if not (asked := [label for label in asked if label in kept]):
            raise BarkwaveError("The list of labels is empty. Name some, or leave it out for all.")
    given = dict(threshold.items()) if isinstance(threshold, Mapping) else {None: threshold}
    rest = validated(_Numbers, {"threshold": given.get(None), "precision": precision})
    chosen = dict(zip(header.labels, _for_the_rest(header, rest), strict=True))
    chosen |= _by_label(names, {text: value for text, value in given.items() if text is not None})

    thresholds = {label: value for label in asked if (value := chosen[label]) is not None}
    caveats = header.caveats_for(thresholds)
    if short := [label for label in asked if label not in thresholds]:
        said = f"This model cannot reach a precision of {rest.precision} for {some(short, 50)}."
        if not thresholds:
            raise BarkwaveError(f"{said} Ask for a lower --precision, or give a --threshold.")
        caveats.append(f"{said} They are not reported.")
    return Choice(thresholds, caveats)


def _for_the_rest(header: Header, rest: _Numbers) -> Iterable[float | None]:
    if rest.precision is None:
        return (rest.threshold or own for own in header.thresholds)
    if rest.threshold:
        raise BarkwaveError(
            "--precision and a --threshold for all labels contradict each other. Give one of them; "
            "--threshold LABEL=0.4 goes with either."
        )
    if header.precision_thresholds is None:
        raise BarkwaveError(
            "This model holds no thresholds for a --precision, as it is of format 1 or came from a "
            "list of species. Build one in a study with this barkwave, or give a --threshold."
        )
    return for_precision(header, rest.precision)


def for_precision(header: Header, precision: float) -> list[float | None]:
    """Each label's threshold for the first of the model's precisions that is high enough."""
    level = next(at for at, each in enumerate(PRECISIONS) if each >= precision - 1e-9)
    return [each[level] for each in header.precision_thresholds or ()]


def _by_label(names: Names, given: Mapping[str, float | None]) -> dict[str, float | None]:
    chosen: dict[str, float | None] = {}
    for text, value in given.items():
        with about(repr(text)):
            number = validated(_Numbers, {"threshold": value}).threshold
        for label in names.listed(text):
            if chosen.setdefault(label, number) != number:
                raise BarkwaveError(f"{label!r} is given two thresholds. Keep one.")
    return {label: number for label, number in chosen.items() if number is not None}


def _by_key(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    labels: dict[str, dict[str, None]] = defaultdict(dict)
    for text, label in pairs:
        labels[label_key(text)][label] = None
    return {key: list(each) for key, each in labels.items() if key}
