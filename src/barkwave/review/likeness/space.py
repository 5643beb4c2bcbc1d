"""A season's embeddings as points that can be compared, whichever model made them."""

from functools import lru_cache

import numpy as np

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints
from barkwave.survey.season import Season
from barkwave.survey.store.sketch import unpacked, weigher

#: The windows that stand for the whole season.
SAMPLE = 2048
#: Amounts share one scale. This part of their usual spread is added to each one's own, so that a
#: value that is seldom above 0 is not blown up.
FLOOR = 0.3
#: Sketches are used if their likenesses correlate this well with the true ones. They do not for
#: features whose values lie on different scales.
FAITHFUL = 0.85
_TINY = 1e-12


class Space:
    """Points are centred and scaled by a fixed sample of the season, and have a length of 1."""

    def __init__(self, season: Season) -> None:
        self._season = season
        self.sample_rows, values = _sample(season)
        self._are_amounts = values.min() >= 0
        values = self._evened(values)
        spread = values.std(axis=0, dtype=float).astype(np.float32)
        self._centre = values.mean(axis=0, dtype=float).astype(np.float32)
        scale = spread + FLOOR * np.median(spread) * self._are_amounts
        # A value that varies only by rounding is left out.
        self._scale = np.where(spread > 1e-5 * np.abs(self._centre), scale, np.inf)
        self.sample = self._unit(values)
        self._sketches = season.sketches.take(self.sample_rows)
        #: What each bit of a sketch tells of its value.
        self._worth = _slopes(unpacked(self._sketches, values.shape[1]), self.sample[:, None])
        self._is_sketched = len(season.embeddings) > SAMPLE and self._fidelity() >= FAITHFUL

    def placed(self, embeddings: Floats) -> Floats:
        """Silent windows are NaN."""
        return self._unit(self._evened(embeddings))

    def points(self, rows: Ints) -> Floats:
        return self.placed(self._season.embeddings.take(rows))

    def estimates(self, weights: Floats) -> Floats:
        """About `points @ weights` for every row, from the sketches if they will do."""
        if not self._is_sketched:
            runs = self._season.embeddings.runs()
            return np.concatenate([self.placed(run) @ weights for _, run in runs])
        weighed = weigher(weights * self._worth)
        rough, exact = np.nan_to_num(weighed(self._sketches)), self.sample @ weights
        estimates = np.concatenate([weighed(run) for _, run in self._season.sketches.runs()])
        return (estimates - rough.mean()) * _slopes(rough, exact) + exact.mean()

    def _fidelity(self) -> float:
        """The mean correlation, in searches of the sample by some of its own windows."""
        queries = self.sample[:: len(self.sample) // 16 or 1]
        rough = np.nan_to_num([weigher(each * self._worth)(self._sketches) for each in queries]).T
        exact = self.sample @ queries.T
        return float(np.mean(_slopes(rough, exact) * rough.std(0) / (exact.std(0) + _TINY)))

    def _evened(self, embeddings: Floats) -> Floats:
        """Values that are never negative are compared by the roots of their shares (Hellinger)."""
        if not self._are_amounts:
            return embeddings
        amounts = np.maximum(embeddings, 0)
        amounts /= amounts.sum(axis=1, keepdims=True) + _TINY
        return np.sqrt(amounts, out=amounts)

    def _unit(self, evened: Floats) -> Floats:
        points = evened - self._centre
        points /= self._scale
        points /= np.sqrt(np.vecdot(points, points))[:, None] + _TINY
        return points


space_of = lru_cache(maxsize=1)(Space)


def _sample(season: Season) -> tuple[Ints, Floats]:
    """Rows that are not silent, and their embeddings."""
    count, draws = len(season.embeddings), np.random.default_rng(0)
    wanted = SAMPLE
    while count:
        rows = np.sort(draws.choice(count, min(count, wanted), replace=False))
        rows = rows[~np.isnan(season.scores.take(rows)[:, 0])]
        if len(rows) >= SAMPLE // 2 or (len(rows) and wanted >= count):
            rows = rows[:: len(rows) // SAMPLE or 1]
            return rows, season.embeddings.take(rows)
        if wanted >= count:
            break
        wanted *= 4
    raise BarkwaveError(f"{season.name} holds no sound to search.")


def _slopes(x: Floats, y: Floats) -> Floats:
    """Of each column of `y` against the same column of `x`."""
    x = x - x.mean(axis=0)
    return (x * y).sum(axis=0) / ((x * x).sum(axis=0) + _TINY)
