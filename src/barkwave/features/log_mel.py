"""The log-mel spectrogram."""

from dataclasses import dataclass

import numpy as np

from barkwave.audio.filterbanks import Bands, mel_filters
from barkwave.audio.framed import FramedTransformer
from barkwave.audio.stft import Milliseconds
from barkwave.hints import Floats, NonNegative, Positive

#: The power that stands for silence: −100 dB.
SILENCE = 1e-10


@dataclass(kw_only=True, eq=False, repr=False)
class LogMel(FramedTransformer):
    """Mel-band energies in decibels, as Qiu et al. use for birds.

    One clip gives an image `(bands, frames)`, lowest band first. The bands span `low_hz` to
    `high_hz`. Levels more than `range_db` below the clip's highest are raised to that limit.
    """

    sample_rate: int = 16000
    frame_ms: Milliseconds = 25.0
    hop_ms: Milliseconds = 10.0
    bands: Bands = 40
    low_hz: NonNegative = 0.0
    high_hz: Positive | None = None
    range_db: Positive = 80.0

    def shape(self, samples: int) -> tuple[int, ...]:
        return len(self._filters()), self._frame_count(samples)

    def decibels(self, clips: Floats) -> Floats:
        """Levels `(clips, frames, bands)`, held within `range_db` of each clip's highest."""
        energy = self._powers(clips) @ self._filters().T
        least = energy.max(axis=(1, 2), keepdims=True) * 10 ** (-self.range_db / 10)
        return 10 * np.log10(np.maximum(energy, np.maximum(least, SILENCE)))

    def _filters(self) -> Floats:
        _, _, size = self._sizes()
        return mel_filters(self.sample_rate, size, self.bands, self.low_hz, self.high_hz)

    def _transform(self, clips: Floats) -> Floats:
        return self.decibels(clips).transpose(0, 2, 1)
