"""Removes a recorder's DC offset, which on a hydrophone can be most of a clip's power."""

import numpy as np

from barkwave.hints import Floats

#: An offset below this share of the power is kept, so that digital silence stays exactly zero.
NEGLIGIBLE = 1e-4


def without_offset(clips: Floats) -> Floats:
    """Subtract its mean from each of the clips `(clips, samples)`."""
    means = clips.mean(axis=1, dtype=np.float32)
    powers = np.einsum("ij,ij->i", clips, clips) / clips.shape[1]
    means[means**2 <= NEGLIGIBLE * powers] = 0
    return clips - means[:, None] if means.any() else clips
