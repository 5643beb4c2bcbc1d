"""Wavelet-packet band energy, for fish sounds."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike, NDArray

from barkwave.audio.packets import check_levels, filter_bank, packets
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Positive
from barkwave.transformer import ClipTransformer

#: Under `log-relative`, a smaller share of a clip's energy is raised to this.
FLOOR = 1e-12


@dataclass(kw_only=True, eq=False, repr=False)
class BandEnergy(ClipTransformer):
    """The energy of each packet, low to high, as a mean over the clip's whole frames.

    One clip gives `2**levels` values (Chen et al.). Frames last `frame_seconds`, or the whole clip
    if it is shorter. The `scale` `log-relative` is the log₁₀ of each band's share of the total.
    """

    sample_rate: int = 4000
    wavelet: str = "db6"
    levels: Annotated[int, Ge(1), Le(16)] = 7
    frame_seconds: Positive = 1.0
    scale: Literal["raw", "log-relative"] = "raw"

    def shape(self, samples: int) -> tuple[int, ...]:
        filter_bank(self.wavelet)
        check_levels(self._frame(samples), self.levels)
        if self.scale not in ("raw", "log-relative"):
            raise BarkwaveError(f"scale: {self.scale!r} is unknown. Use raw or log-relative.")
        return (2**self.levels,)

    def energy_map(self, clips: ArrayLike) -> NDArray[np.float64]:
        """Raw energies `(clips, bands, frames)` of clips `(clips, samples)`."""
        signals = np.asarray(clips, dtype=np.float32)
        count, samples = signals.shape
        (bands,), frame = self.shape(samples), self._frame(samples)
        frames = signals[:, : samples - samples % frame].reshape(-1, frame)
        energies = np.empty((len(frames), bands))
        step = max(1, self.batch_samples // frame)
        for start in range(0, len(frames), step):
            coefficients = packets(frames[start : start + step], self.wavelet, self.levels)
            energies[start : start + step] = np.einsum("fbc,fbc->fb", coefficients, coefficients)
        return energies.reshape(count, samples // frame, bands).transpose(0, 2, 1)

    def _frame(self, samples: int) -> int:
        return min(samples, round(self.frame_seconds * self.sample_rate))

    def _transform(self, clips: Floats) -> Floats:
        energies = self.energy_map(clips).mean(axis=2)
        if self.scale == "log-relative":
            total = energies.sum(axis=1, keepdims=True)
            energies = np.log10(np.maximum(energies / np.where(total > 0, total, 1), FLOOR))
        return energies.astype(np.float32)
