"""Joining several recipes' scores into one."""

from collections.abc import Sequence

import numpy as np

from barkwave.hints import Floats

#: Scores are raised to this, so that one member's zero cannot rule a class out.
FLOOR = 1e-6


def blend(scores: Sequence[Floats], weights: Sequence[float], presence: bool = False) -> Floats:
    """The weighted geometric mean of `(clips, classes)` scores; rows sum to 1 unless `presence`."""
    if len(scores) == 1:
        return scores[0]
    logs = np.log(np.maximum(np.array(list(scores)), FLOOR))
    mean = np.exp(np.average(logs, axis=0, weights=list(weights)))
    return (mean if presence else mean / mean.sum(axis=1, keepdims=True)).astype(np.float32)
