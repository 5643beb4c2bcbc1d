"""Find the Raven tables and Audacity labels in a folder, and the recordings that they describe."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from barkwave.corpus import birdnet
from barkwave.corpus.audacity import is_audacity, lacks_tabs, read_audacity
from barkwave.corpus.draft import Mark
from barkwave.corpus.folders import Listing, loosely
from barkwave.corpus.raven import (
    is_raven,
    label_columns,
    raven_marks,
    read_raven,
    rows_by_file,
    spans_files,
)
from barkwave.corpus.recording import Skipped
from barkwave.corpus.scan_tables import is_unedited_scan_table
from barkwave.corpus.table import MOST_BYTES, Row, Table

_HEAD_BYTES = 8192
_TABLE_WORD = re.compile(r"[ _-]+(labels?|annotations?|selections?)$")
_GUESSES = (
    "written by `barkwave scan` and not edited, so it holds a model's guesses; "
    "correct it in Raven or Audacity, and save it"
)


@dataclass
class Annotations:
    """Tables matched with recordings. Labels are read on demand, as the tables may go unused."""

    root: Path
    tracks: list[tuple[str, str]] = field(default_factory=list)  # Audacity's file, recording
    selections: list[tuple[Table, dict[str, list[Row]]]] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)  # of both kinds, that found a recording
    recordings: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)

    def marks(self, label_column: str | None) -> dict[str, list[Mark]]:
        """What is marked in each annotated recording, in all of its tables."""
        marks: dict[str, list[Mark]] = {recording: [] for recording in self.recordings}
        columns = label_columns([table for table, _ in self.selections], label_column)
        for (table, by_recording), column in zip(self.selections, columns, strict=True):
            for recording, rows in by_recording.items():
                marks[recording] += raven_marks(table, rows, column)
        # BirdNET's tracks give a species two names and its tables one. That must be one class.
        known = {event.label for found in marks.values() for event, *_ in found}
        for track, recording in self.tracks:
            for event in read_audacity(self.root / track):
                names = event.label.split(", ", 1) if birdnet.is_track(track) else []
                label = next(filter(known.__contains__, names), event.label)
                marks[recording].append(Mark(event._replace(label=label), 0, ".barkwave" in track))
        return marks

    @property
    def by_birdnet(self) -> bool:
        return any(birdnet.is_track(track) for track, _ in self.tracks) or any(
            birdnet.is_birdnet(table) for table, _ in self.selections
        )


def find_annotations(root: Path, listing: Listing) -> Annotations:
    found = Annotations(root)
    finder = None
    for name in listing.texts:
        try:
            with (root / name).open("rb") as file:
                # Without its zeros a UTF-16 table is recognised, and so refused rather than missed.
                head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("utf-8-sig", "ignore")
        except OSError as error:
            found.skipped.append(Skipped(name, f"cannot be read ({error.strerror})"))
            continue
        # Raven's own ending promises a table, so one that is not gets a message.
        selections = name.lower().endswith(".selections.txt") or is_raven(head)
        csv = birdnet.is_csv(name, head)
        if not (selections or csv or is_audacity(head) or birdnet.is_track(name)):
            if name.lower().endswith(".txt") and lacks_tabs(head):
                found.skipped.append(Skipped(name, "Audacity labels need tabs between columns"))
            continue
        finder = finder or _Finder(listing.audio)
        # The size is checked because that test reads a file whole. Reading a larger one is refused.
        if (root / name).stat().st_size <= MOST_BYTES and is_unedited_scan_table(root / name):
            found.skipped.append(Skipped(name, _GUESSES))
            continue
        if selections or csv:
            table = read_raven(root / name) if selections else birdnet.read_csv(root / name)
            recordings = _add_selections(found, name, table, finder)
        elif len(recordings := finder.named_like(name)) == 1:
            found.tracks.append((name, recordings[0]))
        else:
            found.skipped.append(Skipped(name, _unmatched("its name", recordings)))
            continue
        found.recordings.update(recordings)
        if recordings:
            found.tables.append(name)
    return found


def _add_selections(found: Annotations, name: str, table: Table, finder: "_Finder") -> list[str]:
    by_file = rows_by_file(table)
    by_recording: dict[str, list[Row]] = defaultdict(list)
    for file, rows in by_file.items():
        matches = finder.named(file, name) if file else []
        if not matches and len(by_file) == 1 and not spans_files(table):
            matches = finder.named_like(name)
        if len(matches) == 1:
            by_recording[matches[0]] += rows
        else:
            what = f"{file!r}, in {len(rows)} of its rows," if file else "its name"
            found.skipped.append(Skipped(name, _unmatched(what, matches)))
    if by_recording:
        found.selections.append((table, by_recording))
    return list(by_recording)


def _unmatched(what: str, matches: list[str]) -> str:
    if not matches:
        return f"{what} matches no recording"
    return f"{what} matches {len(matches)} recordings, such as {matches[0]} and {matches[1]}"


class _Finder:
    """The recordings that a table may mean; exactly one, if all is well."""

    def __init__(self, audio: list[str]) -> None:
        self.by_name = defaultdict(list)  # with and without the extension
        self.folders = {posixpath.dirname(path) for path in audio}
        self.folder_names = {loosely(posixpath.basename(folder)) for folder in self.folders}
        for path in audio:
            name = loosely(posixpath.basename(path))
            self.by_name[name].append(path)
            self.by_name[name.rpartition(".")[0]].append(path)

    def named(self, file: str, table: str) -> list[str]:
        """By a row's `Begin File` or `Begin Path`. The audio may since have been transcoded."""
        folder, name = posixpath.split(loosely(file.replace("\\", "/")))
        return self._nearest(name, table, folder) or self._nearest(
            name.rpartition(".")[0], table, folder
        )

    def named_like(self, table: str) -> list[str]:
        """By the table's own name."""
        matches = (self._nearest(name, table, "") for name in _stems(table))
        return next(filter(None, matches), [])

    def _nearest(self, name: str, table: str, stated_folder: str) -> list[str]:
        # Recorders on one schedule use the same names, so look no further afield than need be.
        home = posixpath.dirname(table)
        paths = self.by_name.get(name, [])
        if stated_folder and posixpath.basename(stated_folder) in self.folder_names:
            paths = [p for p in paths if _shared_ending(posixpath.dirname(p), stated_folder)]
            confined = False
        else:
            confined = home in self.folders
        below = [path for path in paths if not home or path.startswith(home + "/")]
        if below or confined:
            paths = below
        likeness = {
            path: (
                _shared_ending(posixpath.dirname(path), stated_folder),
                posixpath.dirname(path) == home,
                _shared_ending(posixpath.dirname(path), home),
            )
            for path in paths
        }
        best = max(likeness.values(), default=None)
        return [path for path in paths if likeness[path] == best]


def _stems(table: str) -> Iterator[str]:
    """`a.Table.1.selections.txt`, `a.wav.txt` and `a_labels.txt` are a's, but `a.2.txt` is not."""
    pieces = loosely(posixpath.basename(table)).split(".")
    for count in range(len(pieces) - 1, 0, -1):
        if not pieces[count][:1].isdigit():
            yield (stem := ".".join(pieces[:count]))
            yield _TABLE_WORD.sub("", stem)


def _shared_ending(folder: str, other: str) -> int:
    """How many of their last names two folders have in common."""
    backwards = [loosely(path).split("/")[::-1] for path in (folder, other)]
    return len(posixpath.commonprefix(backwards)) if other else 0
