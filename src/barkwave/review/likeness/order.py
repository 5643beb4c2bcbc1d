"""A season's windows from the best down, of which only a shortlist is scored exactly."""

from collections.abc import Callable, Iterator

import numpy as np

from barkwave.hints import Floats, Ints
from barkwave.survey.season import Season, Surveyed

#: The first shortlist. It doubles whenever more than 1 in `MARGIN` of it has been asked for.
SHORTLIST, MARGIN = 16_384, 32
#: Rows are scored this many at a time, to stay in the processor's cache.
_PIECE = 256


class Order:
    def __init__(
        self,
        season: Season,
        estimates: Floats,
        exact: Callable[[Ints], Floats],
        wanted: Callable[[Surveyed], bool] | None = None,
    ) -> None:
        """Rows that score NaN are left out, and so are recordings that are not `wanted`."""
        self._season, self._exact, self._wanted = season, exact, wanted
        #: Negated, and NaN once a row has been on the shortlist.
        self._unlisted, self._listed = -estimates, 0
        self._rows, self._scores = np.empty(0, np.int64), np.empty(0, np.float32)
        self._given: list[tuple[int, float]] = []
        self._extend()

    def __iter__(self) -> Iterator[tuple[int, float]]:
        """Rows with their exact scores."""
        place = 0
        while place < len(self._given) or self._extend():
            more = self._given[place:]
            place += len(more)
            yield from more

    def _extend(self) -> bool:
        left = int(np.count_nonzero(~np.isnan(self._unlisted)))
        if not left and not len(self._rows):
            return False
        if count := min(left, self._listed or SHORTLIST):
            rows = np.sort(np.argpartition(self._unlisted, count - 1)[:count])
            self._unlisted[rows] = np.nan
            self._listed += count
            self._score(rows)
        best = np.argsort(-self._scores, kind="stable")
        given, kept = np.split(best, [len(best) if count == left else count // MARGIN])
        self._given += zip(self._rows[given].tolist(), self._scores[given].tolist(), strict=True)
        self._rows, self._scores = self._rows[kept], self._scores[kept]
        return True

    def _score(self, rows: Ints) -> None:
        if self._wanted:
            owners = self._season.firsts.searchsorted(rows, side="right") - 1
            recordings = self._season.recordings
            kept = [each for each in set(owners.tolist()) if self._wanted(recordings[each])]
            rows = rows[np.isin(owners, kept)]
        pieces = (rows[start : start + _PIECE] for start in range(0, len(rows), _PIECE))
        scores = np.concatenate([self._scores, *map(self._exact, pieces)])
        heard = ~np.isnan(scores)
        self._rows, self._scores = np.append(self._rows, rows)[heard], scores[heard]
