"""A pretrained model's own classifier, held to a study's labels."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax

from barkwave.classify.base import Classifier
from barkwave.core.truth import Truth
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: The logit of a label that the model lacks. Its score rounds to 0.
NEVER = -200.0
#: Where one class is to be named, the background wins if no label scores 0.1.
BACKGROUND_LOGIT = -2.2


class Start(NamedTuple):
    """A model's logits for the labels, in their order, are `rows @ weights.T + biases`."""

    #: Whether the model has each label. The others' weights and biases are 0.
    known: NDArray[np.bool_]
    weights: Floats
    biases: Floats


@dataclass(kw_only=True, eq=False, repr=False)
class Pretrained(Classifier):
    """Scores rows of the `embedding` feature as the model itself does. It learns nothing.

    >>> start = feature.head(labels).start(labels)
    >>> scores = Pretrained().fit(rows, y, start).presence(rows)
    """

    takes_truth = takes_start = is_fixed = True

    input_shape: tuple[int, ...] | None = None

    def fit(self, X: ArrayLike, y: Truth | ArrayLike, start: tuple[Any, ...]) -> Self:
        """`y` is a `Truth`, or a class for each row. `start` has the classes in sorted order."""
        rows, start = np.asarray(X, np.float32), Start(*start)
        if isinstance(y, Truth):
            truth = y
            self.classes_ = np.arange(y.state.shape[1] + y.heard[:, -1].any())
        else:
            self.classes_, codes = np.unique(y, return_inverse=True)
            truth = Truth.of_codes(codes, len(self.classes_))
        if start.weights.shape != (truth.state.shape[1], rows.shape[1]):
            raise BarkwaveError("`start` should have a weight for each label and each value.")
        self.weights_, self.biases_ = self._learn(rows, truth, start)
        return self

    def presence(self, X: ArrayLike) -> Floats:
        logits = self._logits(X)
        return expit(self._with_background(logits, -logits.max(axis=1)))

    def predict_proba(self, X: ArrayLike) -> Floats:
        logits = self._logits(X)
        background = np.full(len(logits), BACKGROUND_LOGIT)
        return softmax(self._with_background(logits, background), axis=1)

    def _learn(self, rows: Floats, truth: Truth, start: Start) -> tuple[Any, Any]:
        """The weights and biases of the labels' logits."""
        return start.weights, np.where(start.known, start.biases, NEVER)

    def _logits(self, X: ArrayLike) -> Floats:
        return np.asarray(X, np.float32) @ self.weights_.T + self.biases_

    def _with_background(self, logits: Floats, background: ArrayLike) -> Floats:
        return np.column_stack([logits, background])[:, : len(self.classes_)].astype(np.float32)
