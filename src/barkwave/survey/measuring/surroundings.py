"""The scores about judged windows, which tell what detection each lies in at any threshold."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from barkwave.survey.measuring.strata import reach_of, strata_of
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Values

#: A detection is followed for this many windows on each side of a judged one.
NEAR = 128
#: Stands for a score where there is none.
NO_SCORE = -1.0


class Surroundings:
    """Each array has a line for each of `rows`. The judged window is in column `NEAR`."""

    def __init__(self, season: Season, column: int, rows: Sequence[int | None]) -> None:
        near, reach = np.full((len(rows), 2 * NEAR + 1), NO_SCORE), reach_of(season)
        #: Windows are numbered along a channel, and those of different channels lie far apart.
        self._numbers = np.zeros(len(rows), np.int64)
        for line, row in enumerate(rows):
            if row is not None:
                self._numbers[line] = _read(season, column, row, near[line])
        self.scores = near[:, NEAR]
        self.strata = strata_of(near, near >= _highest(near, reach, reach))
        # A link is the highest threshold that leaves no gap on the way out to a window.
        self._earlier_links, later = (
            np.minimum.accumulate(_highest(outwards, reach - 1, 0), axis=1)
            for outwards in (near[:, NEAR::-1], near[:, NEAR:])
        )
        self._levels = np.minimum(np.hstack([self._earlier_links[:, :0:-1], later]), near)

    def sums(self, values: Values, thresholds: Values) -> Values:
        """`(rows, thresholds)`: the sum of `values` over the windows of each row's detection."""
        return _sums_from(self._levels, thresholds, values)

    def detections(self, thresholds: Values) -> Values:
        """`(rows, thresholds)`: a number that only the rows of one detection share."""
        ones = np.ones(self._earlier_links.shape)
        before = _sums_from(self._earlier_links, thresholds, ones).astype(np.int64)
        return self._numbers[:, None] - before


def _read(season: Season, column: int, row: int, near: Values) -> int:
    """Fills `near`, and returns the window's number."""
    owner = int(season.firsts.searchsorted(row, side="right")) - 1
    recording, first = season.recordings[owner], int(season.firsts[owner])
    channels, count = len(recording.channels), recording.sliding.count
    number, position = divmod(row - first, channels)
    if not recording.unheard()[column]:
        windows = range(max(0, number - NEAR), min(number + NEAR + 1, count))
        scores = recording.layer.read(recording.entry.digest, windows, channels)
        at = windows.start - number + NEAR
        near[at : at + len(windows)] = np.fmax(scores[:, position, column], NO_SCORE)
    return (first + position * count) * len(near) + number


def _highest(scores: Values, before: int, after: int) -> Values:
    padded = np.pad(scores, [(0, 0), (before, after)], constant_values=NO_SCORE)
    return np.asarray(sliding_window_view(padded, scores.shape[1], axis=1).max(axis=1))


def _sums_from(levels: Values, thresholds: Values, values: Values) -> Values:
    """For each line and rising threshold, the sum of the values whose levels reach it."""
    lines, width = len(levels), len(thresholds) + 1
    cells = thresholds.searchsorted(levels, side="right") + width * np.arange(lines)[:, None]
    sums = np.bincount(cells.ravel(), values.ravel(), lines * width).reshape(lines, width)
    return sums[:, :0:-1].cumsum(axis=1)[:, ::-1]
