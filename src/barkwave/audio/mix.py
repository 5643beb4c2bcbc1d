"""Adding noise at a known signal-to-noise ratio."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.offset import without_offset
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

Powers = NDArray[np.float64]

#: A call's band holds its energy between these two quantiles of frequency.
CALL_QUANTILES = (0.05, 0.95)
DRAWS = 100


def segment(noise: Floats, offset: int, length: int) -> Floats:
    """`length` samples from `offset`; only a noise shorter than that is looped."""
    piece = noise[offset : offset + length]
    return np.asarray(piece) if len(piece) == length else np.resize(np.roll(noise, -offset), length)


def draw(noises: Sequence[Floats], seeds: Sequence[int], length: int) -> NDArray[np.int64]:
    """For each seed a noise and an offset in it `(seeds, 2)`. Silent stretches are passed over."""
    lengths = np.array([len(noise) for noise in noises])
    ends = np.cumsum(lengths)
    places = np.empty((len(seeds), 2), dtype=np.int64)
    for place, seed in zip(places, seeds, strict=True):
        random = np.random.default_rng(seed)
        for _ in range(DRAWS):
            file = int(np.searchsorted(ends, random.integers(ends[-1]), side="right"))
            spare = lengths[file] - length
            place[:] = file, random.integers(spare + 1 if spare >= 0 else lengths[file])
            if sounds(segment(noises[file], place[1], length)):
                break
        else:
            raise BarkwaveError(
                f"Some noise is nearly all digital silence: none of {DRAWS} stretches of a clip's "
                "length was half sound. Trim the silence from the noise files."
            )
    return places


def sounds(piece: Floats) -> bool:
    """Not mostly zeros, nor a dropout that holds one value."""
    varies = np.ptp(piece) > 1e-4 * abs(piece[0])
    return bool(varies and np.count_nonzero(piece) > len(piece) // 2)


def segments(noises: Sequence[Floats], places: NDArray[np.int64], length: int) -> Floats:
    """The noise at each of `draw`'s places."""
    cut = np.empty((len(places), length), dtype=np.float32)
    for row, (file, offset) in zip(cut, places, strict=True):
        row[:] = segment(noises[file], offset, length)
    return without_offset(cut)


def mean_power(signals: Floats) -> Powers:
    return np.einsum("ij,ij->i", signals, signals, dtype=np.float64) / signals.shape[1]


def cumulative_spectra(signals: Floats) -> Powers:
    """The mean power that lies below each bin of each signal's spectrum, `(signals, bins + 1)`."""
    from scipy.fft import rfft  # slow to import

    spectra = rfft(signals)
    below = np.zeros((len(signals), spectra.shape[1] + 1))
    np.cumsum(spectra.real**2 + spectra.imag**2, axis=1, dtype=np.float64, out=below[:, 1:])
    return below * (2 / signals.shape[1] ** 2)


def call_bins(below: Powers, first_bin: int) -> NDArray[np.int64]:
    """Each call's band `(calls, 2)` as a half-open range of bins, judged from `first_bin` up."""
    floor, total = below[:, [first_bin]], below[:, [-1]]
    low, high = ((below < floor + q * (total - floor)).sum(axis=1) for q in CALL_QUANTILES)
    return np.stack([np.maximum(low - 1, first_bin), np.maximum(high, first_bin + 1)], axis=1)


def band_power(below: Powers, bins: NDArray[np.int64]) -> Powers:
    """Mean power within `bins`; an empty band counts as 100 dB below the whole."""
    low, high = np.take_along_axis(below, np.broadcast_to(bins, (len(below), 2)), axis=1).T
    return np.maximum(high - low, 1e-10 * below[:, -1])


def gains(clip_power: Powers, noise_power: Powers, snr_db: float | Powers) -> Floats:
    """What each noise is multiplied by to lie `snr_db` below its clip."""
    return np.sqrt(clip_power / noise_power / 10 ** (snr_db / 10)).astype(np.float32)
