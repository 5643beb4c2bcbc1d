"""The subband power distribution of Dennis, Tran & Chng (2013)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from barkwave.audio.filterbanks import gammatone_filters
from barkwave.features.block_moments import BlockMoments, block_edges
from barkwave.hints import Decibels, Floats, NonNegative, Positive, Share

TINY = np.finfo(np.float32).tiny


@dataclass(kw_only=True, eq=False, repr=False)
class SPD(BlockMoments):
    """Block moments of an image that holds each gammatone band's histogram of level over time.

    One clip gives a vector, ordered by colour, moment, band block and level block.

    - `range_db`: the `bins` span this far below the clip's loudest cell; quieter cells count in
      the lowest bin.
    - `contrast`: multiplies each bin's share of the frames, which is then held to 1.
    - `mask`: the result is `(2, values)`: the values, then 1 for each that is reliable and 0 for
      each whose block the noise reaches.
    - `noise_quantile`, `noise_margin_db`: a band's noise reaches this margin above this quantile
      of its level over time.
    """

    bands: Annotated[int, Ge(1), Le(512)] = 50
    bins: Annotated[int, Ge(1), Le(1000)] = 100
    low_hz: NonNegative = 50.0
    high_hz: Positive | None = None
    range_db: Annotated[float, Ge(1), Le(200)] = 60.0
    contrast: Positive = 50.0
    mask: bool = False
    noise_quantile: Share = 0.25
    noise_margin_db: Decibels = 10.0

    def shape(self, samples: int) -> tuple[int, ...]:
        self._frame_count(samples)
        self._filters()
        values = self._value_count(bands=self.bands, bins=self.bins)
        return (2, values) if self.mask else (values,)

    def _transform(self, clips: Floats) -> Floats:
        levels = self._levels(clips)
        values = self._describe(self._distribution(levels))
        if not self.mask:
            return values
        reliable = self._reliable(levels)[:, None, None]
        return np.stack(np.broadcast_arrays(values, reliable), axis=1)

    def _filters(self) -> Floats:
        _, _, size = self._sizes()
        return gammatone_filters(self.sample_rate, size, self.bands, self.low_hz, self.high_hz)

    def _levels(self, clips: Floats) -> Floats:
        """Levels `(clips, bands, frames)` in units of bins. Those below the range are negative."""
        power = self._filters() @ self._powers(clips).mT
        power /= power.max(axis=(1, 2), keepdims=True).clip(min=TINY)
        return self.bins * (1 + 10 / self.range_db * np.log10(power.clip(min=TINY)))

    def _distribution(self, levels: Floats) -> Floats:
        """The grey images `(clips, bands, bins)`."""
        clips, bands, frames = levels.shape
        cells = levels.clip(0, self.bins - 1).astype(np.int64)
        cells += self.bins * np.arange(clips * bands).reshape(clips, bands, 1)
        counts = np.bincount(cells.ravel(), minlength=clips * bands * self.bins)
        shares = counts.astype(np.float32).reshape(clips, bands, self.bins) / frames
        return np.minimum(self.contrast * shares, 1)

    def _reliable(self, levels: Floats) -> Floats:
        """`(clips, band block, level block)`: 1 where all of a block is above its bands' noise."""
        rank = int(self.noise_quantile * (levels.shape[2] - 1))
        reach = np.sort(levels)[..., rank] + self.noise_margin_db * self.bins / self.range_db
        highest = np.maximum.reduceat(reach, block_edges(self.bands, self.blocks)[:-1], axis=1)
        return (highest[..., None] < block_edges(self.bins, self.blocks)[:-1]).astype(np.float32)
