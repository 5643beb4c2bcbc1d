"""Multi-band spectral subtraction."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from barkwave.enhance.base import SpectralEnhancer
from barkwave.enhance.noise import noise_power
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, NonNegative, Share

TINY = np.finfo(np.float32).tiny


@dataclass(kw_only=True, eq=False, repr=False)
class MultiBand(SpectralEnhancer):
    """Subtracts the noise's power, more strongly in bands of lower SNR (Kamath & Loizou, 2002).

    Maps `(clips, samples)` to `(clips, samples)`. Each of `bands` bands loses its noise times its
    weight times (`over_subtraction` − `slope` × its SNR in dB), but keeps the share `floor`.
    """

    bands: Annotated[int, Ge(2), Le(64)] = 4
    over_subtraction: NonNegative = 4.0
    slope: NonNegative = 0.15
    min_over_subtraction: NonNegative = 1.0
    max_over_subtraction: NonNegative = 4.75
    first_weight: NonNegative = 1.0
    middle_weight: NonNegative = 2.5
    last_weight: NonNegative = 1.5
    floor: Share = 0.002

    def shape(self, samples: int) -> tuple[int, ...]:
        bins = self._sizes()[2] // 2 + 1
        if self.bands > bins:
            raise BarkwaveError(f"A frame has only {bins} bins. Lower bands, or raise frame_ms.")
        if self.min_over_subtraction > self.max_over_subtraction:
            raise BarkwaveError("Set min_over_subtraction no higher than max_over_subtraction.")
        return super().shape(samples)

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        noise = noise_power(power, self.noise_quantile)[:, None]
        bins = power.shape[2]
        # (bins, bands): 1 where a bin lies in a band.
        members = np.eye(self.bands, dtype=np.float32)[np.arange(bins) * self.bands // bins]
        snr_db = 10 * np.log10((power @ members) / (noise @ members) + TINY)
        factors = self.over_subtraction - self.slope * snr_db
        factors = factors.clip(self.min_over_subtraction, self.max_over_subtraction)
        factors *= [self.first_weight, *[self.middle_weight] * (self.bands - 2), self.last_weight]
        removed = np.minimum((factors @ members.T) * noise, power) / (power + TINY)
        return np.sqrt(np.maximum(1 - removed, self.floor))
