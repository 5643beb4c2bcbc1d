"""The wavelet-packet image, for underwater sounds."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from barkwave.audio.packets import check_levels, filter_bank, packet_length, packets
from barkwave.hints import Floats
from barkwave.transformer import ClipTransformer


@dataclass(kw_only=True, eq=False, repr=False)
class PacketImage(ClipTransformer):
    """The magnitudes of a clip's packet coefficients, lowest band first.

    One clip gives `(2**levels, coefficients)`, which is `(32, 100)` for 3,200 samples. The image of
    Chen et al. is as wide as the clip, so `PacketCNN` repeats each value `2**levels` times.
    """

    sample_rate: int = 4000
    wavelet: str = "db6"
    levels: Annotated[int, Ge(1), Le(16)] = 5

    def shape(self, samples: int) -> tuple[int, ...]:
        filter_bank(self.wavelet)
        check_levels(samples, self.levels)
        return 2**self.levels, packet_length(samples, self.levels)

    def _transform(self, clips: Floats) -> Floats:
        return np.abs(packets(clips, self.wavelet, self.levels), dtype=np.float32)
