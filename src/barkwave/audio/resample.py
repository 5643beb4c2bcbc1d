"""Change of sample rate, for a batch of clips or a stream of any length."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from barkwave.hints import Floats

_MOST_OUTPUT = 1 << 20  # samples a block, however steep the rise in rate


def resample(signals: Floats, from_rate: int, to_rate: int) -> Floats:
    """(..., samples) → (..., samples × to_rate / from_rate, to the nearest), each row alone."""
    signals = np.asarray(signals, np.float32)
    if from_rate == to_rate:
        return signals
    length = resampled_length(signals.shape[-1], from_rate, to_rate)
    out = np.zeros((*signals.shape[:-1], length), np.float32)
    for row in np.ndindex(signals.shape[:-1]):
        one = soxr.resample(signals[row], from_rate, to_rate)[:length]
        out[row][: len(one)] = one  # at an exact half, soxr may round either way
    return out


def resampled_length(samples: int, from_rate: int, to_rate: int) -> int:
    """How many samples `resample` makes of so many."""
    return (2 * samples * to_rate + from_rate) // (2 * from_rate)


def resample_blocks(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterator[Floats]:
    """Resample consecutive (samples,) blocks. The result is the same wherever they were cut."""
    if from_rate == to_rate:
        yield from blocks
        return
    step = max(1, _MOST_OUTPUT * from_rate // to_rate)
    stream = soxr.ResampleStream(from_rate, to_rate, 1)
    for block in blocks:
        for start in range(0, len(block), step):
            part = np.ascontiguousarray(block[start : start + step], np.float32)
            if len(out := stream.resample_chunk(part)):
                yield out
    if len(out := stream.resample_chunk(np.empty(0, np.float32), last=True)):
        yield out
