"""What a folder, manifest or set of tables says a corpus holds, before any audio is opened."""

import posixpath
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from barkwave.corpus.recording import SEPARATOR, Event, Skipped
from barkwave.corpus.table import clean


class Mark(NamedTuple):
    """An event, and the channel in which it was marked."""

    event: Event
    channel: int = 0  # counted from 1; 0 if the table names none
    #: Whether its times are real ones. Raven and Audacity count the seconds that a file plays for,
    #: which differ in a triggered or time-expanded file.
    real_time: bool = False


class Tag(NamedTuple):
    """A label of a whole file, or of one whole channel. "" is a class that a study leaves out."""

    label: str
    channel: int = 0


class Item(NamedTuple):
    """A file, and all that one source says of it. With no tags or marks, it is known to be empty.

    A label is still as it was typed, and may stand for several: see `labels_in`.
    """

    path: str  # within its source
    tags: tuple[Tag, ...] = ()
    marks: tuple[Mark, ...] = ()
    group: str = ""
    site: str = ""

    @property
    def labels(self) -> list[str]:
        return [*(tag.label for tag in self.tags), *(mark.event.label for mark in self.marks)]


@dataclass
class Draft:
    """One source."""

    root: Path
    items: list[Item] = field(default_factory=list)
    #: Labels that must end up with audio, each with where it came from.
    classes: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Whether a table had the column that `label_column` names.
    has_label_column: bool = False
    #: What its paths begin with in a corpus of several sources.
    name: str = ""

    def in_corpus(self, path: str) -> str:
        return posixpath.join(self.name, path)


@lru_cache(maxsize=4096)
def labels_in(text: str) -> tuple[str, ...]:
    """`owl; fox` is two labels, and blank text is none."""
    return tuple(filter(None, map(clean, text.split(SEPARATOR))))
