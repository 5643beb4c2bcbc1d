"""From verdicts on windows to the precision of detections. docs/precision.md has the method."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from barkwave.corpus.verdict_rows import Verdict
from barkwave.survey.measuring.sample import row_of
from barkwave.survey.measuring.smoothing import plausible_curves
from barkwave.survey.measuring.strata import BANDS, EDGES, ODDS, tally_of
from barkwave.survey.measuring.surroundings import NEAR, NO_SCORE, Surroundings
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Values

#: The chance that each end of an interval leaves out.
TAIL = 0.025
#: The share of the plausible curves that give a precision below `likely`.
DOUBT = 0.25


class Estimates(NamedTuple):
    """Each has a value for each threshold. Those that no verdict reaches have no detections."""

    precision: Values
    low: Values
    high: Values
    detections: Values
    likely: Values


class Weighing(NamedTuple):
    """The verdicts' weights, by the draws of the latest few models."""

    weights: Values
    #: From `plausible_curves`.
    curves: Values
    #: How much of each band the weights add up to.
    seen: Values
    #: Whether the present model made all of those draws.
    is_own: bool


class Sample:
    """One label's measuring verdicts, oldest first, placed among the present model's scores."""

    def __init__(self, season: Season, column: int, verdicts: Sequence[Verdict]) -> None:
        drawn = [each for each in verdicts if each.chance and 0 < each.chance <= 1]
        rows = [row_of(season, each) for each in drawn]
        self._around = Surroundings(season, column, rows)
        answers = np.array([each.verdict for each in drawn], str)
        self._yes, self._scored = answers == "yes", self._around.scores > NO_SCORE
        self._decided = self._scored & (answers != "unsure")
        self.scores = self._around.scores[self._decided]

        bands, kinds = np.divmod(self._around.strata, 2)
        self._bands, self._odds = bands[:, NEAR], ODDS[kinds[:, NEAR]]
        #: Of the bands, with each window counted by its odds.
        self._sizes = tally_of(season, False).counts[:, column].sum(0).reshape(BANDS, -1) @ ODDS
        self._chances = _ratio(ODDS[kinds], self._sizes[bands])
        self._weighings = list(self._weighed(season, drawn, rows))

    @property
    def largest_unjudged(self) -> float:
        """The size of the largest band that has no yes or no."""
        return float(np.delete(self._sizes, self._bands[self._decided]).max(initial=0))

    @property
    def covered(self) -> float:
        """Roughly, the share of today's hits that the draws could have come from."""
        seen = max((each.seen[1:].sum() for each in self._weighings), default=0)
        return float(seen / hits) if (hits := self._sizes[1:].sum()) else 1

    def estimates(self, thresholds: Values) -> Estimates:
        """At rising thresholds. Older models' draws count wherever they narrow the interval."""
        # A detection counts once, so its windows share it out, by their chances of being drawn.
        own = self._chances[:, [NEAR]] * (self._around.scores[:, None] >= thresholds)
        shares = _ratio(own, self._around.sums(self._chances, thresholds))
        lines, at = np.nonzero(shares)
        # The verdicts in one detection are one piece of evidence.
        numbers = self._around.detections(thresholds)[lines, at]
        cells, cell = np.unique(numbers * len(thresholds) + at, return_inverse=True)
        best = np.outer([0, 0, 1, 0, 0], np.ones(len(thresholds)))
        for weights, curves, seen, is_own in self._weighings:
            pieces = np.bincount(cell, weights[lines] * shares[lines, at])
            squares = np.bincount(cells % len(thresholds), pieces**2, len(thresholds))
            total = weights @ shares
            parts = _ratio(weights[:, None] * shares, total)
            # This model may score highly what an older one scored low, and so seldom drew.
            known = _ratio(*(each[::-1].cumsum()[::-1] for each in (seen, self._sizes)))
            known = known.clip(is_own, 1)[EDGES.searchsorted(thresholds, side="right")]
            smooth = np.quantile(curves @ parts, DOUBT, axis=0)
            found = _estimates(self._yes @ parts, smooth, _ratio(total**2, squares), total, known)
            better = (total > 0) & (found.high - found.low <= best[2] - best[1])
            best[:, better] = np.array(found)[:, better]
        return Estimates(*best)

    def _weighed(
        self, season: Season, drawn: Sequence[Verdict], rows: Sequence[int | None]
    ) -> Iterator[Weighing]:
        """By Des Raj's rule, a draw stands for all that was left, and an earlier one for itself."""
        stands_for = np.zeros(len(drawn))
        for line, (each, row) in enumerate(zip(drawn, rows, strict=True)):
            if row is not None and each.chance:
                # A model with shorter windows has more of them.
                _, _, start_s, end_s = season.window(row)
                stands_for[line] = (each.end_s - each.start_s) / (end_s - start_s) / each.chance
        models = [each.model for each in drawn]
        latest = list(dict.fromkeys(reversed(models)))
        for count in range(1, len(latest) + 1):
            used = np.isin(models, latest[:count])
            weights = self._scored * (used * stands_for + used.sum() - used.cumsum()) / used.sum()
            # An unsure window is taken to be like the others of its band.
            decided = weights * self._decided
            whole, known = (np.bincount(self._bands, each, BANDS) for each in (weights, decided))
            weights = decided * _ratio(whole, known)[self._bands]
            sizes = weights * self._odds
            seen, squares = (np.bincount(self._bands, each, BANDS) for each in (sizes, sizes**2))
            # Uneven weights within a band are worth fewer verdicts. A window that is no peak is
            # worth less too, as it mostly repeats what its peak says.
            worth = self._odds * sizes * _ratio(seen, squares)[self._bands]
            curves = plausible_curves(self._around.scores, self._yes, worth)
            yield Weighing(weights, curves, seen, latest[:count] == [season.model_id])


def _estimates(
    precision: Values, smooth: Values, count: Values, total: Values, known: Values
) -> Estimates:
    """`count` is in verdicts of equal weight. Only the `known` share of detections was sampled."""
    precision = precision.clip(0, 1).round(12)
    yes, no = precision * count, (1 - precision) * count
    low = np.where(yes > 0, betaincinv(yes, no + 1, TAIL), 0)  # Clopper and Pearson's
    high = np.where(no > 0, betaincinv(yes + 1, no, 1 - TAIL), 1)
    high = 1 - (1 - high) * known
    # The curves may have the wrong shape, so many verdicts overrule them.
    smooth = smooth.clip(low, precision)
    return Estimates(precision, low * known, high, _ratio(total, known), smooth * known)


def _ratio(part: Values, whole: Values) -> Values:
    """0 where the whole is."""
    return np.asarray(part / np.where(whole > 0, whole, np.inf))
