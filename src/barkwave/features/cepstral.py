"""What MFCC and PNCC share: a cosine transform over bands, pooled over time."""

import numpy as np
from scipy.fft import dct

from barkwave.audio.framed import FramedTransformer
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats


class CepstralFeature(FramedTransformer):
    """Maps `(clips, samples)` to the coefficients' means over time, and then their deviations."""

    bands: int
    coefficients: int

    def _levels(self, clips: Floats) -> Floats:
        """Compressed band energies `(clips, frames, bands)`."""
        raise NotImplementedError

    def shape(self, samples: int) -> tuple[int, ...]:
        if self.coefficients > self.bands:
            raise BarkwaveError(
                f"{self.bands} bands cannot give {self.coefficients} coefficients. "
                "Lower coefficients, or raise bands."
            )
        return (2 * self.coefficients,)

    def cepstra(self, clips: Floats) -> Floats:
        """Each frame's coefficients `(clips, frames, coefficients)`, from the zeroth up."""
        self.shape(clips.shape[1])
        levels = self._levels(np.asarray(clips, dtype=np.float32))
        return dct(levels, norm="ortho")[..., : self.coefficients]

    def _transform(self, clips: Floats) -> Floats:
        tracks = self.cepstra(clips).transpose(0, 2, 1).copy()
        return np.hstack([tracks.mean(axis=2), tracks.std(axis=2)])
