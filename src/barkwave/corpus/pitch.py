"""Where in frequency calls lie, from infrasound to ultrasound."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from barkwave.audio.resample import resample
from barkwave.corpus.recording import Event, Sound
from barkwave.hints import Floats

#: The energy at each of `HERTZ`.
Spectrum = NDArray[np.float64]

_STEPS_AN_OCTAVE = 24
HERTZ = 2 ** np.arange(2, 18, 1 / _STEPS_AN_OCTAVE)
_FRAME, _HOP, _FEWEST_SAMPLES = 256, 128, 1024
#: A call has this many times the power of the noise, which Gaussian noise all but never reaches.
_ABOVE_FLOOR = 20
#: Fewer cells of a spectrogram than this may stand out by chance.
_FEWEST_CELLS = 10
#: A tone that never varies may be an insect, but it may also be a hum, so it counts for less.
_STEADY_WEIGHT = 0.01
#: Below this, wind and flow come in gusts. A sound there counts for less where the noise is loud.
_GUSTS_HZ = 500
#: A recording is heard in pieces, until one of them holds a call or there have been too many.
PIECE_SECONDS, _PIECE_SAMPLES, _MOST_PIECES = 30, 1 << 21, 20


class Band(NamedTuple):
    """The frequencies below which 10%, 50% and 90% of the energy of some calls lies."""

    low_hz: float
    median_hz: float
    high_hz: float


def band_of(spectra: Iterable[Spectrum]) -> Band | None:
    """The median over the spectra, so that one windy recording does not move it."""
    sums = [each.cumsum() / each.sum() for each in spectra if each.any()]
    if not sums:
        return None
    places = [np.searchsorted(each, [0.1, 0.5, 0.9]) for each in sums]
    middle = np.quantile(places, 0.5, axis=0, method="higher").astype(int)
    return Band(*(float(f"{hertz:.3g}") for hertz in HERTZ[middle]))


def band_of_clips(clips: Sequence[Floats], rate: int) -> Band | None:
    """The band of what stands out in the clips. If nothing does, it is that of all their sound."""

    def whole(clip: Floats) -> Spectrum:
        steps = _steps(np.fft.rfftfreq(len(clip), 1 / rate)[1:])
        return np.bincount(steps, np.abs(np.fft.rfft(clip)[1:]) ** 2, len(HERTZ)).astype(float)

    return band_of(call_spectrum(clip, rate) for clip in clips) or band_of(map(whole, clips))


def first_calls(sound: Sound, events: Sequence[Event], seconds: float = PIECE_SECONDS) -> Spectrum:
    """The `call_spectrum` of the first piece of a recording that has calls within `events`."""
    rate, start, heard = sound.sample_rate, 0, 0
    spectrum, end_s = np.zeros(len(HERTZ)), max(event.end_s for event in events)
    for piece in pieces(sound, rate, seconds):
        within = np.zeros(len(piece), np.float32)
        for event in events:
            first, last = round(event.start_s * rate) - start, round(event.end_s * rate) - start
            within[max(0, first) : max(0, last + 1)] = 1
        if within.any():
            spectrum, heard = call_spectrum(piece, rate, within), heard + 1
        start += len(piece)
        if spectrum.any() or heard == _MOST_PIECES or start > end_s * rate:
            break
    return spectrum


def call_spectrum(audio: Floats, rate: int, within: Floats | None = None) -> Spectrum:
    """The energy that stands out from the noise. `within` is 1 at the samples that count."""
    within = np.ones_like(audio) if within is None else within
    parts = list(_spectrograms(audio - audio.mean(), rate, within))
    floor, energy, cells = _floor(parts), np.zeros(len(HERTZ)), 0
    for steps, power, usual, counted in parts:
        stands_out = power > _ABOVE_FLOOR * floor[steps]
        weighed = np.maximum(power - usual, _STEADY_WEIGHT * power) * stands_out
        energy += np.bincount(steps, counted @ weighed, len(HERTZ))
        cells += int(stands_out[counted > 0].sum())
    if cells < _FEWEST_CELLS:
        return 0 * energy
    calm = floor[_steps(np.array(min(_GUSTS_HZ, rate / 4)))]
    gusty = (HERTZ < _GUSTS_HZ) & (floor > calm)
    energy[gusty] *= calm / floor[gusty]
    return energy


class _Spectrogram(NamedTuple):
    steps: NDArray[np.intp]  # each bin's place in `HERTZ`
    power: Floats  # per hertz, (frames, bins)
    usual: Floats  # each bin's power between calls: its 30th percentile
    counted: Floats  # the share of each frame that counts


def _floor(parts: list[_Spectrogram]) -> Spectrum:
    """The noise: the usual power, with every peak that is under two octaves wide cut off."""
    from scipy.ndimage import grey_opening, median_filter  # slow to import

    noise = np.zeros(len(HERTZ))
    for part in parts:
        np.maximum.at(noise, part.steps, median_filter(part.usual, 9, mode="nearest"))
    if len(filled := np.flatnonzero(noise)):
        noise = np.interp(np.arange(len(HERTZ)), filled, noise[filled], right=0)
    # For Gaussian noise, this divisor turns the 30th percentile into the mean.
    return grey_opening(noise, 2 * _STEPS_AN_OCTAVE, mode="nearest") / -np.log(0.7)


def _spectrograms(audio: Floats, rate: float, within: Floats) -> Iterator[_Spectrogram]:
    """Two octaves at a time, from the top, as no one frame length suits both a bat and a whale."""
    from scipy.fft import rfft  # slow to import, but faster than NumPy's

    window, top = np.hanning(_FRAME).astype(np.float32) ** 2, _FRAME // 2
    while len(audio) >= _FEWEST_SAMPLES and rate > 8 * HERTZ[0]:
        bins = np.arange(_FRAME // 16 if len(audio) >= 4 * _FEWEST_SAMPLES else 4, top)
        frames = sliding_window_view(audio, _FRAME)[::_HOP]
        power = np.abs(rfft(frames * window)[:, bins]) ** 2 / rate
        usual = np.sort(power.T)[:, round(0.3 * (len(power) - 1))]
        halves = within[: (len(frames) + 1) * _HOP].reshape(-1, _HOP).mean(axis=1)
        counted = (halves[1:] + halves[:-1]) / 2
        yield _Spectrogram(_steps(bins * rate / _FRAME), power, usual, counted)
        whole = len(audio) // 4 * 4
        audio, rate, top = resample(audio[:whole], 4, 1), rate / 4, _FRAME // 4
        within = within[:whole].reshape(-1, 4) @ np.full(4, 0.25, np.float32)


def _steps(hertz: NDArray[np.floating]) -> NDArray[np.intp]:
    """The place of the nearest of `HERTZ`."""
    places = np.round(_STEPS_AN_OCTAVE * np.log2(hertz / HERTZ[0]))
    return places.clip(0, len(HERTZ) - 1).astype(np.intp)


def pieces(sound: Sound, rate: int, seconds: float = PIECE_SECONDS) -> Iterator[Floats]:
    """The sound in pieces that are long enough to hold a call and the noise around it."""
    held: list[Floats] = []
    for block in sound.blocks(rate):
        held.append(block)
        if sum(map(len, held)) >= min(seconds * rate, _PIECE_SAMPLES):
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)
