"""How well labels are detected, by window and by recording. All figures are shares from 0 to 1.

    judge = Judge(labels, states, weights, recordings, groups, seed)
    table = judge.table(judge.measure(scores, scores >= thresholds))

Intervals come from the bootstrap over groups of `statistics`, so they are paired between recipes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import ArrayLike, NDArray

from barkwave.core.truth import ABSENT, PRESENT, SOMEWHERE, UNASKED, States
from barkwave.hints import Ints
from barkwave.study.statistics import Array, interval, resamples, share

Mask = NDArray[np.bool_]
#: `(groups, draws)`: how often each group counts. The first draw is the data as it is.
Counts = NDArray[np.uint8]

UNITS = ("window", "recording")
MEASURES = ("ap", "auc", "precision", "recall", "f1")
#: A precision-recall curve is given at these recalls.
RECALLS = np.linspace(0, 1, 51)


class Judge:
    """Holds the truth of some windows, and measures any number of scorings against it.

    `states` is `(windows, labels)`. A window stands for `weights` windows. `recordings` and
    `groups` give its file and group, by name or number. By window, only the present and the
    absent count. A recording holds each label that any of its windows holds or may hold.
    It lacks every other, except those that nobody listened for in it.
    """

    def __init__(
        self,
        labels: Sequence[str],
        states: States,
        weights: ArrayLike,
        recordings: ArrayLike,
        groups: ArrayLike,
        seed: int,
    ) -> None:
        self.labels = list(labels)
        group_of, names = pd.factorize(np.asarray(groups), sort=True)
        self.groups = len(names)
        drawn = [np.ones((self.groups, 1), np.uint8)]
        drawn += [each.astype(np.uint8) for each in resamples(self.groups, seed)]
        # One group says nothing about the next, so it gets no interval.
        counts = np.ascontiguousarray(np.hstack(drawn[: None if self.groups > 1 else 1]))

        file_of = pd.factorize(np.asarray(recordings))[0]
        self._by_file = np.argsort(file_of, kind="stable")
        self._firsts = np.flatnonzero(np.diff(file_of[self._by_file], prepend=-1))
        known = np.asarray(weights, float)[:, None] * np.isin(states, (ABSENT, PRESENT))
        # Of a label that is only in bags, just the wrong decisions would be counted.
        known[:, (states == SOMEWHERE).any(axis=0) & ~(states == PRESENT).any(axis=0)] = 0
        held, counted = self._best(states > ABSENT), self._best(states > UNASKED).astype(float)
        self._units = (
            _Unit.of(states == PRESENT, known, group_of, counts),
            _Unit.of(held, counted, group_of[self._by_file[self._firsts]], counts),
        )
        #: The mean AP that random scores can expect, for each unit.
        self.chance = [unit.chance() for unit in self._units]

    def measure(self, scores: NDArray[Any], named: Mask) -> Array:
        """`(units, measures, 1 + labels, draws)`, with NaN for what is undefined.

        Before the labels comes their mean, over those with positives. Its F1 pools the decisions
        on all labels. The first draw is the data as it is, and the others are its resamples.
        """
        windows, recordings = self._units
        by_recording = recordings.measure(self._best(scores), self._best(named))
        return np.stack([windows.measure(scores, named), by_recording])

    def table(self, measured: Array) -> pd.DataFrame:
        """Rows of unit, label ("" for the mean), positives, the measures and their intervals."""
        columns: dict[str, Any] = {
            "unit": np.repeat(UNITS, 1 + len(self.labels)),
            "label": ["", *self.labels] * len(UNITS),
            "positives": np.ravel([[each.sum(), *each] for each in self._positives()]),
        }
        each = measured.swapaxes(0, 1).reshape(len(MEASURES), -1, measured.shape[-1])
        columns |= dict(zip(MEASURES, each[..., 0], strict=True))
        for name, draws in zip(MEASURES, each, strict=True):
            ends = interval((_centred(draws) if name == "ap" else draws)[:, 1:]).clip(0, 1)
            columns[f"{name}_ci_low"], columns[f"{name}_ci_high"] = ends
        return pd.DataFrame(columns)

    def curves(self, scores: NDArray[Any]) -> Array:
        """`(units, labels, recalls)`: the precision where each of `RECALLS` is first reached."""
        windows, recordings = self._units
        return np.stack([windows.curves(scores), recordings.curves(self._best(scores))])

    @staticmethod
    def mean_ap(measured: Array) -> Array:
        """`(units, draws)`. The difference of two recipes' draws is their paired comparison."""
        return _centred(measured[:, MEASURES.index("ap"), 0])

    def _positives(self) -> list[Ints]:
        return [unit.present.sum(axis=1) for unit in self._units]

    def _best(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.maximum.reduceat(values[self._by_file], self._firsts)


class _Unit(NamedTuple):
    """Windows, or recordings."""

    #: These two are `(labels, items)`. An item that does not count for a label weighs nothing.
    present: Mask
    weights: Array
    groups: Ints
    counts: Counts
    #: These two are the weight of each kind, `(labels, draws)`.
    positives: Array
    negatives: Array

    @classmethod
    def of(cls, present: Mask, weights: Array, groups: Ints, counts: Counts) -> "_Unit":
        present, weights = present.T.copy(), weights.T.copy()
        totals = (_totals(weights * each, groups, counts) for each in (present, ~present))
        return cls(present, weights, groups, counts, *totals)

    def measure(self, scores: NDArray[Any], named: Mask) -> Array:
        present, weights, groups, counts, positives, negatives = self
        scores, said = np.ascontiguousarray(scores.T, float), weights * named.T
        precise, outranked = _sweep(scores, np.argsort(-scores), present, weights, groups, counts)
        found, said = (_totals(each, groups, counts) for each in (said * present, said))
        each = np.stack(
            [
                share(precise, positives),
                1 - share(outranked, positives * negatives),
                share(found, said),
                share(found, positives),
                share(2 * found, said + positives),
            ]
        )
        counted = ~np.isnan(each) & (positives > 0)
        overall = share(each.sum(axis=1, where=counted), counted.sum(axis=1))
        overall[-1] = share(2 * found.sum(axis=0), (said + positives).sum(axis=0))
        return np.concatenate([overall[:, None], each], axis=1)

    def chance(self) -> float:
        """The AP of random scores: a label's prevalence, and a little more where items are few."""
        prevalence = share(self.positives, self.positives + self.negatives)[:, 0]
        others = np.maximum((self.weights > 0).sum(axis=1) - 1, 1)
        luck = np.cumsum(1 / np.arange(2, others.max() + 2))[others - 1] / others
        each = (prevalence + (1 - prevalence) * luck)[prevalence > 0]
        return each.mean() if len(each) else np.nan

    def curves(self, scores: NDArray[Any]) -> Array:
        curves = np.full((len(self.present), len(RECALLS)), np.nan)
        for label in np.flatnonzero(self.present.any(axis=1)):
            levels, weights = np.unique_inverse(-scores[:, label])[1], self.weights[label]
            found = np.bincount(levels, weights * self.present[label]).cumsum()
            reached = np.searchsorted(found / found[-1], np.maximum(RECALLS - 1e-12, 1e-12))
            curves[label] = found[reached] / np.bincount(levels, weights).cumsum()[reached]
        return curves


def _centred(aps: Array) -> Array:
    """`(rows, draws)`, with the resamples moved so that their mean is the first draw.

    A positive that is drawn twice vouches for itself, so resampled APs run high. Over many rare
    labels this bias outgrows the spread of their mean.
    """
    whole, drawn = aps[:, :1], aps[:, 1:]
    middle = share(np.nansum(drawn, axis=1), (~np.isnan(drawn)).sum(axis=1))
    return np.hstack([whole, drawn - middle[:, None] + whole])


@njit(cache=True, inline="always")
def _add(total: Array, weight: float, counts: Counts) -> None:
    if weight:
        for draw in range(len(total)):
            total[draw] += weight * counts[draw]


@njit(cache=True)
def _totals(weights: Array, groups: Ints, counts: Counts) -> Array:
    """`(labels, draws)`: the sum of each label's weights."""
    totals = np.zeros((len(weights), counts.shape[1]))
    for label in range(len(weights)):
        for group, weight in enumerate(np.bincount(groups, weights[label])):
            _add(totals[label], weight, counts[group])
    return totals


@njit(cache=True, error_model="numpy")
def _sweep(
    scores: Array, orders: Ints, present: Mask, weights: Array, groups: Ints, counts: Counts
) -> tuple[Array, Array]:
    """Lowers each label's threshold to its last positive, in all draws at once.

    Sums two things over the positives: the precision at their score, and the negatives that
    outrank them, of which a tie counts half.
    """
    draws = counts.shape[1]
    precise, outranked = np.zeros((len(scores), draws)), np.zeros((len(scores), draws))
    for label, order in enumerate(orders):
        right, wrong, tied_right, tied_wrong = np.zeros((4, draws))
        first, left = 0, present[label].sum()
        while left:
            end, positives = first + 1, int(present[label, order[first]])
            while end < len(order) and scores[label, order[end]] == scores[label, order[first]]:
                end, positives = end + 1, positives + present[label, order[end]]
            for item in order[first:end]:
                into = tied_right if present[label, item] else tied_wrong if positives else wrong
                _add(into, weights[label, item], counts[groups[item]])
            first, left = end, left - positives
            if positives:
                _pass_level(precise[label], outranked[label], right, wrong, tied_right, tied_wrong)
    return precise, outranked


@njit(cache=True, error_model="numpy")
def _pass_level(
    precise: Array, outranked: Array, right: Array, wrong: Array, hits: Array, ties: Array
) -> None:
    for at in range(len(right)):
        outranked[at] += hits[at] * (wrong[at] + ties[at] / 2)
        right[at] += hits[at]
        wrong[at] += ties[at]
        precise[at] += hits[at] * right[at] / (right[at] + wrong[at] + 1e-300)
        hits[at] = ties[at] = 0
