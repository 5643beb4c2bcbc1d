"""Each label's precision against its threshold, and the threshold for a wanted precision."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from barkwave.corpus.table import label_key
from barkwave.corpus.verdict_rows import Verdict
from barkwave.survey.measuring.strata import EDGES
from barkwave.survey.measuring.weighing import Sample
from barkwave.survey.season import Season

THRESHOLDS = np.r_[0.001, 0.002, 0.005, np.arange(1, 100) / 100, 0.995, 0.998, 0.999, 0.9999]
#: Fewer detections than this could not show a high precision, even if all were judged.
FEW = 10
#: With fewer verdicts than this, a threshold would owe more to the curves' shape than to them.
LEAST_VERDICTS = 80
#: A sample that speaks for less than this share of the hits says so.
WELL_COVERED = 0.6

State = Literal["found", "too few", "out of reach"]


class Point(NamedTuple):
    """The detections at one threshold."""

    threshold: float
    precision: float
    #: The ends of its 95% interval.
    low: float
    high: float
    #: Their estimated number.
    detections: float
    #: The precision is at least this, by three in four of the smooth curves that fit.
    likely: float


@dataclass(frozen=True)
class Measured:
    label: str
    wanted: float
    yes: int
    no: int
    unsure: int
    _sample: Sample = field(repr=False, compare=False)

    @cached_property
    def curve(self) -> list[Point]:
        """By rising threshold, each just under a judged score: nothing is known between them."""
        under = THRESHOLDS.searchsorted(self._sample.scores, side="right") - 1
        return self._points(THRESHOLDS[np.unique(under[under >= 0])])

    def at(self, threshold: float) -> Point | None:
        """None if no judged window reaches this threshold."""
        return next(iter(self._points([threshold])), None)

    @property
    def chosen(self) -> Point | None:
        """The lowest point whose estimate passes has mostly been lucky, so more is asked of it."""
        if len(self._sample.scores) < LEAST_VERDICTS:
            return None
        return next((point for point in self.curve if point.likely >= self.wanted), None)

    @property
    def threshold(self) -> float | None:
        return self.chosen.threshold if self.chosen else None

    @property
    def threshold_interval(self) -> tuple[float, float] | None:
        """From a threshold that surely falls short, or 0, to one that surely does not, or 1."""
        if (threshold := self.threshold) is None:
            return None
        below = [p for p in self.curve if p.threshold < threshold]
        short = [p.threshold for p in below if p.high < self.wanted]
        sure = [p.threshold for p in self.curve[len(below) :] if p.low >= self.wanted]
        return max(short, default=0.0), min(sure, default=1.0)

    @property
    def state(self) -> State:
        if self.chosen:
            return "found"
        # A few right ones at the very top are no reason to hope, and a rare species' few are.
        hopeful = any(
            point.detections >= FEW
            or (point.precision >= self.wanted and point.threshold <= EDGES[-1])
            for point in self.curve
            if point.high >= self.wanted
        )
        unknown = len(self._sample.scores) < LEAST_VERDICTS or self._sample.largest_unjudged >= FEW
        return "too few" if hopeful or unknown else "out of reach"

    @property
    def sentence(self) -> str:
        wanted, count = f"a precision of {self.wanted:g}", self.yes + self.no + self.unsure
        verdicts = f"{count:,} verdict{'s' * (count != 1)}"
        if point := self.chosen:
            said = (
                f"From a score of {point.threshold:g}, {point.precision:.0%} of the detections of "
                f"{self.label} are right ({point.low:.0%} to {point.high:.0%}, by {verdicts})"
            )
            if (covered := self._sample.covered) < WELL_COVERED:
                said += f", but the sample was drawn from only about {covered:.0%} of the hits"
            return f"{said}."
        if self.state == "too few":
            return f"{verdicts} on {self.label} cannot yet tell which threshold gives {wanted}."
        return (
            f"By {verdicts}, no threshold gives {self.label} {wanted}: "
            "review it to improve the model, and retrain."
        )

    def _points(self, thresholds: Iterable[float]) -> list[Point]:
        rising = np.fromiter(thresholds, float)
        rows = np.column_stack([rising, *self._sample.estimates(rising)]).tolist()
        return [point for point in map(Point._make, rows) if point.detections]


def measure(season: Season, verdicts: Iterable[Verdict], wanted: float) -> dict[str, Measured]:
    """For each of the model's labels that has measuring verdicts. They come oldest first."""
    by_label = defaultdict(list)
    for verdict in verdicts:
        if verdict.purpose == "measure":
            by_label[label_key(verdict.label)].append(verdict)
    measured = {}
    for column, label in enumerate(season.header.labels):
        if own := by_label.get(label_key(label)):
            counts = Counter(each.verdict for each in own)
            answers = counts["yes"], counts["no"], counts["unsure"]
            measured[label] = Measured(label, wanted, *answers, Sample(season, column, own))
    return measured
