"""Support vector machines; with one a band, the BSP-SVM of Huang & Li (2018)."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Gt, Le
from scipy.special import softmax

from barkwave.classify.lda import pca_lda
from barkwave.classify.numerics import (
    Doubles,
    Priors,
    chunks,
    class_weight,
    fit_scaler,
    standardise,
)
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Floats, Ints, Positive

#: Past this many clips a Gram matrix is too large (512 MB), and libsvm computes rows as it goes.
MOST_GRAM_ROWS = 8192


@dataclass(kw_only=True, eq=False, repr=False)
class SVM(TabularClassifier):
    """One SVM for each pair of classes. Scores are the softmax of the pairs that a class wins.

    - `kernel`: g x·y, (1 + g x·y)² or exp(−g |x − y|²), where g is `gamma` / number of values.
    - `c`: the cost of a clip inside the margin.
    - `reduce`: `pca-lda` keeps the principal components that hold `variance`, and then their
      linear discriminants (Wang et al., 2014).
    """

    layout: Literal["flat", "pooled"] = "flat"
    kernel: Literal["linear", "quadratic", "rbf"] = "rbf"
    c: Positive = 10.0
    gamma: Annotated[float, Gt(0), Le(1e6)] = 1.0
    reduce: Literal["none", "pca-lda"] = "none"
    variance: Annotated[float, Gt(0), Le(1)] = 0.95
    priors: Priors = "empirical"

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        model = fit_scaler(table)
        if self.reduce == "pca-lda":
            model["projection"] = pca_lda(standardise(model, table), codes, self.variance)
        classes = len(self.classes_)
        if classes == 1:
            support, duals, intercepts = np.arange(1), np.zeros((0, 1)), np.zeros(0)
        else:
            support, duals, intercepts = self._solve(self._place(model, table), codes)

        # `pull[rival, vector]` is a support vector's weight for its own class against that rival.
        owners, rivals = codes[support], np.arange(classes)[:, None]
        pull = np.zeros((classes, len(support)))
        pull.T[(rivals != owners).T] = np.abs(duals).T.ravel()
        bias = np.zeros((classes, classes))
        bias[np.triu_indices(classes, 1)] = intercepts
        ends = np.cumsum(np.bincount(owners, minlength=classes))
        return model | {"vectors": table[support], "ends": ends, "pull": pull, "bias": bias}

    def _solve(self, points: Doubles, codes: Ints) -> tuple[Ints, Doubles, Doubles]:
        """libsvm's support vectors (ordered by class), dual coefficients and intercepts."""
        from sklearn.svm import SVC

        machine = SVC(C=self.c, class_weight=class_weight(self.priors))
        if len(points) <= MOST_GRAM_ROWS:
            machine.set_params(kernel="precomputed").fit(self._kernel(points, points), codes)
        else:
            name, settings = self._kernel_settings(points.shape[1])
            machine.set_params(kernel=name, **settings).fit(points, codes)
        # scikit-learn turns the sign round when there are two classes.
        sign = -1 if len(self.classes_) == 2 else 1
        return machine.support_, machine.dual_coef_, sign * machine.intercept_

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        """The number of pairs that each class wins. Margins add under a third, to settle ties."""
        vectors, classes = self._place(model, model["vectors"]), len(self.classes_)
        owned = [slice(start, end) for start, end in pairwise([0, *model["ends"]])]
        wins = []
        for chunk in chunks(table, max(len(vectors), classes**2)):
            kernel = self._kernel(vectors, self._place(model, chunk))
            claims = np.stack([model["pull"][:, own] @ kernel[own] for own in owned])
            claims += model["bias"][:, :, None]
            lead = claims.sum(axis=1) - claims.sum(axis=0)
            won = (claims > claims.transpose(1, 0, 2)).sum(axis=1)
            wins.append((won + lead / (3 * (np.abs(lead) + 1))).T)
        return np.vstack(wins)

    def _shares(self, scores: Doubles) -> Doubles:
        return softmax(scores, axis=1)

    def _place(self, model: Arrays, table: Floats) -> Doubles:
        scaled = standardise(model, table)
        return scaled @ model["projection"] if self.reduce == "pca-lda" else scaled

    def _kernel(self, rows: Doubles, others: Doubles) -> Doubles:
        from sklearn.metrics import pairwise_kernels

        name, settings = self._kernel_settings(rows.shape[1])
        return pairwise_kernels(rows, others, name, **settings)

    def _kernel_settings(self, width: int) -> tuple[str, dict[str, Any]]:
        """The kernel, as scikit-learn spells it."""
        if self.kernel == "rbf":
            return "rbf", {"gamma": self.gamma / width}
        degree = 2 if self.kernel == "quadratic" else 1
        return "poly", {"gamma": self.gamma / width, "degree": degree, "coef0": degree - 1}
