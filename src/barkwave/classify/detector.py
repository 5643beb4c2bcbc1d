"""Making a detector of any classifier, from windows that hold several labels or none.

A detector's classes are the labels' numbers, and then one for the background if it heard any.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from barkwave.classify.base import Classifier
from barkwave.classify.blend import FLOOR
from barkwave.core.truth import ABSENT, SOMEWHERE, UNKNOWN, Truth, best_of_bags
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

Arrays = dict[str, NDArray[Any]]
#: Builds an unfitted classifier.
Make = Callable[[], Any]

EACH = "each_"
#: A window of a bag counts as holding the bag's label if it has this share of the bag's best score.
NEAR_BEST = 0.5


def fit_detector(make: Make, X: Floats, truth: Truth, **extras: Any) -> Any:
    """`extras` go to the classifier's `fit`; those of `validation` are features and a `Truth`."""
    model = make()
    if model.takes_truth:
        return model.fit(X, truth, **extras)
    if truth.heard.sum(axis=1).max() > 1 and not model.learns_from_copies:
        return OneAgainstRest(make).fit(X, truth, **extras)
    if "validation" in extras:
        extras["validation"] = _copies(*extras["validation"])
    model.fit(*_copies(X, truth), **extras)
    return model


def restored(make: Make, arrays: Arrays) -> Any:
    """The classifier or detector that learned these arrays."""
    is_many = any(name.startswith(f"{EACH}/") for name in arrays)
    return (OneAgainstRest(make) if is_many else make()).restore(arrays)


def _copies(X: Floats, truth: Truth) -> tuple[Floats, NDArray[np.intp]]:
    """A row for each label that a window holds."""
    rows, codes = np.nonzero(truth.heard)
    return X if np.array_equal(rows, np.arange(len(X))) else X[rows], codes


class OneAgainstRest(Classifier):
    """One classifier for each label, which says whether that label is present."""

    def __init__(self, make: Make) -> None:
        self.make = make

    def fit(self, X: Floats, y: Truth, **extras: Any) -> Self:
        if not (y.state == ABSENT).any(axis=0).all():
            raise BarkwaveError(
                "a label may be in every training window, and this classifier needs sound "
                "without it too. Add `background` recordings, or name a `noise.train`."
            )
        labels = y.state.shape[1]
        self.classes_ = np.arange(labels + y.heard[:, -1].any())
        self._models = [self._fit_one(X, y, label, extras) for label in range(labels)]
        return self

    def presence(self, X: ArrayLike) -> Floats:
        each = np.column_stack([model.presence(X)[:, -1] for model in self._models])
        with_background = np.column_stack([each, 1 - each.max(axis=1)])
        return with_background[:, : len(self.classes_)].astype(np.float32)

    def predict_proba(self, X: ArrayLike) -> Floats:
        scores = np.maximum(self.presence(X), FLOOR)
        return scores / scores.sum(axis=1, keepdims=True)

    def learned(self) -> Arrays:
        return {"classes_": self.classes_} | {
            f"{EACH}/{label}/{name}": array
            for label, model in enumerate(self._models)
            for name, array in model.learned().items()
        }

    def restore(self, arrays: Arrays) -> Self:
        self.classes_ = arrays["classes_"]
        own: dict[int, Arrays] = defaultdict(dict)
        for path in arrays.keys() - {"classes_"}:
            _, label, name = path.split("/", 2)
            own[int(label)][name] = arrays[path]
        self._models = [self.make().restore(own[label]) for label in range(len(own))]
        return self

    def _fit_one(self, X: Floats, truth: Truth, label: int, extras: dict[str, Any]) -> Any:
        def fitted(known: NDArray[np.bool_]) -> Any:
            model = self.make()
            model.fit(X[known], (state[known] > 0).astype(int), **extras)
            return model

        if "validation" in extras:
            rows, held = extras["validation"]
            extras = extras | {"validation": (rows, (held.state[:, label] > 0).astype(int))}
        state = truth.state[:, label]
        known, bagged = state != UNKNOWN, state == SOMEWHERE
        if bagged.any():  # A first fit finds the windows of each bag that hold the label.
            scores = fitted(known).presence(X[bagged])[:, -1]
            known[bagged] = scores >= NEAR_BEST * best_of_bags(scores, truth.bag[bagged])
        return fitted(known)
