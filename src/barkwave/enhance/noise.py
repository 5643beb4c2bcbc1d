"""The noise estimate that all enhancers share. It needs no silent lead-in."""

import numpy as np
from scipy.special import gammaincinv

from barkwave.hints import Floats

#: The lowest noise level, as a share of the clip's mean power. It keeps ratios to the noise finite.
FLOOR = 1e-12


def noise_power(power: Floats, quantile: float, tapers: int = 1) -> Floats:
    """The mean noise power `(clips, bins)` in spectrograms `(clips, frames, bins)`; never zero.

    A call fills a bin for only part of a clip, so a low quantile over time is noise. The power of
    Gaussian noise, averaged over `tapers` spectra, follows a gamma law, which gives the ratio of
    that quantile to the mean. Frames of digital silence are left out. A clip that is mostly such
    silence is treated as a trimmed call with no noise, or the call would be taken for noise.
    """
    clips, frames, bins = power.shape
    energy = power.sum(axis=2)
    live = np.count_nonzero(energy, axis=1)
    rank = np.maximum(np.ceil(quantile * live), 1).astype(np.int64)
    ordered = power.transpose(0, 2, 1).copy()
    ordered.sort()
    level = ordered[np.arange(clips), :, np.minimum(frames - live + rank, frames) - 1]

    share = rank / (np.maximum(live, 1) + 0.5)
    # The first and last bins are real, so they have half the degrees of freedom.
    shapes = np.array([tapers, tapers / 2])
    bias = gammaincinv(shapes, share[:, None]) / shapes
    noise = level / bias[:, :1]
    noise[:, [0, -1]] = level[:, [0, -1]] / bias[:, 1:]
    noise[2 * live < frames] = 0
    least = np.maximum(FLOOR * energy.mean(axis=1) / bins, 1e-30)
    return np.maximum(noise, least[:, None]).astype(np.float32)
