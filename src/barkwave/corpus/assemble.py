"""Turn a draft into a corpus: settle spellings, open the audio, and group the recordings."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from barkwave.audio.read import open_audio
from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.copies import originals
from barkwave.corpus.draft import Draft, Item, Mark, Tag, labels_in
from barkwave.corpus.groups import Member, choose_groups
from barkwave.corpus.index import index_files
from barkwave.corpus.recording import BACKGROUND, Corpus, Event, Recording, Skipped
from barkwave.corpus.spelling import Classes, classes_of_labels, commonest_spellings, roots, some
from barkwave.errors import BarkwaveError

#: An unknown stretch at a file's end that is shorter than this comes from rounding.
_SLACK_S = 0.05


class EmptyClass(BarkwaveError):
    """A class has no usable audio."""

    rest: Corpus  # what the other classes make


def assemble(
    drafts: Sequence[Draft],
    index: Path | None,
    labels: Sequence[str] | None,
    folds: int,
    least_groups: int,
    elsewhere: Iterable[str] = (),
) -> Corpus:
    """The corpus that these sources describe together."""
    classes = classes_of_labels(drafts, labels, elsewhere)
    places = commonest_spellings(
        name for draft in drafts for item in draft.items for name in (item.group, item.site)
    )
    listed = [
        (draft, item)
        for draft in drafts
        for item in sorted(draft.items, key=lambda item: item.path)
        if item.marks or not item.tags or any(classes[tag.label] for tag in item.tags)
    ]
    files = [draft.root / item.path for draft, item in listed]
    members, skipped = [], _not_given_elsewhere(drafts)
    for (draft, item), sound in zip(listed, index_files(files, index), strict=True):
        path = draft.in_corpus(item.path)
        if isinstance(sound, str):
            skipped.append(Skipped(path, sound))
        elif fitted := _fitted(path, item, sound, classes, skipped):
            item = Item(item.path, *fitted, places[item.group], places[item.site])
            members.append(Member(path, item, sound, draft.name))
    members = _united(_undisputed(members, skipped))
    copies = _sets_of(originals([each.sound for each in members]))
    groups, grouping, notes = choose_groups(members, copies, folds, least_groups)
    # A file that several sources name has had a say in the groups of each, and is one recording.
    once = {
        each.path: (each, group) for each, group in zip(members[::-1], groups[::-1], strict=True)
    }
    paths = (tuple(dict.fromkeys(members[at].path for at in same)) for same in copies)
    notes = [*(note for draft in drafts for note in draft.notes), *notes]
    corpus = Corpus(
        tuple(each for path in sorted(once) for each in _recordings(*once[path])),
        tuple(sorted(set(skipped))),
        (*dict.fromkeys(path for draft in drafts for path in draft.sources), *files),
        (*dict.fromkeys(notes), *_mislabelled(members, copies), *_doubts(members)),
        tuple(same for same in paths if len(same) > 1),
        grouping,
    )
    _require_audio(drafts, classes, corpus)
    return corpus


def _not_given_elsewhere(drafts: Sequence[Draft]) -> list[Skipped]:
    """What the sources left out, unless one of them left out a file that another labels."""
    skipped = []
    for draft in drafts:
        others = [other for other in drafts if other is not draft and draft.skipped]
        given = {(other.root / item.path).resolve() for other in others for item in other.items}
        skipped += [
            Skipped(draft.in_corpus(path), reason)
            for path, reason in draft.skipped
            if not given or (draft.root / path).resolve() not in given
        ]
    return skipped


def _fitted(
    path: str, item: Item, sound: AudioFile, classes: Classes, skipped: list[Skipped]
) -> tuple[tuple[Tag, ...], tuple[Mark, ...]] | None:
    """An item's tags and marks, one class each, within the audio. None if all lie past its end."""

    def heard(channel: int) -> int:
        if sound.channels == 1:  # It may have been mixed down since it was annotated.
            return 0
        if not 0 <= channel <= sound.channels:
            raise BarkwaveError(
                f"A table marks channel {channel} of {path}, which has {sound.channels}. "
                "Correct its `Channel`, which counts from 1."
            )
        return channel

    tags = tuple(Tag(name, heard(channel)) for text, channel in item.tags for name in classes[text])
    if any(len(labels_in(text)) > len(classes[text]) for text, _ in item.tags):
        # The loudest windows may be of the class that is left out, so the file stays a bag.
        tags += tuple(Tag("", channel) for name, channel in tags if name != BACKGROUND)
    if not item.marks:
        return tags, ()
    audio, seconds = open_audio(sound.path) if sound.retimed else None, sound.seconds
    marks, rows, late = set(), set(), set()
    for (start, end, text), channel, real_time in item.marks:
        if audio and not real_time:
            start, end = (at if at == math.inf else audio.true_time(at) for at in (start, end))
        left_out = len(labels_in(text)) > len(classes[text])
        names = classes[text] + (BACKGROUND,) * left_out or ("",)
        rows.add(row := (start, end, text, heard(channel)))
        if end == math.inf and start > seconds - _SLACK_S:
            rows.remove(row)
        elif start >= seconds:
            late.add(row)
        else:
            marks |= {Mark(Event(start, min(end, seconds), name), row[3]) for name in names}
    if late:
        reason = f"{len(late)} of {len(rows)} rows are past the end of the audio ({seconds:.1f} s)"
        skipped.append(Skipped(path, reason))
    # Then the table is of other audio, and does not show that this file is empty.
    return (tags, tuple(marks)) if tags or marks or not late else None


