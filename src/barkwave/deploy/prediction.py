"""Naming the animal in a short recording."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from barkwave.audio.read import open_audio
from barkwave.corpus.recording import BACKGROUND
from barkwave.corpus.windows import windows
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


def predict(model: Model | Path | str, path: Path | str, *, top: int = 1) -> list[Prediction]:
    """The `top` classes, best first. A score is the mean over the clips that a study would cut."""
    if top < 1:
        raise BarkwaveError(f"top should be 1 or more, not {top}.")
    if not isinstance(model, Model):
        model = load_model(model)
    header, sound = model.header, _File(Path(path))
    framing = header.clips.framing
    most = MOST_SAMPLES // framing.length
    if sound.seconds * framing.sample_rate / framing.hop > most:
        framing = framing._replace(per_recording=min(most, framing.per_recording or most))
    clips = windows(sound, None, framing).audio
    clips = clips[sounding(clips, round(sound.seconds * framing.sample_rate))]
    if not len(clips):  # digital silence
        return [Prediction(BACKGROUND, 1.0, header.facts_of(BACKGROUND))]
    scores = model.predict_proba(clips).mean(axis=0)
    ranked = sorted(zip(header.classes, scores.tolist(), strict=True), key=lambda each: -each[1])
    return [Prediction(label, score, header.facts_of(label)) for label, score in ranked[:top]]


class _File:
    """A `Sound` that is not hashed, as nothing is cached for it."""

    digest = ""

    def __init__(self, path: Path) -> None:
        self._audio = audio = open_audio(path)
        self.seconds = audio.seconds
        self.sample_rate, self.channels = audio.sample_rate, audio.channels

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        return self._audio.blocks(sample_rate)
