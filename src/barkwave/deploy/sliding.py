"""The windows that slide over a recording, read a batch at a time from anywhere in it.

Batches lie on a grid that only the model and the overlap decide, and each is decoded, resampled
and scored alone. So no result depends on how batches are shared between workers.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import gcd

import numpy as np

from barkwave.audio.frame import cut
from barkwave.audio.read import Audio, Channel
from barkwave.audio.resample import resampled_length
from barkwave.corpus.windows import Framing
from barkwave.hints import Floats, Ints

BATCH_WINDOWS, BATCH_SAMPLES = 128, 1 << 22
#: A block's scores are in memory together, so it holds no more batches than this.
BLOCK_BATCHES = 64
#: Read before a batch's first window, for the resampler to settle.
LEAD_SECONDS = 0.5
#: What a resampler's rounding leaves in digital silence is below this share of the sound nearby.
RESIDUE = 1e-5


@dataclass(frozen=True)
class Sliding:
    audio: Audio
    framing: Framing  # with the scan's hop

    @property
    def samples(self) -> int:
        """The recording's length at the model's rate."""
        return resampled_length(self.audio.frames, self.audio.sample_rate, self.framing.sample_rate)

    @property
    def count(self) -> int:
        return 1 + -(-max(0, self.samples - self.framing.length) // self.framing.hop)

    def starts(self, windows: Ints) -> Ints:
        """Where these windows begin. The last one ends with the recording."""
        return np.minimum(windows * self.framing.hop, max(0, self.samples - self.framing.length))

    def blocks(self, seconds: float) -> list[range]:
        """All windows, in runs of whole batches that last about `seconds`."""
        batches = round(seconds * self.framing.sample_rate / self.framing.hop / self._batch)
        return _runs(range(self.count), min(max(1, batches), BLOCK_BATCHES) * self._batch)

    def batches(self, block: range) -> list[range]:
        return _runs(block, self._batch)

    def clips(self, batch: range, channel: Channel) -> Floats:
        """`(windows, length)` at the model's rate."""
        rate, length = self.framing.sample_rate, self.framing.length
        starts = self.starts(np.array(batch))
        # Begin where the two rates share a sample, so that the resampled grid is the whole file's.
        ticks = gcd(rate, self.audio.sample_rate)
        tick = max(0, int((starts[0] / rate - LEAD_SECONDS) * ticks))
        starts = starts - tick * rate // ticks
        first = tick * self.audio.sample_rate // ticks
        blocks = self.audio.blocks(rate, channel, first)
        clips = cut(_until(blocks, starts[-1] + length), starts, length)
        if self.framing.loop and self.samples < length:
            return clips[:, np.arange(length) % max(1, self.samples)]
        return clips

    @property
    def _batch(self) -> int:
        return min(BATCH_WINDOWS, max(1, BATCH_SAMPLES // self.framing.length))


def channels_of(audio: Audio, asked: int | str) -> tuple[Channel, ...]:
    """The channels to scan, counted from 0. `asked` is `each`, `mix`, or a number from 1."""
    if isinstance(asked, int):
        return (asked - 1,) if asked <= audio.channels else ()
    return ("mix",) if asked == "mix" and audio.channels > 1 else tuple(range(audio.channels))


def sounding(clips: Floats, recorded: int) -> Ints:
    """The clips that are not digital silence, judged by their first `recorded` samples.

    A clip's ends do not count, as a resampler rings there beside a sound or an offset.
    """
    length = max(1, min(recorded, clips.shape[1]))
    inner = clips[:, length // 32 : length - length // 32]
    high, low = inner.max(axis=1), inner.min(axis=1)
    return np.flatnonzero(high - low > RESIDUE * np.maximum(high, -low).max(initial=0))


def _runs(whole: range, size: int) -> list[range]:
    return [whole[start : start + size] for start in range(0, len(whole), size)]


def _until(blocks: Iterable[Floats], samples: int) -> Iterator[Floats]:
    for block in blocks:
        yield block
        if (samples := samples - len(block)) <= 0:
            return