def _recordings(member: Member, group: str) -> Iterator[Recording]:
    """One for each channel that is marked. If any label names none, they are heard together."""
    path, item, sound, _ = member
    channels = {mark.channel for mark in item.marks}
    channels |= {channel for label, channel in item.tags if channel or label != BACKGROUND}
    for channel in [0] if 0 in channels or not channels else sorted(channels):
        events = tuple(sorted({each.event for each in item.marks if channel in (0, each.channel)}))
        named = {each.label for each in item.tags if channel in (0, each.channel)}
        tags = tuple(sorted(named - {BACKGROUND, ""}))
        heard = sound.only(channel - 1) if channel else sound
        if named and len(named - {BACKGROUND}) < 2 and not events:
            yield Recording(path, heard, group, tags[0] if tags else BACKGROUND)
        else:
            yield Recording(path, heard, group, None, events, tags)


def _sets_of(names: Sequence[str]) -> list[list[int]]:
    """The positions of each name that occurs more than once."""
    counts = Counter(names)
    positions = defaultdict(list)
    for at, name in enumerate(names):
        if counts[name] > 1:
            positions[name].append(at)
    return list(positions.values())


def _whole_labels(member: Member) -> str:
    """Blank where a table says more, as that can be added to."""
    labels = sorted({tag.label for tag in member.item.tags} - {""})
    return "" if member.item.marks else " and ".join(labels)


def _undisputed(members: list[Member], skipped: list[Skipped]) -> list[Member]:
    """Leave out files of one source that have the same bytes and different labels."""
    disputed = set()
    for same in _sets_of([each.source + each.sound.digest for each in members]):
        if len(named := sorted({_whole_labels(members[at]) for at in same} - {""})) > 1:
            disputed.update(same)
            reason = f"the same audio has different labels: {some(named)}"
            skipped += [Skipped(members[at].path, reason) for at in same]
    return [member for at, member in enumerate(members) if at not in disputed]


def _united(members: list[Member]) -> list[Member]:
    """A file that several sources or tables speak of gets the labels of all, and its first path."""
    members = members.copy()
    for same in _sets_of([each.sound.digest for each in members]):
        items = [members[at].item for at in same]
        said = {
            (members[at].source, frozenset(item.tags + item.marks))
            for at, item in zip(same, items, strict=True)
        }
        if len(said) > 1:
            tags = tuple({tag for item in items for tag in item.tags})
            marks = tuple({mark for item in items for mark in item.marks})
            for at, item in zip(same, items, strict=True):
                item = item._replace(tags=tags, marks=marks)
                members[at] = members[at]._replace(path=members[same[0]].path, item=item)
    return members


def _mislabelled(members: list[Member], copies: list[list[int]]) -> Iterator[str]:
    """Copies in other formats stay, as only parts of them were compared."""
    sets = ([members[at] for at in same] for same in copies)
    odd = [[each.path for each in same] for same in sets if len(set(map(_whole_labels, same))) > 1]
    if odd:
        named = some([f"({some(paths)})" for paths in odd])
        yield f"These seem to hold one sound under different labels, and share a group: {named}."


def _doubts(members: list[Member]) -> Iterator[str]:
    doubted = {each.path: each.sound.doubts for each in members if each.sound.doubts}
    if doubted:
        named = [f"{path} ({some([*map(str, each)], 2)})" for path, each in doubted.items()]
        yield f"Sound or time is in doubt in {some(named, 5)}."


def _require_audio(drafts: Sequence[Draft], classes: Classes, corpus: Corpus) -> None:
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
            f"{roots(drafts)} holds no usable audio.{why(corpus.skipped)} Give a folder with a "
            "subfolder of recordings for each class, recordings with their tables, or a manifest."
        )
    found = {BACKGROUND}.union(*(recording.targets for recording in corpus.recordings))
    required = {text: at for draft in drafts for text, at in draft.classes.items()}
    if empty := {
        name: at for text, at in required.items() for name in classes[text] if name not in found
    }:
        paths = {
            draft.in_corpus(item.path)
            for draft in drafts
            for item in draft.items
            if any(name in empty for text in item.labels for name in classes[text])
        }
        names = some([f"{label!r} ({at})" for label, at in empty.items()], 10)
        error = EmptyClass(
            f"No usable audio in the class{'es' * (len(empty) > 1)} {names}."
            f"{why([each for each in corpus.skipped if each.path in paths])} "
            "Add recordings, remove the class, or list the others under `labels`."
        )
        error.rest = corpus
        raise error
