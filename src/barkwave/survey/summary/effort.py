"""When a recorder was really listening."""

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.compressed import SILENCED
from barkwave.deploy.hours import Span
from barkwave.deploy.sliding import Sliding


def listening(sliding: Sliding, silent: NDArray[np.bool_]) -> list[Span]:
    """All of a recording but its damage, and the stretches that lie only in `silent` windows."""
    audio = sliding.audio
    spans = [(0.0, audio.seconds)]
    # A recorder on a trigger keeps no sound while it is quiet, but it listens.
    if not audio.triggered and silent.any():
        spans = _covered(sliding, np.flatnonzero(~silent))
    damaged = [(start, end) for start, end, why in audio.doubts if why.startswith(SILENCED)]
    return _without(spans, sorted(damaged)) if damaged else spans


def _covered(sliding: Sliding, windows: NDArray[np.int64]) -> list[Span]:
    rate, starts = sliding.framing.sample_rate, sliding.starts(windows)
    ends = starts + sliding.framing.length
    opens = np.ones(len(starts), bool)
    opens[1:] = starts[1:] > ends[:-1]
    ends_s = np.minimum(ends[np.roll(opens, -1)] / rate, sliding.audio.seconds)
    return list(zip((starts[opens] / rate).tolist(), ends_s.tolist(), strict=True))


def _without(spans: list[Span], holes: list[Span]) -> list[Span]:
    """Both are in order of time."""
    left, holes = [], holes[::-1]
    for start, end in spans:
        while holes and holes[-1][0] < end:
            left.append((start, holes[-1][0]))
            start = max(start, holes[-1][1])
            if start > end:
                break  # the hole may reach into the next span
            holes.pop()
        left.append((start, end))
    return [(start, end) for start, end in left if start < end]
