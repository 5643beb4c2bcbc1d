"""Bark spectral projection (BSP): the spectrogram projection of each of 17 Bark bands."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from barkwave.audio.packets import band_signals, filter_bank
from barkwave.features.projection import SpectrogramProjection, near_unit_peak
from barkwave.hints import Floats

#: The packets that stand for Bark bands, low to high.
BARK_PATHS = (
    *("aaaaa", "aaaad", "aaadd", "aaada", "aadda", "aaddd", "aadad", "aadaa", "addaa", "addad"),
    *("addd", "adad", "adaa"),
    *("dda", "ddd", "dad", "daa"),
)


@dataclass(kw_only=True, eq=False, repr=False)
class BarkProjection(SpectrogramProjection):
    """Split a clip into Bark bands with a wavelet packet, and project each band's spectrogram.

    Huang & Li (2018). One clip gives `(17, frames, components)`. The bands are shares of the
    sample rate, and follow the Bark scale at 8 kHz.
    """

    batch_samples = 1 << 17
    effort = 2

    wavelet: str = "db2"

    def shape(self, samples: int) -> tuple[int, ...]:
        filter_bank(self.wavelet)
        return len(BARK_PATHS), *super().shape(samples)

    def band_edges_hz(self) -> Floats:
        """The 18 nominal edges of the bands."""
        widths = [self.sample_rate / 2 ** (len(path) + 1) for path in BARK_PATHS]
        return np.cumsum([0, *widths], dtype=np.float32)

    def bands(self, clips: ArrayLike) -> Floats:
        """The band signals `(clips, 17, samples)`, which sum to the clips `(clips, samples)`."""
        signals = np.asarray(clips, dtype=np.float32)
        return np.stack(list(band_signals(signals, self.wavelet, BARK_PATHS)), axis=1)

    def _transform(self, clips: Floats) -> Floats:
        bands = band_signals(near_unit_peak(clips), self.wavelet, BARK_PATHS)
        return np.stack([self._project(band) for band in bands], axis=1)
