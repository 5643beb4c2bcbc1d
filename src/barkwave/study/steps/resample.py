"""Noise at the study's rate."""

import numpy as np

from barkwave.audio.frame import cut
from barkwave.corpus.recording import Sound
from barkwave.hints import Floats

#: A longer noise file is thinned to this length, which bounds memory and the cache.
MOST_SECONDS = 30 * 60
STRETCH_SECONDS = 30
FADE_SECONDS = 0.1


def resample_noise(sound: Sound, sample_rate: int) -> Floats:
    """The whole sound or, of a long one, stretches spread evenly from its start to its end."""
    if sound.seconds <= MOST_SECONDS:
        return np.trim_zeros(np.concatenate(list(sound.blocks(sample_rate))))
    length, fade = STRETCH_SECONDS * sample_rate, round(FADE_SECONDS * sample_rate)
    last = int(sound.seconds * sample_rate) - length
    starts = np.linspace(0, last, MOST_SECONDS // STRETCH_SECONDS, dtype=int)
    stretches = cut(sound.blocks(sample_rate), starts, length)
    # Each stretch fades into the next, as a sudden join would be a click in every band.
    rising = np.linspace(0, 1, fade, dtype=np.float32)
    stretches[1:, :fade] = stretches[1:, :fade] * rising + stretches[:-1, -fade:] * (1 - rising)
    return np.trim_zeros(stretches[:, :-fade].ravel())


def stretch(whole: Floats, part: int, parts: int) -> Floats:
    return np.array_split(whole, parts)[part]
