"""A linear head for one label, learned from a few verdicts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats

#: Of the squared weights, against one verdict's loss.
PENALTY = 0.1
#: The weight of the model's own log-odds before any verdict, and how freely verdicts move it.
TRUST, TRUST_FREEDOM = 0.5, 0.1
_SUREST = 1e-5


class Head(NamedTuple):
    weights: Floats
    bias: float = 0
    #: The weight of the model's own log-odds.
    trust: float = 0

    def __call__(self, points: Floats, odds: Floats) -> Floats:
        return points @ self.weights + np.float32(self.trust) * odds + np.float32(self.bias)


def log_odds(scores: Floats) -> Floats:
    scores = np.clip(scores, _SUREST, 1 - _SUREST)
    return np.log(scores / (1 - scores))


def learned(points: Floats, odds: Floats, votes: NDArray[np.float64]) -> Head:
    """Logistic regression that starts from `odds`. A vote is a weight, and negative for a no."""
    from scipy.optimize import minimize  # It is slow to import.
    from scipy.special import expit, log_expit

    usual = float(odds.mean())
    features = np.column_stack([points, TRUST_FREEDOM * (odds - usual), np.ones_like(odds)])
    prior, signs = TRUST * (odds - usual), np.sign(votes)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        margins = signs * (features @ weights.astype(np.float32) + prior)
        pull = (votes * expit(-margins)).astype(np.float32) @ features
        misfit = -np.abs(votes) @ log_expit(margins)
        return misfit + PENALTY / 2 * weights @ weights, PENALTY * weights - pull

    start = np.zeros(features.shape[1])
    *weights, moved, bias = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x.tolist()
    trust = TRUST + TRUST_FREEDOM * moved
    return Head(np.array(weights, np.float32), bias - trust * usual, trust)
