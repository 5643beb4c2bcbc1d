"""Short-time spectral amplitude estimation."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import i0e, i1e

from barkwave.enhance.base import SpectralEnhancer
from barkwave.enhance.decision_directed import directed_gains
from barkwave.enhance.noise import noise_power
from barkwave.hints import Decibels, Floats, Share


@dataclass(kw_only=True, eq=False, repr=False)
class STSA(SpectralEnhancer):
    """The minimum mean-square error amplitude estimator (Ephraim & Malah, 1984).

    Maps `(clips, samples)` to `(clips, samples)`. `smoothing` is the weight of the previous frame
    in the estimated SNR, and `min_snr_db` is the lowest that the estimate may fall.
    """

    smoothing: Share = 0.98
    min_snr_db: Decibels = -25.0

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        noise = noise_power(power, self.noise_quantile)
        least_prior = 10 ** (self.min_snr_db / 10)
        return directed_gains(power, noise, float(self.smoothing), least_prior, _excess())


@cache
def _excess(steps: int = 512) -> Floats:
    """The estimator's h(v) for `directed_gains`. It falls smoothly from π/4 at 0 towards 1/2."""
    v = steps / np.arange(1, steps + 1) - 1
    squared = np.pi / 4 * ((1 + v) * i0e(v / 2) + v * i1e(v / 2)) ** 2
    return np.append(0.5, squared - v).astype(np.float32)
