"""Mel power, left uncompressed so that a classifier can add sounds together."""

import math
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Gt, Le
from scipy.fft import next_fast_len

from barkwave.audio.filterbanks import mel_filters
from barkwave.audio.stft import frame_count, hann, powers
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, NonNegative, Positive
from barkwave.transformer import ClipTransformer

Milliseconds = Annotated[float, Gt(0), Le(2000)]


@dataclass(kw_only=True, eq=False, repr=False)
class MelPower(ClipTransformer):
    """Clips `(clips, samples)` to power `(clips, bands, frames)`, from Hann frames.

    A setting left as None follows the sample rate. Bands then span 1/320 to 0.45 of it. The frame
    is 20 ms at 32 kHz, and doubles when the rate falls fourfold: low voices need the resolution.
    The hop is half a frame, and at most 10 ms.
    """

    batch_samples = 1 << 16

    sample_rate: int = 32000
    bands: Annotated[int, Ge(8), Le(256)] = 64
    low_hz: NonNegative | None = None
    high_hz: Positive | None = None
    frame_ms: Milliseconds | None = None
    hop_ms: Milliseconds | None = None

    def shape(self, samples: int) -> tuple[int, ...]:
        frame, hop = self._framing()
        if samples < frame:
            raise BarkwaveError(
                f"A clip of {samples} samples is shorter than a mel-power frame of {frame}. "
                "Lower `frame_ms`, or use longer clips."
            )
        return len(self._filters(frame)), frame_count(samples, frame, hop)

    def _transform(self, clips: Floats) -> Floats:
        frame, hop = self._framing()
        return self._filters(frame) @ powers(clips, hann(frame), hop).mT

    def _framing(self) -> tuple[int, int]:
        """Frame and hop in samples."""
        per_ms = self.sample_rate / 1000
        if self.frame_ms is None:
            frame = next_fast_len(round(20 * math.sqrt(32 * per_ms)), real=True)
        else:
            frame = max(2, round(self.frame_ms * per_ms))
        hop = min(frame / 2, 10 * per_ms) if self.hop_ms is None else self.hop_ms * per_ms
        return frame, max(1, round(hop))

    def _filters(self, frame: int) -> Floats:
        low_hz = self.sample_rate / 320 if self.low_hz is None else self.low_hz
        high_hz = self.high_hz or 0.45 * self.sample_rate
        return mel_filters(self.sample_rate, frame, self.bands, low_hz, high_hz)
