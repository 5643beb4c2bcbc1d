"""Each label's precision against its threshold, from the verdicts of the measuring sample."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import betaincinv

from barkwave.corpus.verdict_rows import Verdict
from barkwave.survey.layers import Values
from barkwave.survey.sample import label_key, row_of
from barkwave.survey.season import Season

State = Literal["found", "too few", "out of reach"]


class Point(NamedTuple):
    """The detections at one threshold."""

    threshold: float
    precision: float
    low: float
    high: float
    #: Their estimated number.
    detections: float


class Sample(NamedTuple):
    scores: Values
    true: Values
    weights: Values

    def at(self, threshold: float) -> Point | None:
        weights = self.weights * (self.scores >= threshold)
        if not (total := weights.sum()):
            return None
        share, worth = weights @ self.true / total, total**2 / (weights @ weights)
        low, high = betaincinv(share * worth + 0.5, (1 - share) * worth + 0.5, [0.025, 0.975])
        return Point(*map(float, (threshold, share, min(low, share), max(high, share), total)))


@dataclass(frozen=True)
class Measured:
    label: str
    wanted: float
    yes: int
    no: int
    unsure: int
    #: By rising threshold.
    curve: list[Point]
    state: State
    #: The point of the threshold that gives the wanted precision, if one was found.
    chosen: Point | None
    #: The least threshold that may give the wanted precision, and the least that surely does, or 1.
    threshold_interval: tuple[float, float] | None
    sentence: str
    _sample: Sample = field(repr=False, compare=False)

    @property
    def threshold(self) -> float | None:
        return self.chosen.threshold if self.chosen else None

    def at(self, threshold: float) -> Point | None:
        """None if no judged window reaches this threshold."""
        return self._sample.at(threshold)


def measure(season: Season, verdicts: Iterable[Verdict], wanted: float) -> dict[str, Measured]:
    """For each of the model's labels that has measuring verdicts. They come oldest first."""
    own = defaultdict(list)
    for verdict in verdicts:
        if verdict.purpose == "measure":
            own[label_key(verdict.label)].append(verdict)
    return {
        label: _measured(season, label, own[label_key(label)], wanted)
        for label in season.header.labels
        if label_key(label) in own
    }


def _measured(season: Season, label: str, verdicts: list[Verdict], wanted: float) -> Measured:
    column, found = season.header.labels.index(label), []
    for later, each in enumerate(reversed(verdicts)):
        if each.chance and each.verdict != "unsure" and (row := row_of(season, each)) is not None:
            weight = (1 / each.chance + later) / len(verdicts)
            found.append((season.scores.take(row)[0, column], each.verdict == "yes", weight))
    sample = Sample(*np.array(found).reshape(-1, 3).T)
    curve = list(filter(None, map(sample.at, np.unique(sample.scores))))
    chosen = next((p for p in curve if p.precision >= wanted and p.low >= wanted - 0.15), None)
    state: State = "found" if chosen else "too few"
    interval, sentence = None, f"Too few verdicts on {label} to set a threshold."
    if chosen:
        sure = next((p.threshold for p in curve if p.low >= wanted), 1.0)
        interval = next(p.threshold for p in curve if p.high >= wanted), sure
        sentence = f"From {chosen.threshold:.2f}, {chosen.precision:.0%} of detections are right."
    counts = Counter(each.verdict for each in verdicts)
    answers = counts["yes"], counts["no"], counts["unsure"]
    return Measured(label, wanted, *answers, curve, state, chosen, interval, sentence, sample)
