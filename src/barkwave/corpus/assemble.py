"""Turn a draft into a corpus: settle spellings, open the audio, and group the recordings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from barkwave.audio.read import open_audio
from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.copies import originals
from barkwave.corpus.draft import Draft, Item, Mark
from barkwave.corpus.groups import Member, choose_groups
from barkwave.corpus.index import index_files
from barkwave.corpus.recording import BACKGROUND, Corpus, Event, Recording, Skipped
from barkwave.corpus.table import clean
from barkwave.errors import BarkwaveError


class EmptyClass(BarkwaveError):
    """A class has no usable audio."""

    rest: Corpus  # what the other classes make


def assemble(
    root: Path,
    draft: Draft,
    index: Path | None,
    labels: Sequence[str] | None,
    folds: int,
    least_groups: int,
) -> Corpus:
    """The corpus that `draft` describes, its paths being relative to `root`."""
    spelling = _label_spellings(root, draft, labels)
    places = _commonest_spellings(name for item in draft.items for name in (item.group, item.site))
    items = [item for item in draft.items if item.label is None or spelling[item.label]]
    items.sort(key=lambda item: item.path)
    files = [root / item.path for item in items]
    members, skipped = [], list(draft.skipped)
    for item, sound in zip(items, index_files(files, index), strict=True):
        if isinstance(sound, str):
            skipped.append(Skipped(item.path, sound))
            continue
        label = item.label and spelling[item.label]
        marks = _marks(item, sound, spelling, skipped) if item.marks else ()
        item = Item(item.path, label, places[item.group], places[item.site], marks)
        members.append(Member(item, sound))
    members = _undisputed(members, skipped)
    copies = _sets_of(originals([sound for _, sound in members]))
    groups, grouping, notes = choose_groups(members, copies, folds, least_groups)
    # A path that is listed twice is one recording.
    listed = {each.item.path: (each, group) for each, group in zip(members, groups, strict=True)}
    paths = (tuple(dict.fromkeys(members[at].item.path for at in same)) for same in copies)
    corpus = Corpus(
        tuple(each for member, group in listed.values() for each in _recordings(member, group)),
        tuple(sorted(set(skipped))),
        (*dict.fromkeys(draft.sources), *files),
        (*draft.notes, *notes, *_mislabelled(members, copies), *_doubts(members)),
        tuple(same for same in paths if len(same) > 1),
        grouping,
    )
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
    typed += [event.label for item in draft.items for event, *_ in item.marks]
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


def _marks(
    item: Item, sound: AudioFile, spelling: dict[str, str], skipped: list[Skipped]
) -> tuple[Mark, ...]:
    """The marks that begin within the audio, cut to its length."""
    marks = set()
    audio = open_audio(sound.path) if sound.retimed else None
    for (start, end, label), channel, real_time in item.marks:
        if audio and not real_time:
            start, end = audio.true_time(start), audio.true_time(end)
        if sound.channels == 1:  # It may have been mixed down since it was annotated.
            channel = 0
        elif not 0 <= channel <= sound.channels:
            raise BarkwaveError(
                f"A table marks channel {channel} of {item.path}, which has {sound.channels}. "
                "Correct its `Channel`, which counts from 1."
            )
        marks.add((start, end, spelling[label], channel))
    seconds = sound.seconds
    inside = {mark for mark in marks if mark[0] < seconds}
    if late := len(marks) - len(inside):
        reason = f"{late} of {len(marks)} rows are past the end of the audio ({seconds:.1f} s)"
        skipped.append(Skipped(item.path, reason))
    cut = {Mark(Event(a, min(b, seconds), label), channel) for a, b, label, channel in inside}
    return tuple(sorted(cut))


def _recordings(member: Member, group: str) -> Iterator[Recording]:
    """One for each channel that is marked. Where none is named, the channels are heard together."""
    item, sound = member
    for channel in sorted({mark.channel for mark in item.marks}) if item.marks else [0]:
        events = tuple(mark.event for mark in item.marks if mark.channel == channel)
        heard = sound.only(channel - 1) if channel else sound
        yield Recording(item.path, heard, group, item.label, events)


def _sets_of(names: Sequence[str]) -> list[list[int]]:
    """The positions of each name that occurs more than once."""
    counts = Counter(names)
    positions = defaultdict(list)
    for at, name in enumerate(names):
        if counts[name] > 1:
            positions[name].append(at)
    return list(positions.values())


def _undisputed(members: list[Member], skipped: list[Skipped]) -> list[Member]:
    """Leave out files that have the same bytes and different labels."""
    disputed = set()
    for same in _sets_of([sound.digest for _, sound in members]):
        if len(named := sorted({members[at].item.label or "(table)" for at in same})) > 1:
            disputed.update(same)
            reason = f"the same audio has different labels: {some(named)}"
            skipped += [Skipped(members[at].item.path, reason) for at in same]
    return [member for at, member in enumerate(members) if at not in disputed]


def _mislabelled(members: list[Member], copies: list[list[int]]) -> Iterator[str]:
    """Copies in other formats stay, as only parts of them were compared."""
    sets = ([members[at].item for at in same] for same in copies)
    odd = [[item.path for item in same] for same in sets if len({item.label for item in same}) > 1]
    if odd:
        named = some([f"({some(paths)})" for paths in odd])
        yield f"These seem to hold one sound under different labels, and share a group: {named}."


def _doubts(members: list[Member]) -> Iterator[str]:
    doubted = {item.path: sound.doubts for item, sound in members if sound.doubts}
    if doubted:
        named = [f"{path} ({some([*map(str, each)], 2)})" for path, each in doubted.items()]
        yield f"Sound or time is in doubt in {some(named, 5)}."


def _require_audio(root: Path, draft: Draft, spelling: dict[str, str], corpus: Corpus) -> None:
    def why(left_out: Sequence[Skipped]) -> str:
        # The rarest reasons come first, as one table's fault may explain many recordings' too.
        counts = Counter(reason for _, reason in left_out)
        firsts = {reason: path for path, reason in reversed(left_out)}
        reasons = [
            f"{firsts[reason]}{f' and {count - 1} more' * (count > 1)} ({reason})"
            for reason, count in sorted(counts.items(), key=lambda each: each[1])
        ]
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
            f"{why([each for each in corpus.skipped if each.path in paths])} "
            "Add recordings, remove the class, or list the others under `labels`."
        )
        error.rest = corpus
        raise error


def some(names: list[str], most: int = 3) -> str:
    """The first few names, and a count of the rest."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
