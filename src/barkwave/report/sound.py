"""One clip as a file to hear, or as a picture to see."""

import io

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.resample import resample
from barkwave.hints import Floats
from barkwave.report.style import SOUND_MAP, UNSIGNED

#: Every browser plays rates in this range. Faster audio is played slowly, as bat detectors do.
PLAYABLE = (8_000, 96_000)
SLOWING = 10
#: Rates this low are for rumbles that loudspeakers cannot play, so the audio is played faster.
INFRASOUND_RATE = 1000
#: Colours span this range, down from this percentile: a thump must not darken the call.
RANGE_DB, BRIGHTEST = 50, 99.5
#: A spectrogram has about this many frames for each frequency.
ASPECT = 2


def clip_wav(clips: Floats, row: int, sample_rate: int) -> bytes:
    """The clip's exact samples, as a float WAV."""
    return _wav(clips[row].astype(np.float32), sample_rate)


def slowing(sample_rate: int) -> float:
    if sample_rate <= INFRASOUND_RATE:
        return sample_rate / PLAYABLE[0]
    return SLOWING if sample_rate > PLAYABLE[1] else 1


def playable_wav(clip: Floats, sample_rate: int) -> bytes:
    """16 bits, scaled to just under full level."""
    rate = round(sample_rate / slowing(sample_rate))
    clip = resample(clip, rate, max(rate, PLAYABLE[0]))
    scaled = clip * (30_000 / (np.abs(clip).max() or 1))
    return _wav(scaled.astype(np.int16), max(rate, PLAYABLE[0]))


def spectrogram_png(clip: Floats) -> bytes:
    """Bare pixels: time runs to the right, and frequency upwards to half the sample rate."""
    from matplotlib.image import imsave

    from barkwave.audio.stft import hann, powers

    frame = int(np.clip(2 ** np.round(np.log2(4 * len(clip) / ASPECT) / 2), 8, 512))
    power = powers(clip, hann(frame), max(frame // 2, len(clip) // (ASPECT * frame))).T
    level = 10 * np.log10(
        np.maximum(power / (np.percentile(power, BRIGHTEST) or power.max() or 1), 1e-12)
    )
    steps = np.round(level / 2) * 2  # few colours make a small file
    buffer = io.BytesIO()
    imsave(buffer, steps, -RANGE_DB, 0, SOUND_MAP, "png", "lower", metadata=UNSIGNED)
    return buffer.getvalue()


def _wav(samples: NDArray[np.generic], sample_rate: int) -> bytes:
    from scipy.io import wavfile  # libsndfile would write the time of day into a float WAV

    buffer = io.BytesIO()
    wavfile.write(buffer, sample_rate, samples)
    return buffer.getvalue()
