"""Power-normalised cepstral coefficients."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le
from numba import njit

from barkwave.audio.filterbanks import Bands, gammatone_filters
from barkwave.audio.smoothing import Width, moving_mean
from barkwave.features.cepstral import CepstralFeature
from barkwave.hints import Floats, NonNegative, Positive, Share

TINY = 1e-30


@dataclass(kw_only=True, eq=False, repr=False)
class PNCC(CepstralFeature):
    """Kim & Stern's (2016) noise-robust cepstra, on `bands` gammatones from `low_hz` to `high_hz`.

    One clip gives the means over time of the first `coefficients`, and then their deviations.
    docs/methods/cepstra.md explains the settings of the noise suppression.
    """

    bands: Bands = 32
    coefficients: Bands = 12
    low_hz: NonNegative = 50.0
    high_hz: Positive | None = None
    pre_emphasis: Share = 0.97
    medium_frames: Width = 5
    rising: Share = 0.999
    falling: Share = 0.5
    start: Share = 0.9
    excitation: NonNegative = 2.0
    mask_decay: Share = 0.85
    mask_level: Share = 0.2
    smoothing_bands: Annotated[int, Ge(0), Le(500)] = 4
    forgetting: Share = 0.999
    exponent: Annotated[float, Gt(0), Le(1)] = 1 / 15

    def shape(self, samples: int) -> tuple[int, ...]:
        self._frame_count(samples)
        self._filters()
        return super().shape(samples)

    def _filters(self) -> Floats:
        _, _, size = self._sizes()
        return gammatone_filters(self.sample_rate, size, self.bands, self.low_hz, self.high_hz)

    def _levels(self, clips: Floats) -> Floats:
        emphasised = clips.copy()
        emphasised[:, 1:] -= self.pre_emphasis * clips[:, :-1]
        power = self._powers(emphasised) @ self._filters().T
        medium = moving_mean(power, self.medium_frames)

        asymmetry = float(self.rising), float(self.falling), float(self.start)
        bias = _lower_envelope(medium, *asymmetry)
        rectified = np.maximum(medium - bias, 0)
        floor = _lower_envelope(rectified, *asymmetry)
        masked = _mask(rectified, float(self.mask_decay), float(self.mask_level))
        kept = np.maximum(floor, masked * (medium >= self.excitation * bias))

        weights = np.divide(kept, medium, out=np.zeros_like(kept), where=medium > TINY)
        band = np.arange(self.bands)
        near = (abs(band - band[:, None]) <= self.smoothing_bands).astype(np.float32)
        power *= weights @ (near / near.sum(axis=0))
        power /= _running_mean(power.mean(axis=2), float(self.forgetting))[..., None] + TINY
        return power**self.exponent


@njit(cache=True)
def _lower_envelope(power: Floats, rising: float, falling: float, start: float) -> Floats:
    """The asymmetric filter over frames: slow to follow a rise, quick to follow a fall."""
    clips, frames, bands = power.shape
    up, down = np.float32(1 - rising), np.float32(1 - falling)
    envelope = np.empty_like(power)
    for clip in range(clips):
        level = np.float32(start) * power[clip, 0]
        for frame in range(frames):
            for band in range(bands):
                gap = power[clip, frame, band] - level[band]
                if frame:
                    level[band] += gap * (up if gap >= 0 else down)
                envelope[clip, frame, band] = level[band]
    return envelope


@njit(cache=True)
def _mask(power: Floats, decay: float, level: float) -> Floats:
    """Temporal masking: power below a decaying peak is replaced by a share of that peak."""
    clips, frames, bands = power.shape
    masked = np.empty_like(power)
    for clip in range(clips):
        peak = np.zeros(bands, dtype=np.float32)
        for frame in range(frames):
            for band in range(bands):
                now, decayed = power[clip, frame, band], np.float32(decay) * peak[band]
                masked[clip, frame, band] = (
                    now if now >= decayed else np.float32(level) * peak[band]
                )
                peak[band] = max(now, decayed)
    return masked


@njit(cache=True)
def _running_mean(power: Floats, forgetting: float) -> Floats:
    """A leaky mean along `(clips, frames)`. Clips are short, so it starts from the clip's mean."""
    means = np.empty_like(power)
    for clip in range(len(power)):
        mean = power[clip].mean()
        for frame in range(power.shape[1]):
            mean = forgetting * mean + (1 - forgetting) * power[clip, frame]
            means[clip, frame] = mean
    return means
