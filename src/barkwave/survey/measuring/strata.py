"""Windows sorted by their band of scores, and by whether they are peaks.

A peak scores as high as every window that it touches. Each detection has one, however long it is.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from barkwave.survey.season import Season
from barkwave.survey.store.layers import Values

#: Between the bands. They are evenly spaced in log odds, from 0.02 to 0.99.
EDGES = (1 / (1 + np.exp(-np.arange(-4.0, 6.0)))).astype(np.float32)
BANDS = len(EDGES) + 1
#: The chances of a peak and of another window in its band. All in the lowest band count as peaks.
ODDS = np.array([1, 0.25])
LEFT_OUT = -1
#: Counts are kept for each block of rows, so that a draw has to read only one block.
BLOCKS, LEAST_BLOCK_ROWS = 256, 4096


def strata_of(scores: Values, peaks: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Twice the band, and one more for a window that is no peak."""
    bands = EDGES.searchsorted(scores, side="right")
    return 2 * bands + (~peaks & (bands > 0))


def reach_of(season: Season) -> int:
    """How many windows on each side overlap or touch a window."""
    return season.header.clips.length // season.header.hop(season.scan.overlap)


class Tally:
    """How many windows lie in each stratum, for all labels from one pass over the scores.

    It leaves out digital silence, and recordings whose rate cannot hold the label.
    """

    def __init__(self, season: Season, on_disk_only: bool) -> None:
        self._scores, self._reach = season.scores, reach_of(season)
        self._channels = np.array([len(each.channels) for each in season.recordings], int)
        labels = len(season.header.labels)
        self._left_out = np.zeros((len(season.recordings), labels), bool)
        for own, recording in zip(self._left_out, season.recordings, strict=True):
            own[:] = (on_disk_only and not recording.is_on_disk()) or recording.unheard()
        self.block_rows = max(LEAST_BLOCK_ROWS, -(-len(self._scores) // BLOCKS))
        blocks = -(-len(self._scores) // self.block_rows)
        #: `(blocks, labels, strata)`
        self.counts = np.zeros((blocks, labels, 2 * BANDS), np.int32)
        for block, counts in enumerate(self.counts):
            strata = self.strata(block * self.block_rows, self.block_rows)
            high = np.flatnonzero(strata > 0)
            cells = high % labels * 2 * BANDS + strata.ravel()[high]
            counts[:] = np.bincount(cells, minlength=counts.size).reshape(counts.shape)
            counts[:, 0] = (strata == 0).sum(axis=0, dtype=np.int32)

    def strata(self, start: int, rows: int, columns: slice = slice(None)) -> NDArray[np.int8]:
        """`(rows, labels)`, for as many of these rows as there are."""
        firsts, margin = self._scores.firsts, self._reach * int(self._channels.max())
        first, stop = max(0, start - margin), min(start + rows + margin, len(self._scores))
        scores = np.ascontiguousarray(self._scores.between(first, stop)[:, columns])
        owners = firsts.searchsorted(np.arange(first, stop), side="right") - 1
        strata = np.zeros(scores.shape, np.int8)
        # Few windows are above the lowest band, and only they are looked at closely.
        row, label = np.divmod(np.flatnonzero(scores >= EDGES[0]), scores.shape[1])
        high, owner, peaks = scores[row, label], owners[row], np.ones(len(row), bool)
        for step in (*range(-self._reach, 0), *range(1, self._reach + 1)):
            other = row + step * self._channels[owner]
            other = np.where((other >= 0) & (other < len(scores)), other, row)
            peaks &= ~((owners[other] == owner) & (scores[other, label] > high))
        strata[row, label] = strata_of(high, peaks)
        strata[np.isnan(scores) | self._left_out[owners, columns]] = LEFT_OUT
        return strata[start - first :][:rows]


#: The review page both draws and measures, and so uses two.
tally_of = lru_cache(maxsize=2)(Tally)
