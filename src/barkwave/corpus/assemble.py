"""Turn a draft into a corpus: settle spellings, open the audio, and group the duplicates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from barkwave.corpus.draft import Draft, Item
from barkwave.corpus.index import index_files
from barkwave.corpus.recording import BACKGROUND, Corpus, Event, Recording, Skipped
from barkwave.corpus.table import clean
from barkwave.errors import BarkwaveError


class EmptyClass(BarkwaveError):
    """A class has no usable audio."""

    rest: Corpus  # what the other classes make


def assemble(root: Path, draft: Draft, index: Path | None, labels: Sequence[str] | None) -> Corpus:
    """The corpus that `draft` describes, its paths being relative to `root`."""
    spelling = _label_spellings(root, draft, labels)
    groups = _commonest_spellings(item.group for item in draft.items)
    items = [item for item in draft.items if item.label is None or spelling[item.label]]
    files = [root / item.path for item in items]
    recordings, skipped = [], list(draft.skipped)
    for item, sound in zip(items, index_files(files, index), strict=True):
        if isinstance(sound, str):
            skipped.append(Skipped(item.path, sound))
            continue
        label = None if item.label is None else spelling[item.label]
        events = _events(item, sound.seconds, spelling, skipped) if item.marks else ()
        group = groups[item.group] or item.path
        recordings.append(Recording(item.path, sound, group, label, events))
    recordings.sort(key=lambda recording: recording.path)
    recordings = _join_duplicates(recordings, skipped)
    sources = (*dict.fromkeys(draft.sources), *files)
    corpus = Corpus(tuple(recordings), tuple(sorted(set(skipped))), sources, tuple(draft.notes))
    _require_audio(root, draft, spelling, corpus)
    return corpus


def _commonest_spellings(names: Iterable[str]) -> dict[str, str]:
    """Names that differ only in case are one, spelt as most of them are."""
    counts = Counter(names)
    chosen: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        chosen.setdefault(name.casefold(), name)
    return {name: chosen[name.casefold()] for name in counts}


def _label_spellings(root: Path, draft: Draft, wanted: Sequence[str] | None) -> dict[str, str]:
    """Each typed label's class, or "" if it is not to be one."""
    typed = [item.label for item in draft.items if item.label]
    typed += [event.label for item in draft.items for event, _ in item.marks]
    spelling = _commonest_spellings([*typed, *draft.classes])
    if wanted is not None:
        known = {name.casefold() for name in spelling}
        if missing := [label for label in wanted if clean(label).casefold() not in known]:
            raise BarkwaveError(
                f"`labels` names {missing[0]!r}, which {root} does not have. "
                f"It has: {some(sorted(set(spelling.values()) - {''}), 50)}."
            )
        keep = {clean(label).casefold() for label in wanted}
        spelling = {a: b if a.casefold() in keep else "" for a, b in spelling.items()}
    return spelling | {name: BACKGROUND for name in spelling if name.casefold() == BACKGROUND}


def _events(
    item: Item, seconds: float, spelling: dict[str, str], skipped: list[Skipped]
) -> tuple[Event, ...]:
    """The events that begin within the audio, cut to its length."""
    events = {Event(start, end, spelling[label]) for (start, end, label), _ in item.marks}
    inside = {event for event in events if event.start_s < seconds}
    if late := len(events) - len(inside):
        reason = f"{late} of {len(events)} rows are past the end of the audio ({seconds:.1f} s)"
        skipped.append(Skipped(item.path, reason))
    return tuple(sorted({Event(start, min(end, seconds), label) for start, end, label in inside}))


def _join_duplicates(recordings: list[Recording], skipped: list[Skipped]) -> list[Recording]:
    """Put copies of one sound in one group, and leave out copies whose labels disagree."""
    copies = defaultdict(list)
    for recording in recordings:
        copies[recording.sound.digest].append(recording)
    merged: dict[str, str] = {}

    def leader(group: str) -> str:
        while group in merged:
            merged[group] = merged.get(merged[group], merged[group])  # keeps chains short
            group = merged[group]
        return group

    disputed = set()
    for digest, same in copies.items():
        if len(same) == 1:
            continue
        first, *others = sorted({leader(recording.group) for recording in same})
        merged.update(dict.fromkeys(others, first))
        if len(named := sorted({recording.label or "" for recording in same})) > 1:
            disputed.add(digest)
            reason = f"the same audio has different labels: {some([n or '(table)' for n in named])}"
            skipped += [Skipped(recording.path, reason) for recording in same]
    # A path that is listed twice is one recording.
    kept = {each.path: each for each in recordings if each.sound.digest not in disputed}
    return [
        replace(each, group=leader(each.group)) if each.group in merged else each
        for each in kept.values()
    ]


def _require_audio(root: Path, draft: Draft, spelling: dict[str, str], corpus: Corpus) -> None:
    def why(left_out: Iterable[Skipped]) -> str:
        reasons = [f"{path} ({reason})" for path, reason in left_out]
        return f" Left out: {some(reasons)}." if reasons else ""

    if not corpus.recordings:
        raise BarkwaveError(
            f"{root} holds no usable audio.{why(corpus.skipped)} Give a folder with a subfolder "
            "of recordings for each class, recordings with their tables, or a manifest."
        )
    found = {recording.label for recording in corpus.recordings} | {"", BACKGROUND}
    if empty := {label: at for label, at in draft.classes.items() if spelling[label] not in found}:
        paths = {item.path for item in draft.items if item.label in empty}
        names = some([f"{label!r} ({at})" for label, at in empty.items()], 10)
        error = EmptyClass(
            f"No usable audio in the class{'es' * (len(empty) > 1)} {names}."
            f"{why(each for each in corpus.skipped if each.path in paths)} "
            "Add recordings, remove the class, or list the others under `labels`."
        )
        error.rest = corpus
        raise error


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
