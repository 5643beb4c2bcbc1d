"""A season's embeddings as points that can be compared, whichever model made them."""

import numpy as np
from numpy.typing import ArrayLike

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats
from barkwave.survey.season import Season
from barkwave.survey.sketch import unpacked, weighed

#: The windows that stand for the whole season.
SAMPLE = 2048


class Space:
    """Points are centred and scaled by a fixed sample of the season, and have a length of 1."""

    def __init__(self, season: Season) -> None:
        self._season, count = season, len(season.embeddings)
        rows = np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE), replace=False))
        values = season.embeddings.take(rows) if count else np.empty((0, 1))
        if not (heard := np.isfinite(values).all(axis=1)).any():
            raise BarkwaveError(f"{season.name} holds too little sound to search.")
        self.sample_rows, values = rows[heard], values[heard]
        spread = values.std(axis=0)
        self._centre, self._scale = values.mean(axis=0), spread + (np.median(spread) or 1)
        self.sample = self.placed(values)

    def placed(self, embeddings: Floats) -> Floats:
        points = (embeddings - self._centre) / self._scale
        return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)

    def points(self, rows: ArrayLike) -> Floats:
        """Silent windows are NaN."""
        return self.placed(self._season.embeddings.take(rows))

    def estimates(self, weights: Floats) -> Floats:
        """About `points @ weights` for every row, from the sketches alone."""
        sketches = self._season.sketches
        marks = unpacked(sketches.take(self.sample_rows))
        marks = (marks - marks.mean(axis=0))[:, : len(weights)]
        slopes = (marks * self.sample).sum(axis=0) / np.maximum((marks**2).sum(axis=0), 1e-12)
        worth = np.zeros(unpacked(sketches.take([0])).shape[1], np.float32)
        worth[: len(weights)] = slopes * weights
        return np.concatenate([weighed(run, worth) for _, run in sketches.runs()])
