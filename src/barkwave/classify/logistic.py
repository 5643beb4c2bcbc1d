"""The linear probe for embeddings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from barkwave.classify.numerics import (
    Doubles,
    Priors,
    class_weight,
    fit_scaler,
    linear_scores,
    standardise,
)
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Count, Floats, Ints, Positive


@dataclass(kw_only=True, eq=False, repr=False)
class Logistic(TabularClassifier):
    """Multinomial logistic regression on standardised values.

    - `c`: the inverse of the penalty on squared weights.
    - `iterations`: the most steps that L-BFGS may take.
    """

    c: Positive = 1.0
    iterations: Count = 1000
    priors: Priors = "empirical"

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        from sklearn.linear_model import LogisticRegression

        scaler, classes = fit_scaler(table), len(self.classes_)
        weights, bias = np.zeros((classes, table.shape[1])), np.zeros(classes)
        if classes > 1:
            fitted = LogisticRegression(
                C=self.c, max_iter=self.iterations, class_weight=class_weight(self.priors)
            ).fit(standardise(scaler, table).astype(np.float32), codes)
            weights, bias = linear_scores(fitted)
        return scaler | {"weights": weights, "bias": bias}

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        return softmax(standardise(model, table) @ model["weights"].T + model["bias"], axis=1)
