"""Gains that follow the decision-directed a priori SNR (Ephraim & Malah, 1984)."""

import numpy as np
from numba import njit, uint32

from barkwave.hints import Floats

ZERO, ONE = np.float32(0), np.float32(1)
#: The lowest a posteriori SNR, which keeps an empty cell from causing a division by zero.
EMPTY = np.float32(1e-12)


@njit(cache=True, error_model="numpy")
def directed_gains(
    power: Floats, noise: Floats, smoothing: float, least_prior: float, excess: Floats
) -> Floats:
    """Gains for `power` `(clips, frames, bins)` over `noise` `(clips, bins)`.

    With a priori SNR ξ, a posteriori SNR γ, w = ξ / (1 + ξ) and v = wγ, the clean power over the
    noise is estimated as w (v + h(v)). `excess` tabulates h at even steps of 1 / (1 + v) from 0
    to 1. Zeros there give Wiener's gain, w.
    """
    clips, frames, bins = power.shape
    old, new, least = np.float32(smoothing), np.float32(1 - smoothing), np.float32(least_prior)
    steps, last = np.float32(len(excess) - 1), uint32(len(excess) - 2)
    gains = np.empty_like(power)
    clean = np.empty(bins, dtype=np.float32)
    for clip in range(clips):
        clean[:] = ZERO  # Starting at 1, as textbooks do, lets a burst of noise through.
        for frame in range(frames):
            for k in range(bins):
                posterior = max(power[clip, frame, k] / noise[clip, k], EMPTY)
                prior = max(old * clean[k] + new * max(posterior - ONE, ZERO), least)
                wiener = prior / (ONE + prior)
                v = wiener * posterior
                place = steps / (ONE + v)
                index = min(uint32(place), last)
                low, high = excess[index], excess[index + uint32(1)]
                clean[k] = wiener * (v + low + (high - low) * (place - np.float32(index)))
                gains[clip, frame, k] = np.sqrt(clean[k] / posterior)
    return gains
