"""Accuracy and its uncertainty, from a table of predictions. All figures are in percent.

Intervals come from a bootstrap over groups, as clips of one group are not independent. The
resamples depend only on the seed and the tested groups, so all recipes are judged on the same ones.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

RESAMPLES = 1000
#: Percentiles of a 95% interval.
INTERVAL = (2.5, 97.5)
RESAMPLES_AT_ONCE = 250
SUMMARY = ["accuracy", "ci_low", "ci_high", "in_band_snr_db", "balanced_accuracy"]
SUMMARY += ["balanced_ci_low", "balanced_ci_high", "repeat_sd", "clips", "groups"]

Array = NDArray[np.float64]


def summarise(predictions: pd.DataFrame, by: Sequence[str], seed: int) -> pd.DataFrame:
    """A row for each value of the `by` columns, pooled over all else, in order of appearance.

    Its columns are `by` and `SUMMARY`. The in-band SNR is a median.
    """
    return _summarise(predictions, by, seed)[0]


def compare(predictions: pd.DataFrame, by: Sequence[str], seed: int) -> pd.DataFrame:
    """`summarise` by recipe within each value of `by`, best first.

    Adds rank, and the paired difference from the best: diff, diff_ci_low and diff_ci_high.
    """
    return rank(*_summarise(predictions, [*by, "recipe"], seed), by, "accuracy")


def rank(table: pd.DataFrame, draws: Array, by: Sequence[str], score: str) -> pd.DataFrame:
    """`compare` for any `score` column, given its value in each resample."""
    blocks, scores = _cells(table, by), table[score]
    ranked = scores.fillna(-np.inf).groupby(blocks)
    best = ranked.idxmax().to_numpy(int)[blocks]
    table["rank"] = ranked.rank(method="min", ascending=False).astype(int)
    table["diff"] = scores - scores.to_numpy()[best]
    table["diff_ci_low"], table["diff_ci_high"] = interval(draws - draws[best])
    return table.iloc[np.lexsort([table["rank"], blocks])].reset_index(drop=True)


def accuracy(predictions: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    """Percent correct alone, for each value of `by`. By "label" it is each class's recall."""
    keys = [predictions[name] for name in by]
    right = 100.0 * (predictions["label"] == predictions["predicted"])
    return right.groupby(keys, sort=False, dropna=False).mean().rename("accuracy")


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each predicted one."""
    labels = predictions["label"].cat.categories
    true, said = (predictions[name].cat.codes.to_numpy(int) for name in ("label", "predicted"))
    counts = _count(true, said, (len(labels), len(labels))).astype(int)
    return pd.DataFrame(counts, labels.rename("label"), labels.rename("predicted"))


def in_noise(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows that recipes are ranked on: the noise grid, or clean audio where there is none."""
    noisy = predictions["snr_db"].notna()
    return predictions[noisy] if noisy.any() else predictions


def cross_validated(predictions: pd.DataFrame, seed: int) -> dict[str, Any]:
    """One recipe's scores as JSON-able data: `overall`, `conditions`, and `recall` by label."""
    if predictions.empty:
        return {}
    ranked = in_noise(predictions)
    recall = accuracy(ranked, ["label"]).sort_index()
    return {
        "overall": records(summarise(ranked, [], seed))[0],
        "conditions": records(summarise(predictions, ["noise", "snr_db"], seed)),
        "recall": {str(label): round(float(value), 2) for label, value in recall.items()},
    }


def records(table: pd.DataFrame, decimals: int = 2) -> list[dict[str, Any]]:
    """Rows as plain data, with None for what is missing."""
    return table.round(decimals).astype(object).where(table.notna(), None).to_dict("records")


def resamples(groups: int, seed: int) -> Iterator[Array]:
    """How often each group is drawn, in pieces of `(groups, resamples)`."""
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES // RESAMPLES_AT_ONCE):
        drawn = (random.integers(groups, size=groups) for _ in range(RESAMPLES_AT_ONCE))
        yield np.array([np.bincount(each, minlength=groups) for each in drawn], dtype=float).T


def interval(draws: Array) -> Array:
    """`(2, rows)` from `(rows, resamples)`. Resamples in which a row is undefined are left out."""
    ordered = np.sort(np.pad(draws, [(0, 0), (0, 1)], constant_values=np.nan))  # NaN goes last
    places = np.divide(INTERVAL, 100)[:, None] * np.maximum((~np.isnan(draws)).sum(axis=1) - 1, 0)
    rows = np.arange(len(draws))
    low, high = (ordered[rows, to(places).astype(int)] for to in (np.floor, np.ceil))
    # NumPy's own formula, to the last bit. Its `nanquantile` takes one row at a time, and is slow.
    part, gap = places % 1, high - low
    return np.where(part < 0.5, low + gap * part, high - gap * (1 - part))


