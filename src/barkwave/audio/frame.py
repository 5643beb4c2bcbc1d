"""Choosing windows in a stream of sound, and cutting them out."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats, Ints

#: A window this far below a recording's loudest is padding or a gate's silence, not a call.
SILENCE_DB = -60
#: This far below it, a window holds less than 16-bit audio can record.
DIGITAL_SILENCE_DB = -100


def cell_energies(
    blocks: Iterable[Floats], cell: int, sample_rate: int, rumble_hz: float
) -> tuple[NDArray[np.float64], int]:
    """The energy above the rumble in each run of `cell` samples, and the length of the sound."""
    from scipy.signal import sosfilt  # It is slow to import.

    sections, at_rest = _high_pass(sample_rate, rumble_hz)
    energies, rest, samples, state = [], np.empty(0), 0, None
    for block in filter(len, blocks):
        if state is None:
            state = at_rest * block[0]  # Otherwise a DC offset would look like a loud onset.
        filtered, state = sosfilt(sections, block, zi=state)
        squares = np.concatenate([rest, filtered**2])
        whole = len(squares) // cell * cell
        energies.append(squares[:whole].reshape(-1, cell).sum(axis=1))
        rest, samples = squares[whole:], samples + len(block)
    return np.concatenate([*energies, [rest.sum()]]), samples


@cache
def _high_pass(sample_rate: int, hz: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    from scipy.signal import butter, sosfilt_zi

    sections = butter(4, hz, "highpass", fs=sample_rate, output="sos")
    return sections, sosfilt_zi(sections)


def window_energies(
    energies: NDArray[np.float64], cell: int, starts: Ints, length: int
) -> NDArray[np.float64]:
    """Each window's energy, to the nearest cell."""
    total = np.concatenate([[0], np.cumsum(energies)])
    ends = np.minimum(np.round((starts + length) / cell).astype(int), len(energies))
    return total[ends] - total[np.round(starts / cell).astype(int)]


def audible(energies: NDArray[np.float64], floor_db: float = SILENCE_DB) -> NDArray[np.bool_]:
    return energies > energies.max(initial=0) * 10 ** (floor_db / 10)


def loudest(starts: Ints, energies: NDArray[np.float64], count: int, apart: int) -> Ints:
    """Up to `count` of the ascending `starts`, loudest first, no two closer than `apart`."""
    free = np.ones(len(starts), dtype=bool)
    chosen: list[int] = []
    for index in np.argsort(-energies, kind="stable"):
        if len(chosen) == count:
            break
        if free[index]:
            start = starts[index]
            chosen.append(start)
            free[slice(*np.searchsorted(starts, [start - apart + 1, start + apart]))] = False
    return np.array(chosen, dtype=np.int64)


def cut(blocks: Iterable[Floats], starts: Ints, length: int) -> Floats:
    """The windows at the ascending `starts`; what lies past the end of the sound is zero."""
    clips = np.zeros((len(starts), length), dtype=np.float32)
    begin = 0
    for block in blocks:
        end = begin + len(block)
        for index in range(*np.searchsorted(starts, [begin - length + 1, end])):
            start = starts[index]
            low, high = max(start, begin), min(start + length, end)
            clips[index, low - start : high - start] = block[low - begin : high - begin]
        begin = end
    return clips
