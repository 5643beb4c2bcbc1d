"""The random-subspace discriminant (Ho, 1998), which Chen et al. use for fish sounds."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy.special import softmax

from barkwave.classify.lda import Shrinkage, discriminant
from barkwave.classify.numerics import Doubles, Priors, fit_scaler, log_priors, standardise
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Count, Floats, Ints


@dataclass(kw_only=True, eq=False, repr=False)
class SubspaceDiscriminant(TabularClassifier):
    """The mean posterior of `learners` linear discriminants, each on `dimensions` random values.

    A feature with fewer values gives every learner all of them.
    """

    learners: Annotated[int, Ge(1), Le(10_000)] = 30
    dimensions: Count = 64
    shrinkage: Shrinkage = 0.01
    priors: Priors = "empirical"
    seed: int = 0

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        rng = np.random.default_rng([self.seed, band])
        scaler = fit_scaler(table)
        scaled = standardise(scaler, table)
        columns = [rng.permutation(table.shape[1])[: self.dimensions] for _ in range(self.learners)]
        fits = [discriminant(scaled[:, chosen], codes, self.shrinkage) for chosen in columns]
        return scaler | {
            "columns": np.stack(columns),
            "weights": np.stack([weights for weights, _ in fits]),
            "bias": np.stack([bias for _, bias in fits]) + log_priors(codes, self.priors),
        }

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        scaled = standardise(model, table)
        total = np.zeros((len(table), len(self.classes_)))
        learners = zip(model["columns"], model["weights"], model["bias"], strict=True)
        for chosen, weights, bias in learners:
            total += softmax(scaled[:, chosen] @ weights + bias, axis=1)
        return total / len(model["columns"])
