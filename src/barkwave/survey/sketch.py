"""A few bytes for each window's embedding, so that a search need not read the embeddings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats

#: An embedding of at most this many values is its own sketch. Such features are seldom on one
#: scale, so comparing a row's values with each other would say little.
MOST_WHOLE = 128
_WORD = 64


def sketch(embeddings: Floats) -> NDArray[Any]:
    """`(rows, values)` to `(rows, words)`: a bit for whether each value is above its row's mean."""
    if embeddings.shape[1] <= MOST_WHOLE:
        return embeddings
    return _words(embeddings > embeddings.mean(axis=1, keepdims=True))


def unpacked(sketches: NDArray[Any]) -> Floats:
    """A column for each bit, or each value."""
    if sketches.dtype != np.uint64:
        return sketches
    return np.unpackbits(sketches.view(np.uint8), axis=1).astype(np.float32)


def weighed(sketches: NDArray[Any], weights: Floats) -> Floats:
    """About `unpacked(sketches) @ weights`."""
    return unpacked(sketches) @ weights


def _words(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    whole = np.pad(bits, [(0, 0), (0, -bits.shape[1] % _WORD)])
    return np.packbits(whole, axis=1).view(np.uint64)
