"""The measuring sample: windows drawn at random from every band of scores.

Each draw is from the windows that the sample does not hold yet, and its chance is known. So the
listener may stop at any time, and the verdicts can be weighed for any model.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial
from zlib import crc32

import numpy as np

from barkwave.corpus.table import label_key
from barkwave.corpus.verdict_rows import Verdict
from barkwave.errors import BarkwaveError
from barkwave.survey.measuring.strata import BANDS, LEFT_OUT, ODDS, tally_of
from barkwave.survey.season import Season

_GOLDEN = (5**0.5 - 1) / 2


def row_of(season: Season, verdict: Verdict) -> int | None:
    return season.row_at(verdict.recording, verdict.audio_channel, verdict.start_s, verdict.end_s)


class Sampler:
    """Draws for one label, from the recordings that are on disk."""

    def __init__(self, season: Season, label: str) -> None:
        self._label, labels = label_key(label), list(map(label_key, season.header.labels))
        if self._label not in labels:
            raise BarkwaveError(
                f"{season.name}'s model does not score {label}, so there is nothing to measure. "
                "Review it to improve the model, and retrain first."
            )
        self._season, self._tally = season, tally_of(season, True)
        self._column, self._seed = labels.index(self._label), crc32(self._label.encode())
        self._rows: dict[Verdict, int | None] = {}
        self._strata: dict[int, int] = {}
        self._block = lru_cache(1)(partial(self._read, rows=self._tally.block_rows))

    def draw(
        self, verdicts: Iterable[Verdict], skip: Collection[int] = ()
    ) -> tuple[int, float] | None:
        """The next row to judge and its chance, or None when there is none left.

        A window with an `improve` verdict is drawn like any other, or the best would be missed.
        """
        taken = {*skip, *self._judged(verdicts)}
        left, size = self._tally.counts[:, self._column].astype(int), self._tally.block_rows
        for row in taken:
            if row not in self._strata:
                self._strata[row] = int(self._read(row, 1)[0])
            if self._strata[row] != LEFT_OUT:
                left[row // size, self._strata[row]] -= 1
        if not left.any():
            return None
        odds = left.sum(axis=0).reshape(BANDS, -1) * ODDS
        shares = (odds / odds.sum(axis=1, keepdims=True).clip(ODDS.min())).ravel()
        # Steps of the golden ratio visit the bands evenly, in an order that is hard to guess.
        turn = (self._seed / 2**32 + len(taken) * _GOLDEN) % 1
        stratum = shares.cumsum().searchsorted(turn * shares.cumsum()[-1], side="right")
        ends = left[:, stratum].cumsum()
        number = np.random.default_rng([self._seed, len(taken)]).integers(ends[-1])
        block = int(ends.searchsorted(number, side="right"))
        rows = block * size + np.flatnonzero(self._block(block * size) == stratum)
        row = int(rows[~np.isin(rows, list(taken))][number - ends[block]])
        self._strata[row] = int(stratum)
        return row, float(shares[stratum] / shares.sum() / ends[-1])

    def _judged(self, verdicts: Iterable[Verdict]) -> Iterator[int]:
        for each in verdicts:
            if each.purpose == "measure" and label_key(each.label) == self._label:
                if each not in self._rows:
                    self._rows[each] = row_of(self._season, each)
                if (row := self._rows[each]) is not None:
                    yield row

    def _read(self, start: int, rows: int) -> np.ndarray:
        return self._tally.strata(start, rows, slice(self._column, self._column + 1))[:, 0]
