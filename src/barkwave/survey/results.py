"""A survey's files, made from its stored scores one recording at a time."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Any
from zipfile import ZipFile, ZipInfo

from barkwave.corpus.folders import loosely
from barkwave.corpus.recording import Skipped
from barkwave.corpus.scan_tables import sealed
from barkwave.deploy import tables
from barkwave.deploy.caveats import caveats
from barkwave.deploy.events import Scanned, detect
from barkwave.deploy.scanning import TABLES
from barkwave.study.code import digest
from barkwave.study.params import Survey
from barkwave.study.places import RESULTS
from barkwave.survey.examples import Examples
from barkwave.survey.history import History
from barkwave.survey.names import DETECTIONS, KALEIDOSCOPE, PAGE, survey_files
from barkwave.survey.page import page
from barkwave.survey.season import Season, Surveyed, model_id
from barkwave.survey.shelf import shelving
from barkwave.survey.thresholds import last_in_force, note_in_force, thresholds_of

RECORDINGS = "recordings.csv"
MOST_NAMED = 20
#: What is left of a file name's 255 bytes for a recording's own name.
MOST_NAME_BYTES = 200


class Results:
    def __init__(self, season: Season, settings: Survey, skipped: Sequence[Skipped]) -> None:
        self._season, self._settings, self._skipped = season, settings, skipped
        self._thresholds = thresholds_of(season, settings)
        self._stored = [note_in_force(season.name, season.key, self._thresholds.in_force)]
        #: By the key of each scan.
        self._in_force = {season.key: self._thresholds.in_force}
        self._history, self._table_names = History(), set[str]()
        self._detections = 0

    def store(self) -> dict[str, Any]:
        """Returns what a job's output says of these files."""
        season, thresholds, examples = self._season, self._thresholds, Examples()
        with ExitStack() as stack:
            self._files = {
                name: stack.enter_context(shelving("report", "survey", PurePosixPath(name).suffix))
                for name in [*survey_files(self._settings.format), "tables.zip"]
            }
            with ZipFile(self._files["tables.zip"].file, "w") as self._archive:
                self._go_through_recordings()
            labels = dict.fromkeys(
                [*thresholds.values, *(n for e in self._in_force.values() for n in e)]
            )
            notes = [*thresholds.notes, *self._about_earlier_models()]
            self._write("history.csv", self._history.csv(labels))
            self._write("thresholds.csv", thresholds.table())
            self._write("precision.csv", thresholds.curves())
            self._files[PAGE].file.write(
                page(
                    season,
                    self._history,
                    thresholds=thresholds.in_force,
                    measured=thresholds.measured,
                    notes=notes,
                    skipped=self._skipped,
                    example=examples,
                )
            )
        files = {name: shelved.name for name, shelved in self._files.items()}
        stored = [*files.values(), *self._stored, *examples.used]
        archive = files.pop("tables.zip")
        return {"stored": stored, "files": files, "tables": archive, "said": self._said(notes)}

    def _go_through_recordings(self) -> None:
        facts, format = self._season.header.fact_columns, self._settings.format
        self._write(DETECTIONS, [tables.detections_head(facts, site=True)])
        self._row("file", "site", "start", "hours", "model", "detections", "table", "note")
        if format == "kaleidoscope":
            self._write(KALEIDOSCOPE, [tables.KALEIDOSCOPE_HEAD])
        for recording in self._season.counted:
            entry, header = recording.entry, recording.header
            in_force = self._thresholds_for(recording)
            above = recording.unheard()
            looked_for = [
                n
                for n, lost in zip(header.labels, above, strict=True)
                if n in in_force and not lost
            ]
            scanned = detect(
                entry.path,
                recording.scores(),
                recording.sliding,
                recording.channels,
                header,
                in_force,
            )
            self._history.add(recording, scanned, looked_for)
            self._detections += (count := len(scanned.events))
            self._write(DETECTIONS, tables.detection_rows(scanned, header, facts, entry.site))
            if format == "kaleidoscope":
                self._write(KALEIDOSCOPE, tables.kaleidoscope_rows(scanned))
            table = self._table(recording, scanned) if count and format in TABLES else ""
            note = "; ".join(caveats(header, recording.audio, in_force))
            hours, model = (
                round(scanned.seconds / 3600, 6),
                model_id(header, recording.scan.checksum),
            )
            self._row(entry.path, entry.site, entry.start, hours, model, count, table, note)
        for path, reason in self._skipped:
            self._row(path, *[""] * 6, f"left out: {reason}")

    def _thresholds_for(self, recording: Surveyed) -> dict[str, float]:
        """An earlier model's scores keep the thresholds that they last had."""
        if (key := recording.entry.scan) not in self._in_force:
            header, last = recording.header, last_in_force(self._season.name, key)
            self._stored += last[:1] if last else ()
            own = last[1] if last else dict(zip(header.labels, header.thresholds, strict=True))
            now = self._thresholds
            asked = now.values if self._settings.labels else own
            given = {
                n: v
                for n, v in now.in_force.items()
                if now.sources[n] == "given" and n in header.labels
            }
            self._in_force[key] = {n: v for n, v in (own | given).items() if n in asked}
        return self._in_force[key]

    def _table(self, recording: Surveyed, scanned: Scanned) -> str:
        """Adds its table to the archive, and returns that table's path within the results."""
        (ending, lines), entry = TABLES[self._settings.format], recording.entry
        *folders, file = entry.location.within.split("/")
        site = re.sub(r'^\.|[/\\:*?"<>|]', "_", entry.site)
        parts = [site, *folders[folders[:1] == [entry.site] :], file]
        stem = "/".join(each.encode()[:MOST_NAME_BYTES].decode(errors="ignore") for each in parts)
        name = f"{self._settings.format}/{stem}.barkwave.{ending}"
        if loosely(name) in self._table_names:
            name = f"{self._settings.format}/{stem}.barkwave-{digest(*entry[:4])[:8]}.{ending}"
        self._table_names.add(loosely(name))
        self._archive.writestr(ZipInfo(name), sealed("".join(lines(scanned, recording.header))))
        return name

    def _about_earlier_models(self) -> list[str]:
        season = self._season
        others = (each for each in season.counted if each.entry.scan != season.key)
        counts = Counter(model_id(each.header, each.scan.checksum) for each in others)
        return [
            f"Recordings that are not on disk keep the results of the earlier model {model}, "
            f"since this one needs their audio: {count:,}."
            for model, count in counts.items()
        ]

    def _said(self, notes: Sequence[str]) -> list[str]:
        """The last lines of a run."""
        folder, history = RESULTS / self._season.name, self._history
        said = [f"left out {path}: {reason}" for path, reason in self._skipped[:MOST_NAMED]]
        if len(self._skipped) > MOST_NAMED:
            said.append(f"more were left out; see {folder / RECORDINGS}")
        hours = sum(tally.hours() for tally in history.sites.values())
        said += [*notes, *(each.sentence for each in self._thresholds.measured.values())]
        said.append(
            f"Detections: {self._detections:,}. Recordings: {history.recordings:,} "
            f"({hours:,.2f} h). Sites: {len(history.sites):,}."
        )
        return said

    def _row(self, *cells: Any) -> None:
        self._write(RECORDINGS, [tables.csv_line(cells)])

    def _write(self, name: str, lines: Iterable[str]) -> None:
        self._files[name].file.writelines(line.encode(errors="replace") for line in lines)
