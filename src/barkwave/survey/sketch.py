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
    """`(rows, values)` to `(rows, words)`: a bit for whether each value is above its row's mean."""
    return _words(embeddings > embeddings.mean(axis=1, keepdims=True))


def unpacked(sketches: Sketches, width: int) -> Floats:
    """`(rows, width)`: the bit of each value."""
    return np.unpackbits(sketches.view(np.uint8), axis=1, count=width).astype(np.float32)


def weigher(weights: Floats) -> Callable[[Sketches], Floats]:
    """A quick stand-in for `unpacked(sketches) @ weights`, but for a factor and an offset.

    Each weight is rounded to a sign and two bits, so that a sum is a count of bits. A sketch with no
    bit set is of silence, and gives NaN.
    """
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


def _words(bits: NDArray[np.bool_]) -> Sketches:
    whole = np.pad(bits, [(0, 0), (0, -bits.shape[1] % _WORD)])
    return np.packbits(whole, axis=1).view(np.uint64)
