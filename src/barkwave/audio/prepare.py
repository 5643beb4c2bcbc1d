"""How a recipe turns clips into features, in studies and in saved models alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from barkwave.audio.offset import without_offset
from barkwave.audio.resample import resample
from barkwave.hints import Floats


def apply_recipe(
    clips: Floats, from_rate: int, to_rate: int, normalise: bool, transformers: Iterable[Any]
) -> Floats:
    """Prepare `(clips, samples)`, then pass them through the enhancer and the feature in turn."""
    values = prepare(clips, from_rate, to_rate, normalise)
    for transformer in transformers:
        values = transformer.transform(values)
    return values


def prepare(clips: Floats, from_rate: int, to_rate: int, normalise: bool) -> Floats:
    """Remove each clip's DC offset, resample it and, if asked, scale it to a peak of 1."""
    clips = resample(without_offset(clips), from_rate, to_rate)
    if normalise:
        peaks = np.maximum(clips.max(axis=1), -clips.min(axis=1))[:, None]
        clips = np.divide(clips, np.where(peaks > 0, peaks, 1), dtype=np.float32)
    return clips
