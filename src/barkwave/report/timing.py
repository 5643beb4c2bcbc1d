"""How long a recipe takes to train, and how fast it then listens, in one core's time."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from barkwave.audio.prepare import apply_recipe
from barkwave.core.method import Method
from barkwave.hints import Floats, Ints

MOST_CLIPS, MOST_SAMPLES = 64, 1 << 23
LEAST_SECONDS = 0.5


def listening_cost(
    pieces: Sequence[tuple[Floats, Ints]],
    from_rate: int,
    to_rate: int,
    normalise: bool,
    methods: Sequence[Method],
    model: Any,
) -> np.ndarray:
    """Processor seconds for each second of audio, from clips in memory to scores."""
    clips = _batch(pieces)
    transformers = [method.build() for method in methods]

    def listen() -> None:
        model.predict_proba(apply_recipe(clips, from_rate, to_rate, normalise, transformers))

    listen()  # Compiling and loading are paid once, however much audio follows.
    start, rounds = time.process_time(), 0
    while (spent := time.process_time() - start) < LEAST_SECONDS:
        listen()
        rounds += 1
    return np.array([spent / (rounds * clips.size / from_rate)])


def timing(
    members: Sequence[tuple[Sequence[Mapping[str, Any]], np.ndarray]],
) -> tuple[float, float]:
    """Training seconds a fold, and audio seconds a core-second. A blend's members add up."""
    training = sum(np.mean([each["seconds"] for each in fitted]) for fitted, _ in members)
    return float(training), 1 / sum(cost.item() for _, cost in members)


def _batch(pieces: Sequence[tuple[Floats, Ints]]) -> Floats:
    clips: list[Floats] = []
    for audio, rows in pieces:
        room = np.clip(MOST_SAMPLES // audio.shape[1], 1, MOST_CLIPS) - len(clips)
        clips.extend(audio[rows[:room]])
        if len(rows) >= room:
            break
    return np.array(clips)
