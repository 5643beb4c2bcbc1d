"""Wiener filtering."""

from dataclasses import dataclass

import numpy as np

from barkwave.enhance.base import SpectralEnhancer
from barkwave.enhance.decision_directed import directed_gains
from barkwave.enhance.noise import noise_power
from barkwave.hints import Floats, Share

#: This floor is inaudible. Without it the SNR decays into subnormal numbers, which are very slow.
LEAST_PRIOR = 1e-10


@dataclass(kw_only=True, eq=False, repr=False)
class Wiener(SpectralEnhancer):
    """The gain ξ / (1 + ξ) on a decision-directed a priori SNR ξ (Scalart & Filho, 1996).

    Maps `(clips, samples)` to `(clips, samples)`. `smoothing` is the previous frame's weight in ξ.
    """

    smoothing: Share = 0.98

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        noise = noise_power(power, self.noise_quantile)
        no_excess = np.zeros(2, dtype=np.float32)
        return directed_gains(power, noise, float(self.smoothing), LEAST_PRIOR, no_excess)
