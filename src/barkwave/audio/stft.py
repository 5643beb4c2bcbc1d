"""The short-time Fourier transform and its inverse, in float32."""

from typing import Annotated

import numpy as np
from annotated_types import Gt, Le
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

Complexes = NDArray[np.complex64]
Milliseconds = Annotated[float, Gt(0), Le(10_000)]


def frame_count(samples: int, frame: int, hop: int) -> int:
    """How many whole frames fit."""
    if samples < frame:
        raise BarkwaveError(f"A clip of {samples} samples is shorter than one frame of {frame}.")
    return 1 + (samples - frame) // hop


def frame_sizes(sample_rate: int, frame_ms: float, hop_ms: float) -> tuple[int, int, int]:
    """The number of samples in a frame, in a hop, and in the power-of-two FFT that fits a frame."""
    frame, hop = round(frame_ms * sample_rate / 1000), round(hop_ms * sample_rate / 1000)
    if frame < 8 or not 1 <= hop <= frame <= 32 * hop:
        raise BarkwaveError(
            f"frame_ms {frame_ms:g} and hop_ms {hop_ms:g} are {frame} and {hop} samples at "
            f"{sample_rate} Hz. Give a frame 8 samples or more, and a hop 1/32 to all of a frame."
        )
    return frame, hop, 1 << (frame - 1).bit_length()


def hamming(frame: int) -> Floats:
    """The periodic Hamming window."""
    return np.hamming(frame + 1)[:-1].astype(np.float32)


def hann(frame: int) -> Floats:
    """The periodic Hann window."""
    return np.hanning(frame + 1)[:-1].astype(np.float32)


def stft(signals: Floats, window: Floats, hop: int, size: int | None = None) -> Complexes:
    """Spectra `(..., frames, size // 2 + 1)` of signals `(..., samples)`, whole frames only.

    Each windowed frame is followed by zeros up to `size`, which defaults to the window's length.
    """
    signals, window = np.asarray(signals, np.float32), np.asarray(window, np.float32)
    size = size or len(window)
    if size < len(window) or hop < 1:
        raise BarkwaveError(f"Cannot take FFTs of {size} on frames of {len(window)}, {hop} apart.")
    count = frame_count(signals.shape[-1], len(window), hop)
    # Windowing straight into the padded array saves scipy a copy.
    frames = np.empty((*signals.shape[:-1], count, size), np.float32)
    frames[..., len(window) :] = 0
    pieces = sliding_window_view(signals, len(window), -1)[..., ::hop, :]
    np.multiply(pieces, window, out=frames[..., : len(window)])
    return rfft(frames)


def magnitudes(signals: Floats, window: Floats, hop: int, size: int | None = None) -> Floats:
    return np.abs(stft(signals, window, hop, size))


def powers(signals: Floats, window: Floats, hop: int, size: int | None = None) -> Floats:
    values = magnitudes(signals, window, hop, size)
    return np.square(values, out=values)


def istft(spectra: Complexes, window: Floats, hop: int, size: int | None = None) -> Floats:
    """The signals `(..., samples)` whose `stft` is nearest to `spectra` (Griffin & Lim, 1984)."""
    frames = irfft(spectra, size or len(window))[..., : len(window)]
    frames *= window
    cover = _overlap_add(np.broadcast_to(window**2, frames.shape[-2:]), hop)
    return _overlap_add(frames, hop) / (cover + 1e-20)


def _overlap_add(frames: Floats, hop: int) -> Floats:
    """Sum frames `(..., count, length)` that start `hop` samples apart."""
    *batch, count, length = frames.shape
    parts = np.split(frames, range(hop, length, hop), axis=-1)
    hops = np.zeros((*batch, count + len(parts) - 1, hop), np.float32)
    for delay, part in enumerate(parts):
        hops[..., delay : delay + count, : part.shape[-1]] += part
    return hops.reshape(*batch, hops.shape[-2] * hop)[..., : (count - 1) * hop + length]
