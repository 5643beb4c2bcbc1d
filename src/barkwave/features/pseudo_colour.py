"""The pseudo-colour spectrogram feature of Dennis, Tran & Li (2011)."""

import numpy as np

from barkwave.audio.stft import hamming, magnitudes
from barkwave.features.block_moments import BlockMoments
from barkwave.hints import Floats


class PseudoColour(BlockMoments):
    """Block moments of the magnitude spectrogram, scaled to 0…1 and coloured.

    One clip gives a vector, ordered by colour, moment, time block and frequency block.
    """

    def shape(self, samples: int) -> tuple[int, ...]:
        frames, (_, _, size) = self._frame_count(samples), self._sizes()
        return (self._value_count(frames=frames, frequencies=size // 2 + 1),)

    def _transform(self, clips: Floats) -> Floats:
        frame, hop, size = self._sizes()
        images = magnitudes(clips, hamming(frame), hop, size)
        images -= images.min(axis=(1, 2), keepdims=True)
        images /= images.max(axis=(1, 2), keepdims=True).clip(min=np.finfo(np.float32).tiny)
        return self._describe(images)
