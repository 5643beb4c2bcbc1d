"""Every recording that a survey has scanned, whether or not it is still on a disk.

Each job adds a roll, and the last job of a run merges all rolls into one. So two teammates' rolls
join, and neither forgets a recording that only the other has had.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import splitext
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from barkwave.audio.read import Audio
from barkwave.corpus.recording import Skipped
from barkwave.study.places import STORE
from barkwave.survey.layers import Layer
from barkwave.survey.shelf import is_whole, shelved_in, shelving
from barkwave.survey.sites import Location, Sites

#: The store's folder of rolls, with a subfolder for each survey.
SURVEYS = "surveys"
AUDIO = TypeAdapter(Audio)


class Entry(NamedTuple):
    path: str
    source: str
    #: Blank for a recording that the survey does not count.
    site: str
    digest: str
    start: str  # its clock time, or ""
    frames: int
    stamp: Sequence[int]
    #: The `Audio` as JSON, and the digest of the code that read it.
    audio: str
    reader: str
    #: The key of its latest scores, among the roll's `scans`.
    scan: str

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


def merged(present: Sequence[Entry], rolls: Iterable[Roll], sites: Sites) -> list[Entry]:
    """The recordings on disk, and the rolls' others, unless one has taken their place.

    That is the same sound at a new path, or another file of the same name and clock time, such as
    a repaired or compressed one. A wiped card's next recording has another time.
    """
    entries = list(present)
    for roll in rolls:
        before = {(each.path, each.digest) for each in roll.entries}
        arrived = [each for each in entries if (each.path, each.digest) not in before]
        moves, moved = _moves(roll.entries, arrived), {each.digest for each in arrived}
        taken = set(map(_slot, entries))
        for entry in roll.entries:
            if entry.source in moves and not sites.locate(entry.path):
                entry = entry._replace(path=f"{moves[entry.source]}/{entry.location.within}")
            if entry.digest not in moved and _slot(entry) not in taken:
                location = sites.locate(entry.path)
                entries.append(entry.at(location) if location else entry._replace(site=""))
    return sorted(entries)


def without_copies(entries: Iterable[Entry]) -> tuple[list[Entry], list[Skipped]]:
    """A site counts a recording once, though a card was copied twice or into two formats."""
    first: dict[tuple[Any, ...], str] = {}
    counted, copies = [], []
    for entry in entries:
        same_bytes = entry.site, entry.digest, entry.start
        keys = same_bytes, (_slot(entry), entry.start or entry.frames)
        if entry.site and (original := next(filter(None, map(first.get, keys)), None)):
            copies.append(Skipped(entry.path, f"a copy of {original}"))
            entry = entry._replace(site="")
        elif entry.site:
            first |= dict.fromkeys(keys, entry.path)
        counted.append(entry)
    return counted, copies


def _moves(before: Sequence[Entry], arrived: Sequence[Entry]) -> dict[str, str]:
    """A folder has moved if one of its recordings lies at the same place within another."""
    now = {(each.location.within, each.digest): each.source for each in arrived if each.site}
    pairs = ((each.source, now.get((each.location.within, each.digest))) for each in before)
    return {old: new for old, new in pairs if new and new != old}


def _slot(entry: Entry) -> tuple[str, str]:
    return splitext(entry.path)[0], entry.start


def _folder(survey: str) -> str:
    return f"{SURVEYS}/{survey}"
