"""Joining several recipes' scores into one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from barkwave.hints import Floats

#: Scores are raised to this, so that one member's zero cannot rule a class out.
FLOOR = 1e-6
#: A classifier may learn this array: for each class, what its weight in a blend is multiplied by.
TRUST = "trust_"


def blend(scores: Sequence[Floats], weights: Sequence[Any], presence: bool = False) -> Floats:
    """The weighted geometric mean of `(clips, classes)` scores; rows sum to 1 unless `presence`.

    A weight is one number, or one for each class.
    """
    if len(scores) == 1:
        return scores[0]
    logs = np.log(np.maximum(np.array(list(scores)), FLOOR))
    each = np.array([np.resize(weight, (1, logs.shape[2])) for weight in weights], float)
    mean = np.exp((logs * each).sum(axis=0) / each.sum(axis=0))
    return (mean if presence else mean / mean.sum(axis=1, keepdims=True)).astype(np.float32)


def trusted(weight: float, learned: Mapping[str, Any]) -> Any:
    """A member's weight, given the arrays that its classifier learned."""
    return weight * learned.get(TRUST, 1)
