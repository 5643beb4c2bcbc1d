"""Detections and effort by site, day and hour. Memory does not grow with the detections."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.deploy.events import Scanned
from barkwave.deploy.hours import UNKNOWN, date_of, day_of, labels_by_hour, seconds_by_hour
from barkwave.deploy.tables import csv_line
from barkwave.survey.season import Surveyed
from barkwave.survey.summary.best import Best
from barkwave.survey.summary.effort import listening

COLUMNS = ("site", "date", "label", "detections", "hours_scanned")
#: A longer gap gets no rows. It lies between seasons, or after a clock that was never set.
LONGEST_GAP_DAYS = 366
#: The least effort that history.csv shows. Less would be rounded to none.
LEAST_HOURS = 0.0001
#: Recordings overlap if they share more than this, as a file's clock is rounded to seconds.
SLACK = timedelta(seconds=2)


class Tally:
    """What was heard at some place or time, and for how long it could have been."""

    __slots__ = ("detections", "seconds")

    def __init__(self) -> None:
        self.detections: Counter[str] = Counter()
        #: By the labels that were looked for. Most surveys have only one such set.
        self.seconds: dict[frozenset[str], float] = defaultdict(float)

    def hours(self, label: str | None = None) -> float:
        """The effort for one label, or for any. It is 0 only if nothing could have been found."""
        seconds = sum(s for labels, s in self.seconds.items() if label is None or label in labels)
        found = self.detections if label is None else label in self.detections
        return max(seconds / 3600, LEAST_HOURS) if seconds or found else 0.0


class History:
    def __init__(self) -> None:
        #: Days are numbered as in `deploy.hours`.
        self.site_days: dict[str, dict[int, Tally]] = defaultdict(lambda: defaultdict(Tally))
        self.sites: dict[str, Tally] = defaultdict(Tally)
        self.days: dict[int, Tally] = defaultdict(Tally)
        self.times_of_day = [Tally() for _ in range(24)]
        #: By the key of the scan that gave the scores.
        self.best: dict[str, Best] = {}
        self.recordings = 0
        #: Digital silence and damage, by site.
        self.dead_seconds: dict[str, float] = defaultdict(float)
        #: The recorders' time zones, as offsets from UTC. None stands for one that is not stated.
        self.zones: set[timedelta | None] = set()
        self._times: dict[str, list[tuple[datetime, float]]] = defaultdict(list)
        self._label_sets: dict[frozenset[str], frozenset[str]] = {}

    def add(self, recording: Surveyed, scanned: Scanned, looked_for: Collection[str]) -> None:
        entry, start = recording.entry, scanned.start
        self.recordings += 1
        if start:
            self.zones.add(start.utcoffset())
            self._times[entry.site].append((start.replace(tzinfo=None), scanned.seconds))

        labels = frozenset(looked_for)
        labels = self._label_sets.setdefault(labels, labels)
        spans = listening(recording.sliding, self._read(recording))
        if dead := scanned.seconds - sum(end - begin for begin, end in spans):
            self.dead_seconds[entry.site] += dead
            for hour, _ in seconds_by_hour(start, [(0, scanned.seconds)]):
                self._tallies(entry.site, hour)  # These days have rows, though no effort.
        for hour, seconds in seconds_by_hour(start, spans):
            for tally in self._tallies(entry.site, hour):
                tally.seconds[labels] += seconds
        events = _across_channels(scanned.events) if len(scanned.channels) > 1 else scanned.events
        for hour, found in labels_by_hour(scanned, events):
            for tally in self._tallies(entry.site, hour):
                tally.detections.update(found)

    def csv(self, labels: Iterable[str]) -> Iterator[str]:
        """The text of history.csv, a site's day at a time."""
        yield csv_line(COLUMNS)
        cells = {label: _cell(label) for label in labels}

        @lru_cache(maxsize=64)
        def without_detections(*seconds: tuple[frozenset[str], float]) -> dict[str, str]:
            """A large survey has millions of such rows, and many days of equal effort."""
            (tally := Tally()).seconds.update(seconds)
            return {label: _row(cell, 0, tally.hours(label)) for label, cell in cells.items()}

        for site, days in sorted(self.site_days.items()):
            for day in calendar(days):
                tally = days.get(day) or Tally()
                rows = without_detections(*tally.seconds.items()) | {
                    label: _row(cells[label], count, tally.hours(label))
                    for label, count in tally.detections.items()
                    if label in cells
                }
                yield f"{_cell(site)},{date_of(day)},".join(["", *rows.values()])

    def overlapping(self) -> list[str]:
        """The sites where two recordings cover the same time."""
        return [
            site
            for site, times in sorted(self._times.items())
            if any(
                later + SLACK < start + timedelta(seconds=seconds)
                for (start, seconds), (later, _) in pairwise(sorted(times))
            )
        ]

    def _read(self, recording: Surveyed) -> NDArray[np.bool_]:
        """Note its best windows, and return for each window whether all channels are silent."""
        if (scan := recording.entry.scan) not in self.best:
            self.best[scan] = Best(recording.header.labels)
        silent = []
        for windows, scores in recording.scores():
            self.best[scan].add(recording, windows, scores)
            silent.append(np.isnan(scores[:, :, 0]).all(axis=1))
        return np.concatenate(silent)

    def _tallies(self, site: str, hour: int) -> list[Tally]:
        day = day_of(hour)
        tallies = [self.site_days[site][day], self.sites[site], self.days[day]]
        return tallies if hour == UNKNOWN else [*tallies, self.times_of_day[hour % 24]]


def calendar(days: Iterable[int]) -> list[int]:
    """These days in order, and those between them."""
    known = sorted(days)
    filled = known[:1]
    for before, day in pairwise(known):
        filled += range(before + 1, day + 1) if day - before <= LONGEST_GAP_DAYS else [day]
    return filled


def _row(label: str, detections: int, hours: float) -> str:
    return f"{label},{detections},{hours:.4f}\n" if hours else f"{label},,0\n"


def _cell(text: str) -> str:
    return csv_line([text]).removesuffix("\n")


def _across_channels(events: NDArray[Any]) -> NDArray[Any]:
    """Events of one label that overlap or touch are one, on whichever channels they were heard."""
    first, heard_until = [], dict[int, float]()
    for start_s, end_s, _, label, _ in events.tolist():
        first.append(start_s > (until := heard_until.get(label, -1.0)))
        heard_until[label] = max(until, end_s)
    return events[np.array(first, bool)]
