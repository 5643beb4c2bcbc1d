"""Filter banks of shape `(bands, bins)`. Apply one to power spectra as `powers @ filters.T`."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

Bands = Annotated[int, Ge(1), Le(512)]

# Glasberg & Moore (1990): the ear's bandwidth at f is (f + ERB_KNEE_HZ) / EAR_Q.
EAR_Q = 9.26449
ERB_KNEE_HZ = 24.7 * EAR_Q


def mel_filters(
    sample_rate: int, size: int, bands: int, low_hz: float = 0.0, high_hz: float | None = None
) -> Floats:
    """Triangles of height 1, evenly spaced on the HTK mel scale, for an FFT of `size` points."""
    edges = _spaced(sample_rate, low_hz, high_hz, bands + 2, knee_hz=700.0)[:, None]
    hertz = np.fft.rfftfreq(size, 1 / sample_rate)
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    filters = np.minimum(rising, falling).clip(min=0).astype(np.float32)
    if not filters.any(axis=1).all():
        raise BarkwaveError(
            f"At {sample_rate} Hz, some of {bands} mel bands fall between the bins of a frame of "
            f"{size} samples. Lower bands, or raise frame_ms."
        )
    return filters


def gammatone_filters(
    sample_rate: int, size: int, bands: int, low_hz: float = 0.0, high_hz: float | None = None
) -> Floats:
    """Power responses of fourth-order gammatones, evenly spaced in ERB. Each sums to 1.

    The lowest is centred on `low_hz`, the highest one step below `high_hz` (Slaney, 1993).
    """
    centres = _spaced(sample_rate, low_hz, high_hz, bands + 1, ERB_KNEE_HZ)[:-1, None]
    widths = 1.019 * (centres + ERB_KNEE_HZ) / EAR_Q
    response = (1 + ((np.fft.rfftfreq(size, 1 / sample_rate) - centres) / widths) ** 2) ** -4.0
    return (response / response.sum(axis=1, keepdims=True)).astype(np.float32)


def _spaced(
    sample_rate: int, low_hz: float, high_hz: float | None, count: int, knee_hz: float
) -> NDArray[np.float64]:
    """Frequencies evenly spaced in log(f + knee), which is the form of the mel and ERB scales."""
    nyquist = sample_rate / 2
    high_hz = nyquist if high_hz is None else high_hz
    if not 0 <= low_hz < high_hz <= nyquist:
        raise BarkwaveError(
            f"Filters cannot span {low_hz:g} to {high_hz:g} Hz at a sample rate of {sample_rate}. "
            f"Set low_hz below high_hz, and both within 0 to {nyquist:g}."
        )
    return np.geomspace(low_hz + knee_hz, high_hz + knee_hz, count) - knee_hz
