"""Dividing a corpus into shards of bounded size, which a new recording leaves alone but for one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from barkwave.core.collector import without_collecting
from barkwave.core.seeds import seed_for
from barkwave.corpus.recording import Event, Recording, Sound
from barkwave.corpus.windows import MORE_IF_EMPTY, Framing, events_of
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.steps.frame import frame_shard

#: A shard is halved, by the next bit of its sounds' hashes, until its clips fit in this.
SHARD_SAMPLES = 1 << 24
LEAST_HALVINGS = 3
HASH_BITS = 31


class Source(NamedTuple):
    """What decides a recording's clips. Copies of a recording are one source."""

    sound: Sound
    events: tuple[Event, ...] | None

    @property
    def key(self) -> tuple[str, tuple[Event, ...]]:
        return self.sound.digest, self.events or ()


class Shard(NamedTuple):
    frames: Artifact
    sources: list[Source]
    #: At most this many clips.
    size: int


def source_key(recording: Recording) -> tuple[str, tuple[Event, ...]]:
    return recording.sound.digest, recording.events


@without_collecting()
def make_shards(recordings: Iterable[Recording], framing: Framing) -> list[Shard]:
    distinct = {source_key(each): each for each in recordings}
    entries = [
        (
            seed_for(each.sound.digest),
            _clip_count(each, framing),
            Source(each.sound, events_of(each)),
        )
        for each in map(distinct.__getitem__, sorted(distinct))
    ]
    shards = []
    for members in _halve(entries, 0, max(1, SHARD_SAMPLES // framing.length)):
        sources = [source for _, _, source in members]
        frames = artifact("frame", frame_shard, ".npz", sounds=sources, framing=framing)
        shards.append(Shard(frames, sources, sum(count for _, count, _ in members)))
    return shards


def _clip_count(recording: Recording, framing: Framing) -> int:
    """The most clips that it can give: `per_recording` for each label, or each set of labels."""
    spare = max(0, recording.sound.seconds * framing.sample_rate - framing.length)
    fitting = 1 + int(spare // framing.hop)
    labels = max(1, len({event.label for event in recording.events}))
    if framing.detect and events_of(recording) is not None:
        fitting, labels = fitting + 1, MORE_IF_EMPTY + min(len(recording.events), 2**labels)
    return min(fitting, labels * (framing.per_recording or fitting))


Entry = tuple[int, int, Source]


def _halve(entries: list[Entry], depth: int, limit: int) -> Iterator[list[Entry]]:
    fits = len(entries) <= 1 or sum(count for _, count, _ in entries) <= limit
    if (depth >= LEAST_HALVINGS and fits) or depth == HASH_BITS:
        yield from filter(None, [entries])
    else:
        for bit in (0, 1):
            half = [entry for entry in entries if entry[0] >> depth & 1 == bit]
            yield from _halve(half, depth + 1, limit)
