"""Moving means over a spectrogram's frames."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.lib.stride_tricks import sliding_window_view

from barkwave.hints import Floats

Width = Annotated[int, Ge(1), Le(1001)]


def moving_mean(values: Floats, width: int) -> Floats:
    """Average `(clips, frames, bins)` over `width` frames around each, and fewer at the ends.

    Each mean is summed afresh: a running sum would leave a loud frame's rounding in quiet ones.
    """
    margins, frames = (width // 2, (width - 1) // 2), values.shape[1]
    shifted = sliding_window_view(np.pad(values, ((0, 0), margins, (0, 0))), frames, axis=1)
    counts = np.convolve(np.pad(np.ones(frames), margins), np.ones(width), "valid")
    return shifted.sum(axis=1).mT / counts[:, None].astype(np.float32)
