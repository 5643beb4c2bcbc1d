"""Spectral subtraction on a multitaper spectrum."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from barkwave.audio.smoothing import Width, moving_mean
from barkwave.audio.stft import Milliseconds, powers
from barkwave.enhance.base import SpectralEnhancer
from barkwave.enhance.noise import noise_power
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, NonNegative, Share


@dataclass(kw_only=True, eq=False, repr=False)
class Multitaper(SpectralEnhancer):
    """Subtracts noise that is measured on a steadier, multitaper spectrum (Qiu et al.).

    Maps `(clips, samples)` to `(clips, samples)`. The power is averaged over 2 × `time_bandwidth`
    − 1 tapers and `smoothing_frames` frames, and loses `over_subtraction` times the noise.
    """

    sample_rate: int = 16000
    frame_ms: Milliseconds = 25.0
    hop_ms: Milliseconds = 10.0
    time_bandwidth: Annotated[float, Ge(1), Le(16)] = 3.0
    smoothing_frames: Width = 3
    over_subtraction: NonNegative = 2.8
    floor: Share = 0.001

    def shape(self, samples: int) -> tuple[int, ...]:
        frame = self._sizes()[0]
        if 2 * self.time_bandwidth >= frame:
            raise BarkwaveError(
                f"A frame has only {frame} samples. Lower time_bandwidth, or raise frame_ms."
            )
        return super().shape(samples)

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        frame, hop, size = self._sizes()
        tapers = _tapers(frame, self.time_bandwidth)
        total = powers(padded, tapers[0], hop, size)
        for taper in tapers[1:]:
            total += powers(padded, taper, hop, size)
        noise = noise_power(total, self.noise_quantile, len(tapers))[:, None]
        share = noise / np.maximum(
            moving_mean(total, self.smoothing_frames), self.floor * noise + 1e-35
        )
        return np.sqrt(np.maximum(1 - self.over_subtraction * share, self.floor * share))


@cache
def _tapers(frame: int, time_bandwidth: float) -> Floats:
    """The 2NW − 1 Slepian sequences that leak little, `(tapers, frame)`."""
    from scipy.signal.windows import dpss

    return dpss(frame, time_bandwidth, int(2 * time_bandwidth) - 1).astype(np.float32, order="C")
