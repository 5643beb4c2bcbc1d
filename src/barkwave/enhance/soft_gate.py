"""A gentle noise gate, for a pretrained model to listen through."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy.ndimage import uniform_filter1d

from barkwave.audio.stft import Milliseconds
from barkwave.enhance.base import SpectralEnhancer
from barkwave.enhance.noise import noise_power
from barkwave.hints import Floats, Share

#: The noise's colour is its level over this many bins.
COLOUR_BINS = 9
#: This share of the bins, those with the least noise, is not turned down for its colour.
QUIETEST = 0.3
#: Noise is taken to swell to at most this many times its power. A louder burst may be a call.
STRONGEST_GUST = 100


@dataclass(kw_only=True, eq=False, repr=False)
class SoftGate(SpectralEnhancer):
    """Turns down the cells that hold only noise, and the bands where it is loudest.

    Maps `(clips, samples)` to `(clips, samples)`. A cell's gain is 1 − noise / power, with the
    power averaged over the 3 × 3 cells about it, and is at least `least_gain`. The noise is taken
    to rise with each frame's median cell. The share `whitening` of its colour, in decibels, is
    taken out as well. All this is mild, because holes in a spectrogram mislead a model that
    learned from field recordings.
    """

    frame_ms: Milliseconds = 16.0
    hop_ms: Milliseconds = 8.0
    noise_quantile: Annotated[float, Ge(0.01), Le(0.9)] = 0.4
    least_gain: Share = 0.35
    whitening: Share = 0.25

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        noise = noise_power(power, self.noise_quantile)
        colour = uniform_filter1d(np.log(noise), COLOUR_BINS)
        quiet = np.quantile(colour, QUIETEST, axis=1, keepdims=True)
        tilt = np.exp(np.minimum(0, quiet - colour) * self.whitening / 2)
        snr = _sum_of_three(_sum_of_three(power, 1), 2)
        snr /= 3 * _sum_of_three(noise, 1)[:, None]
        # A gust lifts most of a frame's bins, and a call few. The top ones are often empty.
        some = np.sort(snr[..., : snr.shape[2] * 3 // 4 : 3])
        gust = some[..., [some.shape[2] // 2]].clip(1, STRONGEST_GUST)
        gains = np.maximum(1 - gust / np.maximum(snr, gust, out=snr), self.least_gain)
        return gains * tilt[:, None].astype(np.float32)


def _sum_of_three(values: Floats, axis: int) -> Floats:
    """Each value and its two neighbours along an axis. At the ends, a value stands in for one."""
    values = values.swapaxes(0, axis)
    sums = values.copy(order="K")
    sums[1:] += values[:-1]
    sums[:-1] += values[1:]
    sums[[0, -1]] += values[[0, -1]]
    return sums.swapaxes(0, axis)
