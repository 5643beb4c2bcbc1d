"""The wavelet-packet transform, equal to PyWavelets' in `periodization` mode, on batches."""

from collections.abc import Iterable, Iterator

import numpy as np
import pywt
from numba import njit
from numpy.typing import NDArray

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats


def filter_bank(wavelet: str) -> NDArray[np.float64]:
    """Low-pass and high-pass analysis filters, then the same for synthesis: `(4, taps)`."""
    if wavelet not in pywt.wavelist(kind="discrete"):
        raise BarkwaveError(
            f"wavelet: {wavelet!r} is not a discrete wavelet of PyWavelets. "
            "Use one such as haar, db2, db6, sym4 or coif1."
        )
    return np.array(pywt.Wavelet(wavelet).filter_bank)


def packet_length(samples: int, levels: int) -> int:
    """Coefficients in each packet. Each level halves their number, rounding up."""
    return -(-samples // 2**levels)


def check_levels(samples: int, levels: int) -> None:
    """Refuse a tree with more packets than there are samples."""
    if samples < 2**levels:
        raise BarkwaveError(
            f"levels: {levels} needs at least {2**levels} samples, and there are {samples}. "
            "Lower levels, or use longer stretches of audio."
        )


def packets(signals: Floats, wavelet: str, levels: int) -> NDArray[np.float64]:
    """All packets `(signals, 2**levels, coefficients)` of `(signals, samples)`, low to high."""
    bank = filter_bank(wavelet)
    rows = np.ascontiguousarray(signals, dtype=np.float64)
    for _ in range(levels):
        rows = _split(rows, bank).reshape(2 * len(rows), packet_length(rows.shape[1], 1))
    # Downsampling mirrors every high-pass half, so frequency follows the Gray code.
    rank = np.arange(2**levels)
    return rows.reshape(len(signals), len(rank), rows.shape[1])[:, rank ^ (rank >> 1)]


def band_signals(signals: Floats, wavelet: str, paths: Iterable[str]) -> Iterator[Floats]:
    """Rebuild `(signals, samples)` from one packet at a time; paths are PyWavelets', like "aad".

    Analysis runs in float64, so that a quiet band is not lost in a loud one's rounding error.
    """
    bank = filter_bank(wavelet)
    low_pass, high_pass = bank[2:].astype(np.float32)
    nodes = {"": np.ascontiguousarray(signals, dtype=np.float64)}
    for path in paths:
        parents = [path[:depth] for depth in range(len(path))]
        for parent in parents:
            if parent + "a" not in nodes:
                halves = _split(np.ascontiguousarray(nodes[parent]), bank)
                nodes[parent + "a"], nodes[parent + "d"] = halves[:, 0], halves[:, 1]
        band = nodes[path].astype(np.float32, order="C")
        for parent in reversed(parents):
            taps = low_pass if path[len(parent)] == "a" else high_pass
            band = _rebuild(band, taps, nodes[parent].shape[1])
        yield band


@njit(cache=True, fastmath={"contract"})
def _split(rows: NDArray[np.float64], bank: NDArray[np.float64]) -> NDArray[np.float64]:
    """One level of analysis: `(rows, samples)` to low and high halves `(rows, 2, half)`."""
    count, samples = rows.shape
    half, pairs = (samples + 1) // 2, bank.shape[1] // 2
    halves = np.zeros((count, 2, half))
    padded = np.empty(2 * (half + pairs - 1))
    even, odd = np.empty(half + pairs - 1), np.empty(half + pairs - 1)
    for row in range(count):
        signal, period = rows[row], padded[pairs - 1 :]
        for i in range(samples):
            period[i] = signal[i]
        period[2 * half - 1] = signal[samples - 1]  # an odd length repeats its last sample
        for i in range(pairs - 1):
            period[2 * half + i] = period[i]
            padded[pairs - 2 - i] = padded[pairs - 2 - i + 2 * half]
        # With even and odd samples in separate arrays, the compiler can vectorise the filter.
        for i in range(len(even)):
            even[i], odd[i] = padded[2 * i], padded[2 * i + 1]
        for side in range(2):
            out = halves[row, side]
            for pair in range(pairs):
                tap = 2 * (pairs - 1 - pair)
                a, b = bank[side, tap + 1], bank[side, tap]
                evens, odds = even[pair:], odd[pair:]
                for i in range(half):
                    out[i] += a * evens[i] + b * odds[i]
    return halves


@njit(cache=True, fastmath={"contract"})
def _rebuild(rows: Floats, taps: Floats, samples: int) -> Floats:
    """One level of synthesis from one half alone: `(rows, half)` to `(rows, samples)`."""
    count, half = rows.shape
    pairs = len(taps) // 2
    signals = np.empty((count, samples), np.float32)
    padded = np.empty(half + 2 * pairs, np.float32)
    phases = np.empty((2, half), np.float32)
    for row in range(count):
        coefficients, period = rows[row], padded[pairs:]
        for i in range(half):
            period[i] = coefficients[i]
        for i in range(pairs):
            period[half + i] = period[i]
            padded[pairs - 1 - i] = padded[pairs - 1 - i + half]
        for phase in range(2):
            out = phases[phase]
            shift, first_tap = divmod(phase + pairs - 1, 2)
            for i in range(half):
                out[i] = 0
            for pair in range(pairs):
                tap, source = taps[first_tap + 2 * pair], padded[pairs + shift - pair :]
                for i in range(half):
                    out[i] += tap * source[i]
        signal, even, odd = signals[row], phases[0], phases[1]
        for i in range(samples // 2):
            signal[2 * i], signal[2 * i + 1] = even[i], odd[i]
        if samples % 2:
            signal[samples - 1] = even[half - 1]
    return signals
