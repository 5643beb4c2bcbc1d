"""A threshold for each label, from the scores of windows that the model did not learn from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.classify.blend import blend
from barkwave.hints import Floats, Ints

Doubles = NDArray[np.float64]

#: Field audio is taken to hold this many windows without a target for each one with.
EMPTY_PER_CALL = 4.0
#: At most this share of the windows of held-out noise may name any label.
FALSE_SHARE = 0.005
#: A label with this many validation clips gets the mean of its own and the pooled threshold.
PRIOR_CLIPS = 30
LOWEST = 0.001


def calibrate(
    calls: Sequence[Sequence[Floats]],
    codes: Ints,
    versions: int,
    noise: Sequence[Sequence[Floats]],
    gaps: Sequence[Sequence[Floats]],
    weights: tuple[float, ...],
    labels: int,
) -> dict[str, Any]:
    """Thresholds, and how they do. Each group of windows has a `presence` from each member.

    `calls` are `versions` of the validation clips, whose classes are `codes`. `noise` is known to
    hold no target. `gaps` lie between annotations, where a faint call may have been passed over,
    so they count against a threshold but set no floor under it.
    """

    def joined(groups: Sequence[Sequence[Floats]]) -> Doubles:
        each = [blend(group, weights, presence=True)[:, :labels] for group in groups]
        return np.concatenate([np.empty((0, labels)), *each])

    return choose(joined(calls), np.tile(codes, versions), joined(noise), joined(gaps), versions)


def choose(
    calls: Doubles, codes: Ints, noise: Doubles, gaps: Doubles, versions: int = 1
) -> dict[str, Any]:
    """Scores are `(windows, labels)`. Each threshold aims at the best F1 in mostly empty audio."""
    scores = np.concatenate([calls, noise, gaps])
    truth = np.zeros(scores.shape, dtype=bool)
    truth[np.arange(len(codes)), codes] = True
    weights = np.ones(scores.shape)
    weights[len(calls) :] = EMPTY_PER_CALL * len(calls) / max(1, len(scores) - len(calls))

    pooled = best_f1(scores.ravel(), truth.ravel(), weights.ravel())
    own = np.array([best_f1(*each) for each in zip(scores.T, truth.T, weights.T, strict=True)])
    clips = truth.sum(axis=0) / versions
    thresholds = pooled + (own - pooled) * clips / (clips + PRIOR_CLIPS)
    thresholds = np.maximum(thresholds, max(LOWEST, _noise_floor(noise, thresholds)))
    thresholds = np.minimum(np.ceil(thresholds * 1e6) / 1e6, 1)

    named = scores >= thresholds
    return {
        "thresholds": thresholds.tolist(),
        "validation": {
            "clips": len(calls) // versions,
            "recall": _percent(named[truth]),
            "precision": _percent(truth[named]),
            "background_windows": len(scores) - len(calls),
            "background_named": _percent(named[len(calls) :].any(axis=1)),
        },
    }


def best_f1(scores: Doubles, truth: NDArray[np.bool_], weights: Doubles) -> float:
    """Midway between the lowest score that the best F1 takes in and the next one down."""
    levels, level_of = np.unique(-scores, return_inverse=True)
    right = np.bincount(level_of, weights * truth).cumsum()
    said = np.bincount(level_of, weights).cumsum()
    best = np.argmax(right / (said + right[-1]))
    return float(-np.append(levels, 0)[best : best + 2].mean())


def _noise_floor(noise: Doubles, thresholds: Doubles) -> float:
    """The lowest floor under the thresholds that keeps noise to `FALSE_SHARE`."""
    loudest = np.sort(np.where(noise >= thresholds, noise, 0).max(axis=1))[::-1]
    return float(loudest[int(FALSE_SHARE * len(noise))]) + 1e-6 if len(noise) else 0.0


def _percent(flags: NDArray[np.bool_]) -> float | None:
    return round(100 * float(flags.mean()), 2) if flags.size else None
