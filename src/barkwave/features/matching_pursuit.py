"""The matching-pursuit scale–frequency map of Wang et al. (2014)."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from barkwave.audio.framed import FramedTransformer
from barkwave.audio.stft import Milliseconds
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

MOST_ATOMS = 6000
MOST_DICTIONARY_VALUES = 1 << 25
FRAMES_AT_ONCE = 128


@dataclass(kw_only=True, eq=False, repr=False)
class MatchingPursuit(FramedTransformer):
    """Explains each frame with Gabor atoms, and sums their magnitudes by scale and frequency.

    One clip gives `scales` × `frequencies` shares that sum to 1, shortest scale first.

    - `scales`: the number of atom lengths. The longest is the frame, and each is twice the last.
    - `shift_ms`: the time between the centres of atoms within a frame.
    - `frequencies`, `frequency_power`: the i-th of n is Nyquist × (i / n) ** `frequency_power`.
    - `atoms`: how many atoms are chosen in each frame.
    """

    scales: Annotated[int, Ge(1), Le(16)] = 8
    shift_ms: Milliseconds = 8.0
    frequencies: Annotated[int, Ge(1), Le(1000)] = 35
    frequency_power: Annotated[float, Ge(0.1), Le(10)] = 2.6
    atoms: Annotated[int, Ge(1), Le(1000)] = 16

    def shape(self, samples: int) -> tuple[int, ...]:
        frame, _, shift = self._lengths()
        self._frame_count(samples)
        size = self.scales * self.frequencies * len(range(0, frame, shift))
        if size > MOST_ATOMS or size * frame > MOST_DICTIONARY_VALUES:
            raise BarkwaveError(
                f"A dictionary of {size:,} atoms of {frame:,} samples is over the limit of "
                f"{MOST_ATOMS:,} atoms or {MOST_DICTIONARY_VALUES:,} values. Lower scales, "
                "frequencies or frame_ms, or raise shift_ms."
            )
        return (self.scales * self.frequencies,)

    def _lengths(self) -> tuple[int, int, int]:
        """The frame, the hop and the shift in samples."""
        frame, hop, _ = self._sizes()
        return frame, hop, max(1, round(self.shift_ms * self.sample_rate / 1000))

    def _transform(self, clips: Floats) -> Floats:
        frame, hop, shift = self._lengths()
        dictionary, gram = _gabor(frame, self.scales, shift, self.frequencies, self.frequency_power)
        totals = np.zeros((len(clips), len(gram)))
        # Rounding decides between near-equal atoms. Going clip by clip keeps it repeatable.
        for clip, total in zip(clips, totals, strict=True):
            frames = sliding_window_view(clip, frame)[::hop]
            for start in range(0, len(frames), FRAMES_AT_ONCE):
                some = np.ascontiguousarray(frames[start : start + FRAMES_AT_ONCE])
                _pursue(some @ dictionary, gram, self.atoms, total)
        maps = totals.reshape(len(clips), self.scales * self.frequencies, -1).sum(axis=2)
        return (maps / maps.sum(axis=1, keepdims=True).clip(min=1e-300)).astype(np.float32)


@lru_cache(maxsize=2)
def _gabor(
    frame: int, scales: int, shift: int, frequencies: int, power: float
) -> tuple[Floats, Floats]:
    """Unit atoms `(frame, atoms)`, ordered scale, frequency, shift; and their Gram matrix."""
    time = np.arange(frame) - np.arange(0, frame, shift)[:, None]
    widths = frame / 2.0 ** np.arange(scales)[::-1]
    cycles = 0.5 * (np.arange(1, frequencies + 1) / frequencies) ** power
    envelopes = np.exp(-np.pi * (time / widths[:, None, None, None]) ** 2)
    atoms = (envelopes * np.cos(2 * np.pi * cycles[:, None, None] * time)).reshape(-1, frame)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    single = _without_tails(atoms)
    return np.ascontiguousarray(single.T), _without_tails(single @ single.T)


def _without_tails(values: NDArray[np.floating]) -> Floats:
    """A Gaussian's far tails would become subnormal numbers, which are very slow."""
    return np.where(np.abs(values) < 1e-12, 0, values).astype(np.float32)


@njit(cache=True)
def _pursue(correlations: Floats, gram: Floats, steps: int, totals: NDArray[np.float64]) -> None:
    """Add each chosen atom's magnitude to `totals`. Uses up `correlations` `(frames, atoms)`."""
    size = len(gram)
    for frame in range(len(correlations)):
        row = correlations[frame]
        bits = row.view(np.int32)
        for _ in range(steps):
            # Unsigned floats sort as their bits do, and a maximum of integers is vectorised.
            largest = np.int32(0)
            for atom in range(size):
                largest = max(largest, np.int32(bits[atom] & 0x7FFFFFFF))
            best = np.int32(size)
            for atom in range(size):
                found = np.int32(bits[atom] & 0x7FFFFFFF) == largest
                best = min(best, np.int32(atom if found else size))
            weight, overlaps = row[best], gram[best]
            totals[best] += abs(weight)
            for atom in range(size):
                row[atom] -= weight * overlaps[atom]
