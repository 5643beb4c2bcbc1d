"""What a corpus is, wherever it came from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from barkwave.hints import Floats

#: The label of sound that holds no target.
BACKGROUND = "background"
#: It stands between the labels of one recording, event or window, so no label holds it.
SEPARATOR = ";"


class Sound(Protocol):
    """Audio that can be streamed, known by its content rather than by its name."""

    @property
    def digest(self) -> str: ...
    @property
    def seconds(self) -> float: ...
    @property
    def sample_rate(self) -> int: ...
    @property
    def channels(self) -> int: ...

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        """The whole sound, mono, at `sample_rate`, in consecutive pieces of bounded size."""
        ...


class Event(NamedTuple):
    """A labelled stretch of a recording; a point label has no length.

    Its label is "" where nobody knows what made the sound, and `BACKGROUND` where it is no target.
    """

    start_s: float
    end_s: float
    label: str


@dataclass(frozen=True, slots=True)
class Recording:
    """A sound with one `label` or, where that is None, with annotated `events` and `tags`.

    A tag says that a label is somewhere in the recording. All that is not marked is absent.
    A file that is annotated in several channels gives one recording for each, under one path.
    """

    path: str  # relative to the corpus, with forward slashes
    sound: Sound
    group: str
    label: str | None
    events: tuple[Event, ...] = ()
    tags: tuple[str, ...] = ()
    #: Given for a judged span. Then only these labels are absent, and nothing is known of the rest.
    absent: tuple[str, ...] | None = None

    @property
    def targets(self) -> set[str]:
        """The classes that it holds."""
        named = {self.label or "", *self.tags, *(event.label for event in self.events)}
        return named - {"", BACKGROUND}


class Skipped(NamedTuple):
    """Something left out of a corpus, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    recordings: tuple[Recording, ...]  # sorted by path
    skipped: tuple[Skipped, ...] = ()
    #: Every file and folder that was read or looked for: if none changes, nor does the corpus.
    sources: tuple[Path, ...] = ()
    #: Sentences that belong beside every result, such as a warning of groups that may leak.
    notes: tuple[str, ...] = ()
    #: The paths of each set of recordings that hold one sound, in any format.
    copies: tuple[tuple[str, ...], ...] = ()
    #: A sentence on how the groups were chosen, or "" if a manifest gives them all.
    grouping: str = ""
