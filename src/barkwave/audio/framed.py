"""The base of the enhancers and features that work on a clip's short, overlapping frames."""

from dataclasses import dataclass

from barkwave.audio.stft import Milliseconds, frame_count, frame_sizes, hamming, powers
from barkwave.hints import Floats
from barkwave.transformer import ClipTransformer


@dataclass(kw_only=True, eq=False, repr=False)
class FramedTransformer(ClipTransformer):
    """A frame lasts `frame_ms`, and a new one starts every `hop_ms`."""

    sample_rate: int = 8000
    frame_ms: Milliseconds = 32.0
    hop_ms: Milliseconds = 16.0

    def _sizes(self) -> tuple[int, int, int]:
        """The number of samples in a frame, in a hop and in an FFT."""
        return frame_sizes(self.sample_rate, self.frame_ms, self.hop_ms)

    def _frame_count(self, samples: int) -> int:
        """Raises `BarkwaveError` if not even one frame fits."""
        frame, hop, _ = self._sizes()
        return frame_count(samples, frame, hop)

    def _powers(self, clips: Floats) -> Floats:
        """The power spectra of Hamming-windowed frames, `(clips, frames, bins)`."""
        frame, hop, size = self._sizes()
        return powers(clips, hamming(frame), hop, size)