def mean(arrays: Iterable[Array]) -> Array:
    """The mean of what is defined, such as over repeats. One array is in memory at a time."""
    total, count = np.zeros(()), np.zeros(())
    for each in arrays:
        total, count = total + np.where(np.isnan(each), 0, each), count + ~np.isnan(each)
    return share(total, count)


def share(part: Array, whole: Array) -> Array:
    """NaN where the whole is nothing."""
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)


def _summarise(
    predictions: pd.DataFrame, by: Sequence[str], seed: int
) -> tuple[pd.DataFrame, Array]:
    """The summary, and each row's resampled accuracies."""
    if predictions.empty:
        blank = predictions[list(by)].assign(**dict.fromkeys(SUMMARY, np.nan))
        return blank, np.empty((0, RESAMPLES))
    cells = _cells(predictions, by)
    right = (predictions["label"] == predictions["predicted"]).to_numpy()
    tally = _Tally(predictions, cells, right)
    whole = tally.rates(np.ones((tally.groups, 1)))[..., 0]
    draws = np.concatenate([tally.rates(each) for each in resamples(tally.groups, seed)], axis=-1)
    if tally.groups < 2:  # one group says nothing about the next
        draws[:] = np.nan

    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(cells), prepend=-1))
    table = predictions[list(by)].iloc[firsts].reset_index(drop=True)
    table["accuracy"] = whole[0]
    table["ci_low"], table["ci_high"] = interval(draws[0])
    table["in_band_snr_db"] = predictions["in_band_snr_db"].groupby(cells).median().astype(float)
    table["balanced_accuracy"] = whole[1]
    table["balanced_ci_low"], table["balanced_ci_high"] = interval(draws[1])
    table["repeat_sd"] = _repeat_deviation(cells, predictions["repeat"].to_numpy(), right)
    table["clips"] = _distinct(cells, predictions["clip"].to_numpy())
    table["groups"] = _distinct(cells, predictions["group"].cat.codes.to_numpy())
    return table, draws[0]


class _Tally:
    """Counts for each cell and unit, a unit being the clips of one class in one group.

    A resample is then a matrix product. Counts are whole numbers, so every sum is exact.
    """

    def __init__(self, predictions: pd.DataFrame, cells: NDArray[Any], right: NDArray[Any]) -> None:
        label, group = (predictions[name].cat.codes.to_numpy(int) for name in ("label", "group"))
        span = group.max() + 1
        units, pairs = pd.factorize(label * span + group, sort=True)
        tested, self._group = np.unique(pairs % span, return_inverse=True)
        self.groups = len(tested)
        edges = np.flatnonzero(np.diff(pairs // span, prepend=-1, append=-1))
        self._classes = list(map(slice, edges, edges[1:]))
        shape = cells.max() + 1, len(pairs)
        self._counts = np.stack([_count(cells, units, shape, each) for each in (right, None)])

    def rates(self, weights: Array) -> Array:
        """`(2, cells, resamples)`: accuracy, and mean recall over the classes that were drawn."""
        pooled = np.zeros((2, self._counts.shape[1], weights.shape[1]))
        recalls = np.zeros_like(pooled)
        for units in self._classes:
            right, total = counts = self._counts[..., units] @ weights[self._group[units]]
            pooled += counts
            recalls += right / np.maximum(total, 1), total > 0
        with np.errstate(invalid="ignore"):
            return 100 * np.stack([pooled[0] / pooled[1], recalls[0] / recalls[1]])


def _cells(table: pd.DataFrame, by: Sequence[str]) -> NDArray[Any]:
    """Each row's number among the values of `by`, in order of appearance."""
    if not by:
        return np.zeros(len(table), dtype=int)
    return table.groupby(list(by), sort=False, dropna=False).ngroup().to_numpy()


def _count(
    rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int], weights: Any = None
) -> Array:
    counts = np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1])
    return counts.reshape(shape).astype(float)


def _distinct(cells: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    seen = np.zeros((cells.max() + 1, int(values.max()) + 1), dtype=bool)
    seen[cells, values] = True
    return seen.sum(axis=1)


def _repeat_deviation(cells: NDArray[Any], repeats: NDArray[Any], right: NDArray[Any]) -> pd.Series:
    shape = cells.max() + 1, repeats.max() + 1
    hits, totals = (pd.DataFrame(_count(cells, repeats, shape, each)) for each in (right, None))
    return (100 * hits / totals).std(axis=1)
