"""Spectrogram projection: each frame's coordinates along the clip's own main spectral shapes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from barkwave.audio.stft import frame_count, hamming, magnitudes
from barkwave.errors import BarkwaveError
from barkwave.features.eigenvectors import leading_eigenvectors
from barkwave.hints import Count, Floats, Positive
from barkwave.transformer import ClipTransformer

#: A spectrogram or frame whose norm is this far below the clip's peak holds only rounding error.
SILENCE = 1e-10


@dataclass(kw_only=True, eq=False, repr=False)
class SpectrogramProjection(ClipTransformer):
    """XU, for a normalised magnitude spectrogram X and the leading eigenvectors U of XᵀX.

    Huang & Li (2018). One clip gives `(frames, components)`. `norm` divides the whole spectrogram
    by its norm (`clip`), or each frame by its own (`frame`).
    """

    sample_rate: int = 8000
    components: Count = 5
    norm: Literal["clip", "frame"] = "clip"
    frame_ms: Positive = 32.0
    hop_ms: Positive = 16.0

    def shape(self, samples: int) -> tuple[int, ...]:
        frame, hop = self._framing()
        if self.norm not in ("clip", "frame"):
            raise BarkwaveError(f"norm: {self.norm!r} is unknown. Use clip or frame.")
        if not 2 <= frame <= samples:
            raise BarkwaveError(
                f"frame_ms: {self.frame_ms} is {frame} samples at {self.sample_rate} Hz. "
                f"Choose a frame between 2 samples and the clip's {samples}."
            )
        if hop < 1:
            raise BarkwaveError(f"hop_ms: {self.hop_ms} is less than one sample. Raise it.")
        if not 1 <= self.components <= frame // 2 + 1:
            raise BarkwaveError(
                f"components: {self.components} must be from 1 to a frame's {frame // 2 + 1} "
                "frequency bins. Change it, or raise frame_ms."
            )
        return frame_count(samples, frame, hop), self.components

    def _transform(self, clips: Floats) -> Floats:
        return self._project(near_unit_peak(clips))

    def _framing(self) -> tuple[int, int]:
        """Frame and hop, in samples."""
        per_ms = self.sample_rate / 1000
        return round(self.frame_ms * per_ms), round(self.hop_ms * per_ms)

    def _spectrograms(self, signals: Floats) -> tuple[Floats, Floats]:
        """Each signal's X, split into a matrix of norm 1 (or 0) and X's norm `(signals, 1, 1)`."""
        frame, hop = self._framing()
        spectra = magnitudes(signals, hamming(frame), hop)
        energy = np.einsum("sfb,sfb->sf", spectra, spectra)[..., None]
        if self.norm == "clip":
            energy = energy.sum(axis=1, keepdims=True)
        heard = energy > SILENCE**2
        squared_norm = heard.sum(axis=1, keepdims=True, dtype=np.float32)
        spectra *= heard / np.sqrt(np.where(heard, energy * squared_norm, 1))
        return spectra, np.sqrt(squared_norm)

    def _project(self, signals: Floats) -> Floats:
        """Map `(signals, samples)` to `(signals, frames, components)`."""
        spectra, norms = self._spectrograms(signals)
        vectors = leading_eigenvectors(spectra, self.components).transpose(0, 2, 1)
        return spectra @ vectors * np.copysign(norms, vectors.sum(axis=1, keepdims=True))


def near_unit_peak(clips: Floats) -> Floats:
    """Scale each clip so that its squares fit in float32. A power of two adds no rounding error."""
    _, exponents = np.frexp(np.abs(clips).max(axis=1, keepdims=True))
    return (clips * 0.5**exponents).astype(np.float32)
