"""The base of the enhancers, which scale each cell of a clip's spectrogram and invert it."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from barkwave.audio.framed import FramedTransformer
from barkwave.audio.stft import hamming, istft, stft
from barkwave.hints import Floats


@dataclass(kw_only=True, eq=False, repr=False)
class SpectralEnhancer(FramedTransformer):
    """Maps clips `(clips, samples)` to enhanced clips of the same length, keeping their phase.

    The noise at each frequency is estimated from the `noise_quantile` of its power over time.
    """

    noise_quantile: Annotated[float, Ge(0.01), Le(0.9)] = 0.3

    batch_samples = 1 << 16  # so that a batch's spectrograms stay in the processor's cache

    def _gains(self, power: Floats, padded: Floats) -> Floats:
        """Amplitude gains for `power` `(clips, frames, bins)`, the spectrogram of `padded`."""
        raise NotImplementedError

    def shape(self, samples: int) -> tuple[int, ...]:
        self._frame_count(samples)
        return (samples,)

    def _transform(self, clips: Floats) -> Floats:
        frame, hop, size = self._sizes()
        samples = clips.shape[1]
        # Mirror the ends, so that they lie under as many frames as the middle does.
        margin = frame - hop
        tail = margin + -(samples + margin) % hop
        padded = np.pad(clips, ((0, 0), (margin, tail)), mode="reflect")
        window = hamming(frame)
        spectra = stft(padded, window, hop, size)
        spectra *= self._gains(np.square(np.abs(spectra)), padded)
        return istft(spectra, window, hop, size)[:, margin : margin + samples]
