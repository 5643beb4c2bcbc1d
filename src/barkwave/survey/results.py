"""A survey's files, made from its stored scores one recording at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from itertools import compress
from pathlib import Path
from typing import Any

from barkwave.corpus.recording import Skipped
from barkwave.deploy.caveats import caveats
from barkwave.deploy.events import Scanned, detect
from barkwave.deploy.tables import csv_line, detection_rows, detections_head
from barkwave.study.params import Survey
from barkwave.study.places import RESULTS
from barkwave.study.shelf import shelving
from barkwave.survey.names import DETECTIONS, FILES, PAGE, RECORDINGS
from barkwave.survey.season import Season, Surveyed
from barkwave.survey.summary.examples import Examples
from barkwave.survey.summary.history import History
from barkwave.survey.summary.page import page
from barkwave.survey.table_archive import table_archive
from barkwave.survey.thresholds import Thresholds

MOST_NAMED = 20
ARCHIVE = "tables.zip"


class Results:
    def __init__(self, season: Season, settings: Survey, skipped: Sequence[Skipped]) -> None:
        self._season, self._format, self._skipped = season, settings.format, skipped
        self._thresholds, self._history = Thresholds(season, settings), History()
        self._notes = [*self._thresholds.notes, *_about_earlier_models(season)]
        self._detections = 0

    @property
    def in_force(self) -> dict[str, float]:
        return self._thresholds.in_force

    def store(self) -> dict[str, Any]:
        """Returns what a job's output says of these files."""
        thresholds, examples = self._thresholds, Examples()
        with ExitStack() as stack:
            self._files = {
                name: stack.enter_context(shelving("report", "survey", Path(name).suffix))
                for name in [*FILES, ARCHIVE]
            }
            self._go_through_recordings()
            self._write("history.csv", self._history.csv(thresholds.labels))
            self._write("thresholds.csv", thresholds.table())
            self._write("precision.csv", thresholds.curves())
            self._files[PAGE].file.write(self._page(examples))
        files = {name: shelved.name for name, shelved in self._files.items()}
        stored = [*files.values(), *examples.used]
        return {
            "stored": stored,
            "tables": files.pop(ARCHIVE),
            "files": files,
            "said": self._said(),
        }

    def _go_through_recordings(self) -> None:
        self._write(DETECTIONS, [detections_head(self._season.header.fact_columns, site=True)])
        self._list("file", "site", "start", "hours", "model", "detections", "table", "note")
        with table_archive(self._files[ARCHIVE].file, self._format) as add_table:
            for recording in self._season.counted:
                entry, in_force = recording.entry, self._thresholds.for_scores_of(recording)
                scanned = self._detect(recording, in_force)
                self._detections += (count := len(scanned.events))
                table = add_table(recording, scanned) if count else ""
                note = "; ".join(caveats(recording.header, recording.audio, in_force))
                hours, model = round(scanned.seconds / 3600, 6), recording.scan.model_id
                self._list(entry.path, entry.site, entry.start, hours, model, count, table, note)
        for path, reason in self._skipped:
            self._list(path, *[""] * 6, f"left out: {reason}")

    def _detect(self, recording: Surveyed, in_force: dict[str, float]) -> Scanned:
        entry, header, facts = recording.entry, recording.header, self._season.header.fact_columns
        scores, sliding = recording.scores(), recording.sliding
        scanned = detect(entry.path, scores, sliding, recording.channels, header, in_force)
        looked_for = in_force.keys() - compress(header.labels, recording.unheard())
        self._history.add(recording, scanned, looked_for)
        self._write(DETECTIONS, detection_rows(scanned, header, facts, entry.site))
        return scanned

    def _page(self, examples: Examples) -> bytes:
        return page(
            self._season,
            self._history,
            thresholds=self._thresholds.in_force,
            measured=self._thresholds.measured,
            notes=self._notes,
            skipped=self._skipped,
            example=examples,
        )

    def _said(self) -> list[str]:
        """The last lines of a run."""
        history = self._history
        said = [f"left out {path}: {reason}" for path, reason in self._skipped[:MOST_NAMED]]
        if len(self._skipped) > MOST_NAMED:
            said.append(f"more were left out; see {RESULTS / self._season.name / RECORDINGS}")
        hours = sum(tally.hours() for tally in history.sites.values())
        said += [*self._notes, *(each.sentence for each in self._thresholds.measured.values())]
        said.append(
            f"Detections: {self._detections:,}. Recordings: {history.recordings:,} "
            f"({hours:,.2f} h). Sites: {len(history.sites):,}."
        )
        return said

    def _list(self, *cells: Any) -> None:
        self._write(RECORDINGS, [csv_line(cells)])

    def _write(self, name: str, lines: Iterable[str]) -> None:
        self._files[name].file.writelines(line.encode(errors="replace") for line in lines)


def _about_earlier_models(season: Season) -> list[str]:
    counts = Counter(each.scan.model_id for each in season.counted if each.entry.scan != season.key)
    return [
        f"Recordings that are not on disk keep the results of the earlier model {model}, "
        f"since this scan needs their audio: {count:,}."
        for model, count in counts.items()
    ]
