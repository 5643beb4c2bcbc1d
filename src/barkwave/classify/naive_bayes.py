"""Gaussian naive Bayes."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le
from scipy.special import softmax

from barkwave.classify.numerics import Doubles, Priors, fit_scaler, log_priors, standardise
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Floats, Ints


@dataclass(kw_only=True, eq=False, repr=False)
class NaiveBayes(TabularClassifier):
    """Each value is an independent Gaussian within its class.

    - `smoothing`: the share of a value's own overall variance that is added to each class's.
    """

    smoothing: Annotated[float, Ge(1e-12), Le(1)] = 1e-9
    priors: Priors = "empirical"

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        from sklearn.naive_bayes import GaussianNB

        scaler = fit_scaler(table)
        # scikit-learn's own smoothing would be zero where no value varies.
        fitted = GaussianNB(var_smoothing=0).fit(standardise(scaler, table), codes)
        means, variances = fitted.theta_, fitted.var_ + self.smoothing
        offsets = -0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
        # The log density, expanded as a quadratic in the values.
        return scaler | {
            "squares": -0.5 / variances,
            "weights": means / variances,
            "bias": offsets + log_priors(codes, self.priors),
        }

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        scaled = standardise(model, table)
        densities = scaled**2 @ model["squares"].T + scaled @ model["weights"].T
        return softmax(densities + model["bias"], axis=1)
