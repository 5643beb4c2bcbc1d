"""A few bytes for each window's embedding, so that a search need not read the embeddings."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats

Sketches = NDArray[np.uint64]

_WORD = 64
#: Sketches are weighed this many at a time, to stay in the processor's cache.
_CACHED_ROWS = 1024


def sketch(embeddings: Floats) -> Sketches:
    """`(rows, values)` to `(rows, words)`: a bit for each level that a value is above."""
    levels = np.array(_levels(embeddings.shape[1]), np.float32)[:, None]
    rows = embeddings[:, None]
    bits = rows > rows.mean(axis=2, keepdims=True) + levels * rows.std(axis=2, keepdims=True)
    return _words(bits.reshape(len(bits), -1))


def unpacked(sketches: Sketches, width: int) -> Floats:
    """`(rows, levels, width)`."""
    bits = np.unpackbits(sketches.view(np.uint8), axis=1, count=len(_levels(width)) * width)
    return bits.reshape(len(bits), -1, width).astype(np.float32)


def weigher(weights: Floats) -> Callable[[Sketches], Floats]:
    """A quick sum of each sketch's bits times `(levels, width)` weights, but for scale and offset.

    Each weight is rounded to a sign and two bits, so that a sum is a count of bits. A sketch with
    no bit set is of silence, and gives NaN.
    """
    weights = weights.ravel()
    unit = np.quantile(np.abs(weights), 0.95) / 3 or np.abs(weights).max() or 1
    sizes = np.minimum(np.rint(np.abs(weights) / unit), 3).astype(int)
    masks = _words(np.stack([weights < 0, sizes % 2 == 1, sizes >= 2]))
    flips, ones, twos = np.tile(masks[:, None], (1, _CACHED_ROWS, 1))
    each = np.ones(masks.shape[1], np.float32)

    def weighed(sketches: Sketches) -> Floats:
        sums = np.empty(len(sketches), np.float32)
        for start in range(0, len(sketches), _CACHED_ROWS):
            rows = len(piece := sketches[start : start + _CACHED_ROWS])
            agree = piece ^ flips[:rows]
            counts = np.bitwise_count(agree & ones[:rows])
            counts += np.bitwise_count(agree & twos[:rows]) * 2
            sums[start : start + rows] = counts.astype(np.float32) @ each
        suspects = np.flatnonzero(sketches[:, 0] == 0)
        sums[suspects[~sketches[suspects].any(axis=1)]] = np.nan
        return sums

    return weighed


def _levels(width: int) -> tuple[float, ...]:
    """In deviations from a row's mean. A narrow embedding has room for more."""
    return (0,) if width > 512 else (-0.8, 0, 0.8)


def _words(bits: NDArray[np.bool_]) -> Sketches:
    whole = np.pad(bits, [(0, 0), (0, -bits.shape[1] % _WORD)])
    return np.packbits(whole, axis=1).view(np.uint64)
