"""Naming the animal in a short recording."""

import warnings
from collections.abc import Callable, Iterator
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from barkwave.audio.read import Audio, open_audio
from barkwave.corpus.recording import BACKGROUND
from barkwave.corpus.windows import windows
from barkwave.deploy.caveats import caveats, unheard
from barkwave.deploy.model import Model, load_model
from barkwave.deploy.sliding import sounding
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: The loudest windows of a file are scored, up to this many samples in all.
MOST_SAMPLES = 1 << 25


class Prediction(NamedTuple):
    label: str
    score: float
    facts: dict[str, str]


def predict(
    model: Model | Path | str,
    path: Path | str,
    *,
    top: int = 1,
    warn: Callable[[str], None] = warnings.warn,
) -> list[Prediction]:
    """The `top` classes, best first. A score is the mean over the clips that a study would cut.

    `warn` is told of stretches in doubt, and of labels that the file's rate is too low to hold.
    """
    if top < 1:
        raise BarkwaveError(f"top should be 1 or more, not {top}.")
    if not isinstance(model, Model):
        model = load_model(model)
    header, audio = model.header, open_audio(path)
    for caveat in caveats(header, audio, header.labels):
        warn(f"{path}: {caveat}")
    sound = _File(audio)
    framing = header.clips.framing
    most = MOST_SAMPLES // framing.length
    if sound.seconds * framing.sample_rate / framing.hop > most:
        framing = framing._replace(per_recording=min(most, framing.per_recording or most))
    clips = windows(sound, None, framing).audio
    clips = clips[sounding(clips, round(sound.seconds * framing.sample_rate))]
    if not len(clips):  # digital silence
        return [Prediction(BACKGROUND, 1.0, header.facts_of(BACKGROUND))]
    means = model.predict_proba(clips).mean(axis=0).tolist()
    scores = dict(zip(header.classes, means, strict=True))
    for label in compress(header.labels, unheard(header, audio)):
        scores[BACKGROUND] = scores.get(BACKGROUND, 0) + scores.pop(label)
    ranked = sorted(scores.items(), key=lambda each: -each[1])
    return [Prediction(label, score, header.facts_of(label)) for label, score in ranked[:top]]


class _File:
    """A `Sound` that is not hashed, as nothing is cached for it."""

    digest = ""

    def __init__(self, audio: Audio) -> None:
        self._audio, self.seconds = audio, audio.seconds
        self.sample_rate, self.channels = audio.sample_rate, audio.channels

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        return self._audio.blocks(sample_rate)
