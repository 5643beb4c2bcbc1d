"""Every recording that a survey has scanned, whether or not it is still on a disk.

Each job adds a roll, and the last job of a run merges all rolls into one (see `merging`). So two
teammates' rolls join, and neither forgets a recording that only the other has had.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from barkwave.audio.read import Audio
from barkwave.study.places import STORE
from barkwave.study.shelf import is_whole, shelved_in, shelving
from barkwave.survey.names import SURVEYS
from barkwave.survey.sites import Location
from barkwave.survey.store.layers import Layer

AUDIO = TypeAdapter(Audio)


class Entry(NamedTuple):
    path: str
    source: str
    #: Blank for a recording that the survey does not count.
    site: str
    digest: str
    start: str  # its clock time, or ""
    stamp: Sequence[int]
    #: The `Audio` as JSON, and the digest of the code that read it.
    audio: str
    reader: str
    #: The key of its latest scores, among the roll's `scans`.
    scan: str
    #: What `~` stood for, where it was scanned.
    home: str = ""

    @property
    def location(self) -> Location:
        return Location(self.path, self.source, self.site)

    def at(self, location: Location) -> "Entry":
        return self._replace(**location._asdict())


def audio_of(entry: Entry) -> Audio:
    return replace(AUDIO.validate_json(entry.audio), path=Path(entry.path).absolute())


class Scan(NamedTuple):
    """How some recordings were scored."""

    model: str  # its file
    checksum: str
    header: dict[str, Any]
    overlap: float
    channel: int | str
    #: The keys of layers: each member's kept values, and the sketches of the embeddings.
    kept: Sequence[str]
    sketches: str | None
    #: The member that has the embeddings, and their first column.
    embedding: Sequence[int] | None
    #: Those last in force. An archived recording keeps them if a later model cannot score it.
    thresholds: dict[str, float] | None = None

    @property
    def model_id(self) -> str:
        """How tables and verdicts name the model."""
        return f"{self.header['recipe']}-{self.checksum[:8]}"


@dataclass
class Roll:
    entries: list[Entry]
    #: By the key of its layer of scores. The survey's own comes first.
    scans: dict[str, Scan]
    #: The stored rolls that were merged into this one, at any time.
    absorbed: list[str] = field(default_factory=list)

    @property
    def is_finished(self) -> bool:
        """Whether a run's last job made it. Any other is from one part."""
        return bool(self.absorbed)

    def save(self, survey: str) -> str:
        with shelving(_folder(survey), "roll", ".jsonl") as shelved:
            for line in (self.absorbed, self.scans, *self.entries):
                shelved.file.write(json.dumps(line).encode() + b"\n")
        return shelved.name

    def files(self) -> set[str]:
        """The stored layers of its recordings."""
        files = set()
        for key, scan in self.scans.items():
            digests = [each.digest for each in self.entries if each.scan == key]
            for layer in filter(None, [key, *scan.kept, scan.sketches]):
                files |= Layer(layer, check=False).files(digests)
        return files


def load_roll(name: str) -> Roll:
    with (STORE / name).open("rb") as file:
        absorbed, scans = json.loads(next(file)), json.loads(next(file))
        entries = [Entry(*json.loads(line)) for line in file]
    return Roll(entries, {key: Scan(*each) for key, each in scans.items()}, absorbed)


def unmerged(survey: str) -> list[str]:
    """The survey's rolls that no other has absorbed, newest first."""
    found, absorbed = [], set[str]()
    for name in reversed(shelved_in(_folder(survey), ".jsonl")):
        if name not in absorbed and is_whole(name):
            with (STORE / name).open("rb") as file:
                absorbed.update(json.loads(next(file)))
            found.append(name)
    return [name for name in found if name not in absorbed]


def _folder(survey: str) -> str:
    return f"{SURVEYS}/{survey}"
