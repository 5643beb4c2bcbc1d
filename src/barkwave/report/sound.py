"""One clip as a file to hear, or as a picture to see."""

import io
import math
import wave

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from barkwave.audio.resample import resample
from barkwave.hints import Floats

#: Every browser plays rates in this range. Faster audio is played slowly, as bat detectors do.
PLAYABLE = (8_000, 96_000)
SLOWING = 10
#: Rates this low are for rumbles that loudspeakers cannot play, so the audio is played faster.
INFRASOUND_RATE = 1000
#: A call whose middle frequency is below each of these is slowed by so much.
SLOWINGS = {15: 1 / 16, 40: 1 / 8, 90: 1 / 4, 13_000: 1, 22_000: 4, 100_000: SLOWING, math.inf: 20}
#: Sound is scaled until its peak or its mean level reaches these, so that hiss is not deafening.
PEAK, LEVEL = 30_000, 3_000
#: Colours span these percentiles of the levels, so that a thump does not darken the call.
DARKEST, BRIGHTEST = 40, 99.9
LEAST_RANGE_DB, MOST_RANGE_DB = 35, 60
#: From black through purple and orange to cream, growing steadily lighter.
COLOURS = ((0, 0, 4), (80, 18, 123), (183, 55, 121), (252, 137, 97), (252, 253, 191))
SHADES = 24  # few colours make a small file


def clip_wav(clips: Floats, row: int, sample_rate: int) -> bytes:
    """The clip's exact samples, as a float WAV."""
    from scipy.io import wavfile  # libsndfile would write the time of day into a float WAV

    buffer = io.BytesIO()
    wavfile.write(buffer, sample_rate, clips[row].astype(np.float32))
    return buffer.getvalue()


def slowing(sample_rate: int, middle_hz: float | None = None) -> float:
    """How many times slower to play a call so that it can be heard. Below 1 is faster.

    Where its middle frequency is not known, the rate that was chosen to study it decides.
    """
    if middle_hz is not None:
        return next(factor for below, factor in SLOWINGS.items() if middle_hz < below)
    if sample_rate <= INFRASOUND_RATE:
        return sample_rate / PLAYABLE[0]
    return SLOWING if sample_rate > PLAYABLE[1] else 1


def playable_wav(clip: Floats, sample_rate: int, slower: float | None = None) -> bytes:
    """16 bits, at a level that is easy to hear. `slower` defaults to the rate's `slowing`."""
    rate = round(sample_rate / (slower or slowing(sample_rate)))
    played = int(np.clip(rate, *PLAYABLE))
    clip = resample(clip - clip.mean(), rate, played)
    loudness = max(np.abs(clip).max() / PEAK, clip.std() / LEVEL) or 1
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, 2, played, len(clip), "NONE", ""))
        file.writeframes((clip / loudness).astype(np.int16).tobytes())
    return buffer.getvalue()


def spectrogram_png(clip: Floats, columns: int = 400) -> bytes:
    """Bare pixels: time runs to the right, and frequency upwards to half the sample rate."""
    from PIL import Image

    level = 10 * np.log10(_power(clip - clip.mean(), columns) + 1e-30)
    dark, bright = np.percentile(level, [DARKEST, BRIGHTEST])
    dark = max(dark, bright - MOST_RANGE_DB)
    shades = np.clip((level - dark) / max(bright - dark, LEAST_RANGE_DB), 0, 1) * (SHADES - 1)
    image = Image.fromarray(np.rint(shades.T[::-1]).astype(np.uint8))
    places = np.linspace(0, len(COLOURS) - 1, SHADES)
    palette = [np.interp(places, range(len(COLOURS)), part) for part in zip(*COLOURS, strict=True)]
    image.putpalette(np.transpose(palette).astype(np.uint8).tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "png", compress_level=3)
    return buffer.getvalue()


def ticks(start: float, end: float, most: int = 5) -> list[tuple[float, float]]:
    """Round values on an axis, at most `most` steps in all, each with its share of the way."""
    least = (end - start) / most
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= least * (1 - 1e-9))
    steps = range(math.ceil(start / step - 1e-9), math.floor(end / step + 1e-9) + 1)
    return [(round(each * step, 9), (each * step - start) / (end - start)) for each in steps]


def _power(clip: Floats, columns: int) -> Floats:
    """`(columns, frequencies)`. A column keeps its loudest frames, so that no click is lost."""
    frame = int(np.clip(2 ** np.ceil(np.log2(2 * len(clip)) / 2), 8, 512))
    count = columns * math.ceil(2 * len(clip) / frame / columns)
    centres = ((np.arange(count) + 0.5) * len(clip) / count).astype(int)
    frames = sliding_window_view(np.pad(clip, frame // 2), frame)[centres]
    spectra = np.fft.rfft(frames * np.hanning(frame + 1)[:-1].astype(np.float32))
    return np.abs(spectra).reshape(columns, count // columns, -1).max(axis=1) ** 2
