"""The measuring sample: windows drawn at random from every band of scores.

Each draw is from the windows that the sample does not hold yet, and its chance is known. So the
listener may stop at any time, and the verdicts can be weighed for any model.
"""

from collections.abc import Collection, Iterable
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from barkwave.corpus.table import clean
from barkwave.corpus.verdict_rows import Verdict
from barkwave.survey.layers import Values
from barkwave.survey.season import Season

#: Between the bands. They are evenly spaced in log odds, from 0.02 to 0.99.
EDGES = (1 / (1 + np.exp(-np.arange(-4.0, 6.0)))).astype(np.float32)
BANDS = len(EDGES) + 1
#: A draw reads one block of rows, and only counts are kept for each.
BLOCKS, LEAST_BLOCK_ROWS = 256, 4096
_GOLDEN = (5**0.5 - 1) / 2


def bands_of(scores: Values) -> NDArray[np.intp]:
    return EDGES.searchsorted(scores, side="right")


def label_key(label: str) -> str:
    return clean(label).casefold()


def row_of(season: Season, verdict: Verdict) -> int | None:
    channel = verdict.channel if verdict.channel == "mix" else verdict.channel - 1
    return season.row_at(verdict.recording, channel, verdict.start_s, verdict.end_s)


class Tally:
    """How many windows lie in each band, for all labels from one pass over the scores.

    It leaves out digital silence, and recordings whose rate cannot hold the label.
    """

    def __init__(self, season: Season, on_disk: bool) -> None:
        self._scores, labels = season.scores, len(season.header.labels)
        self.block_rows = max(LEAST_BLOCK_ROWS, -(-len(self._scores) // BLOCKS))
        self._left_out = np.zeros((len(season.recordings), labels), bool)
        for own, recording in zip(self._left_out, season.recordings, strict=True):
            own[:] = (on_disk and not recording.is_on_disk()) or recording.unheard()
        blocks = -(-len(self._scores) // self.block_rows)
        #: `(blocks, labels, bands)`
        self.counts = np.zeros((blocks, labels, BANDS), np.int32)
        for block, counts in enumerate(self.counts):
            scores = self.block(block)
            high = np.flatnonzero(scores >= EDGES[0])  # Few are, so only these are sorted.
            cells = high % labels * BANDS + bands_of(scores.ravel()[high])
            counts[:] = np.bincount(cells, minlength=counts.size).reshape(counts.shape)
            counts[:, 0] = (scores < EDGES[0]).sum(axis=0, dtype=np.int32)

    def block(self, number: int) -> Values:
        start = number * self.block_rows
        return self.between(start, min(start + self.block_rows, len(self._scores)))

    def between(self, start: int, stop: int) -> Values:
        """The scores of these rows, with NaN for those that are left out."""
        scores, firsts = self._scores.between(start, stop), self._scores.firsts
        first, last = firsts.searchsorted([start, stop - 1], side="right") - 1
        if (left_out := self._left_out[first : last + 1]).any():
            rows = np.diff(firsts[first : last + 2].clip(start, stop))
            scores[left_out.repeat(rows, axis=0)] = np.nan
        return scores


tally_of = lru_cache(maxsize=1)(Tally)


class Sampler:
    """Draws for one label, from the recordings that are on disk."""

    def __init__(self, season: Season, label: str) -> None:
        self._season, self._tally = season, tally_of(season, True)
        self._label, self._column = label_key(label), season.header.labels.index(label)
        self._seed = crc32(self._label.encode())
        self._rows: dict[Verdict, int | None] = {}
        self._bands: dict[int, int | None] = {}

    def draw(
        self, verdicts: Iterable[Verdict], skip: Collection[int] = ()
    ) -> tuple[int, float] | None:
        """The next row to judge and its chance, or None when there is none left.

        A window with an `improve` verdict may be drawn like any other, or the best would be missed.
        """
        taken = {*skip, *self._judged(verdicts)}
        left = self._tally.counts[:, self._column].astype(int)
        for row in taken:
            if (band := self._band(row)) is not None:
                left[row // self._tally.block_rows, band] -= 1
        if not len(bands := np.flatnonzero(left.any(axis=0))):
            return None
        # Steps of the golden ratio visit the bands evenly, in an order that is hard to guess.
        turn = (self._seed / 2**32 + len(taken) * _GOLDEN) % 1
        band = bands[int(turn * len(bands))]
        ends = left[:, band].cumsum()
        number = np.random.default_rng([self._seed, len(taken)]).integers(ends[-1])
        block = int(ends.searchsorted(number, side="right"))
        scores = self._tally.block(block)[:, self._column]
        rows = np.flatnonzero((bands_of(scores) == band) & ~np.isnan(scores))
        rows = np.setdiff1d(rows + block * self._tally.block_rows, list(taken))
        return int(rows[number - ends[block]]), 1 / (len(bands) * int(ends[-1]))

    def _judged(self, verdicts: Iterable[Verdict]) -> Iterable[int]:
        for each in verdicts:
            if each.purpose == "measure" and label_key(each.label) == self._label:
                if each not in self._rows:
                    self._rows[each] = row_of(self._season, each)
                if (row := self._rows[each]) is not None:
                    yield row

    def _band(self, row: int) -> int | None:
        if row not in self._bands:
            score = self._tally.between(row, row + 1)[0, self._column]
            self._bands[row] = None if np.isnan(score) else int(bands_of(score))
        return self._bands[row]
