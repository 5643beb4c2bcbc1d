"""Linear discriminant analysis, as a classifier and as a way to reduce a feature."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from scipy.special import softmax

from barkwave.classify.numerics import (
    Doubles,
    Priors,
    fit_scaler,
    linear_scores,
    log_priors,
    standardise,
)
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Floats, Ints

Shrinkage = Annotated[float, Ge(1e-9), Le(1)]

#: The least deviation within classes, as a share of the deviation over all of them.
LEAST_SPREAD = 1e-3
#: `pca_lda` adds this share of the total variance to that within classes, which may be zero.
RIDGE = 1e-3


@dataclass(kw_only=True, eq=False, repr=False)
class LinearDiscriminant(TabularClassifier):
    """Gaussian classes that share one full covariance. No value's unit or scale matters.

    - `shrinkage`: how far the covariance moves towards its diagonal. With fewer clips than values
      it is singular, and this makes it invertible.
    """

    shrinkage: Shrinkage = 0.01
    priors: Priors = "empirical"

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        scaler = fit_scaler(table)
        weights, bias = discriminant(standardise(scaler, table), codes, self.shrinkage)
        return scaler | {"weights": weights, "bias": bias + log_priors(codes, self.priors)}

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        return softmax(standardise(model, table) @ model["weights"] + model["bias"], axis=1)


def discriminant(scaled: Doubles, codes: Ints, shrinkage: float) -> tuple[Doubles, Doubles]:
    """Weights `(values, classes)` and biases that give each class's log likelihood."""
    (rows, width), classes = scaled.shape, codes.max() + 1
    if classes == 1:
        return np.zeros((width, 1)), np.zeros(1)
    means = np.stack([scaled[codes == code].mean(axis=0) for code in range(classes)])
    residuals = (scaled - means[codes]) / np.sqrt(max(1, rows - classes))
    # Divided by this, the covariance within classes has the identity for its diagonal.
    spread = np.maximum(np.linalg.norm(residuals, axis=0), LEAST_SPREAD)
    if rows > max(width, classes):
        covariance = _Covariance((1 - shrinkage) * rows / (rows - classes), shrinkage)
        fitted = _fit_lda(scaled / spread, codes, "lsqr", covariance)
        weights, bias = linear_scores(fitted)
        return (weights / spread).T, bias - np.log(fitted.priors_)
    # scikit-learn would form the covariance, which for an image is huge. Woodbury's identity
    # solves a system of one equation a clip instead.
    residuals *= np.sqrt(1 - shrinkage) / spread
    targets = (means / spread).T
    gram = residuals @ residuals.T + shrinkage * np.eye(rows)
    solved = (targets - residuals.T @ np.linalg.solve(gram, residuals @ targets)) / shrinkage
    return solved / spread[:, None], -0.5 * (targets * solved).sum(axis=0)


def pca_lda(centred: Doubles, codes: Ints, variance: float) -> Doubles:
    """A projection `(values, outputs)` by PCA and then LDA. The outputs' variances average 1."""
    from sklearn.decomposition import PCA

    if not centred.any():
        return np.zeros((centred.shape[1], 1))
    pca = PCA(svd_solver="full").fit(centred)
    shares = pca.explained_variance_ratio_
    kept = min(np.searchsorted(shares.cumsum(), variance) + 1, sum(shares > 1e-12 * shares[0]))
    projection = pca.components_[:kept].T / np.sqrt(pca.explained_variance_[:kept])
    if len(centred) > (classes := codes.max() + 1) > 1:
        fitted = _fit_lda(centred @ projection, codes, "eigen", _Covariance(1, RIDGE))
        projection = projection @ fitted.scalings_[:, : classes - 1]
    return projection / (centred @ projection).std()


@dataclass
class _Covariance:
    """`weight` × the covariance + `ridge` × the identity, which can always be inverted.

    scikit-learn's own shrinkage leaves it singular when each class's clips are all alike.
    """

    weight: float
    ridge: float

    def fit(self, rows: Doubles) -> None:
        ridge = self.ridge * np.eye(rows.shape[1])
        self.covariance_ = self.weight * np.cov(rows.T, bias=True) + ridge


def _fit_lda(points: Doubles, codes: Ints, solver: str, covariance: _Covariance) -> Any:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis(solver, covariance_estimator=covariance).fit(points, codes)
