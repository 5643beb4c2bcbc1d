"""A few bytes for each window's embedding, so that a search need not read the embeddings."""

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats


def sketch(embeddings: Floats) -> NDArray[np.uint8]:
    """`(rows, values)` to `(rows, bytes)`: whether each value is above its row's mean."""
    return np.packbits(embeddings > embeddings.mean(axis=1, keepdims=True), axis=1)
