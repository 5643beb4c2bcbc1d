"""The numbers and SVG paths behind a survey's page."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.deploy.hours import UNKNOWN
from barkwave.survey.measuring.precision import Measured
from barkwave.survey.summary.history import LEAST_HOURS, Tally, calendar

#: A strip's tallest bar, in the units of its SVG.
HEIGHT = 20
MOST_COLUMNS, MOST_TICKS = 122, 5
SHADES = 5
MOST_POINTS = 50

Numbers = NDArray[Any]


class Grid(NamedTuple):
    """Each has a row for a label, and a column for a place or a time."""

    detections: Numbers
    hours: Numbers

    @property
    def rates(self) -> Numbers:
        """Detections for each hour of effort. NaN where there was none."""
        return self.detections / np.where(self.hours > 0, self.hours, np.nan)

    def shades(self) -> Numbers:
        """From 1 to `SHADES` by the share of each row's highest rate, and 0 for no detection."""
        rates = np.nan_to_num(self.rates)
        highest = rates.max(axis=1, keepdims=True, initial=1e-12)
        return np.ceil(SHADES * (rates / highest)).astype(int)


def grid_of(tallies: Sequence[Tally], labels: Sequence[str]) -> Grid:
    @cache
    def among(looked_for: frozenset[str]) -> Numbers:
        return np.array([label in looked_for for label in labels], bool)

    detections, seconds = np.zeros((2, len(labels), len(tallies)))
    for column, tally in enumerate(tallies):
        detections[:, column] = [tally.detections.get(label, 0) for label in labels]
        for looked_for, length in tally.seconds.items():
            seconds[:, column] += length * among(looked_for)
    return Grid(detections.astype(int), np.maximum(seconds / 3600, LEAST_HOURS * (detections > 0)))


class Strip(NamedTuple):
    """A row of bars, each one unit wide, drawn as thick lines."""

    columns: int
    peak: float
    bars: str
    unknown: str  # the columns with no effort


def strip_of(values: Numbers) -> Strip:
    """NaN is unknown. The highest value fills the strip."""
    peak = float(np.nan_to_num(values).max(initial=0))
    heights = np.ceil(HEIGHT * (np.nan_to_num(values) / (peak or 1))).astype(int).tolist()
    bars = "".join([f"M{x} 0v-{height}" for x, height in enumerate(heights) if height])
    edges = np.flatnonzero(np.diff(np.isnan(values), prepend=False, append=False)).tolist()
    runs = zip(edges[::2], edges[1::2], strict=True)
    unknown = "".join(f"M{a - 0.5} 0H{b - 0.5}v-{HEIGHT}H{a - 0.5}" for a, b in runs)
    return Strip(len(values), peak, bars, unknown)


class Curve(NamedTuple):
    """Precision against threshold, in a box of 100 by 100 whose top is a precision of 1."""

    line: str
    band: str  # the interval
    #: The thresholds at the box's left and right.
    span: tuple[float, float]


def curve_of(measured: Measured, threshold: float) -> Curve | None:
    """It spans the judged scores and the threshold in use."""
    if not (points := measured.curve):
        return None
    chosen = np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).round().astype(int))
    points = [points[each] for each in chosen]
    left = min(0.9, math.floor(10 * min(points[0].threshold, threshold)) / 10)
    right = max(left + 0.1, math.ceil(10 * max(points[-1].threshold, threshold)) / 10)

    def trace(field: str) -> list[str]:
        """Between two judged scores, a threshold keeps what the higher one keeps."""
        across = [round(100 * (each.threshold - left) / (right - left), 1) for each in points]
        down = (round(100 * (1 - getattr(each, field))) for each in points)
        steps = zip(pairwise([0, *across]), down, strict=True)
        return [f"{x:g},{y}" for ends, y in steps for x in ends]

    band = trace("high") + trace("low")[::-1]
    return Curve(" ".join(trace("precision")), " ".join(band), (left, right))


class Timeline:
    """A survey's dates, in columns of `step` days. A gap of over a year takes no room."""

    def __init__(self, days: Iterable[int]) -> None:
        self.days = calendar(day for day in days if day != UNKNOWN)
        self.step = max(1, math.ceil(len(self.days) / MOST_COLUMNS))
        self.seasons = runs_of(self.days)
        self._firsts = [
            number
            for number, day in enumerate(self.days)
            if number % self.step == 0 or self.days[number - 1] != day - 1
        ]

    def summed(self, by_day: Numbers) -> Numbers:
        """From a column for each of `days`."""
        return np.add.reduceat(by_day, self._firsts, axis=-1)

    def ticks(self) -> list[tuple[str, float]]:
        """Dates, each with the share of the way along at which its column begins."""
        count, ticks, year = len(self._firsts), [], None
        for column in range(0, count, math.ceil(count / MOST_TICKS)):
            day = date.fromordinal(self.days[self._firsts[column]])
            ticks.append((spoken(day.toordinal(), day.year != year), column / count))
            year = day.year
        return ticks


def runs_of(days: Iterable[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive days."""
    runs = (list(run) for _, run in groupby(enumerate(days), lambda each: each[1] - each[0]))
    return [(run[0][1], run[-1][1]) for run in runs]


def spoken(day: int, year: bool = True) -> str:
    when = date.fromordinal(day)
    return f"{when.day} {when:%b}" + f" {when.year}" * year


def period(first: int, last: int, year: bool = True) -> str:
    if first == last:
        return spoken(first, year)
    other_year = date.fromordinal(first).year != date.fromordinal(last).year
    return f"{spoken(first, year and other_year)} to {spoken(last, year)}"
