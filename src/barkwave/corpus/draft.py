"""What a folder, manifest or set of tables says a corpus holds, before any audio is opened."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from barkwave.corpus.recording import Event, Skipped


class Mark(NamedTuple):
    """An event, and the channel in which it was marked."""

    event: Event
    channel: int = 0  # counted from 1; 0 if the table names none
    #: Whether its times are real ones. Raven and Audacity count the seconds that a file plays for,
    #: which differ in a triggered or time-expanded file.
    real_time: bool = False


class Item(NamedTuple):
    """A `Recording` to be."""

    path: str
    label: str | None
    group: str = ""
    site: str = ""
    marks: tuple[Mark, ...] = ()


@dataclass
class Draft:
    items: list[Item] = field(default_factory=list)
    #: Labels that must end up with audio, each with where it came from.
    classes: dict[str, str] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
