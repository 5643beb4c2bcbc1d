"""Making a detector of any classifier, from windows that hold several labels or none.

A detector's classes are the labels' numbers, and then one for the background if it heard any.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from barkwave.classify.base import Classifier
from barkwave.classify.blend import FLOOR
from barkwave.core.truth import ABSENT, SOMEWHERE, Truth, best_of_bags
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

Arrays = dict[str, NDArray[Any]]
#: Builds an unfitted classifier.
Make = Callable[[], Any]

EACH, VETO = "each_", "veto_"
#: A window of a bag counts as holding the bag's label if it has this share of the bag's best score.
NEAR_BEST = 0.5


def fit_detector(make: Make, X: Floats, truth: Truth, **extras: Any) -> Any:
    """`extras` go to the classifier's `fit`; those of `validation` are features and a `Truth`."""
    model = make()
    if model.takes_truth:
        return model.fit(X, truth, **extras)
    is_plain = truth.heard.sum(axis=1).max() <= 1 and not truth.judged.any()
    if not (is_plain or model.learns_from_copies):
        return OneAgainstRest(make).fit(X, truth, **extras)
    if "validation" in extras:
        extras["validation"] = _copies(*extras["validation"])
    model.fit(*_copies(X, truth), **extras)
    return Vetoed(make, model).fit(X, truth) if truth.rejected.any() else model


def restored(make: Make, arrays: Arrays) -> Any:
    """The classifier or detector that learned these arrays."""
    if _by_label(arrays, EACH):
        return OneAgainstRest(make).restore(arrays)
    return (Vetoed(make, make()) if _by_label(arrays, VETO) else make()).restore(arrays)


def _by_label(arrays: Arrays, kind: str) -> dict[int, Arrays]:
    """The arrays of each label's own classifier."""
    own: dict[int, Arrays] = defaultdict(dict)
    for path in (path for path in arrays if path.startswith(f"{kind}/")):
        _, label, name = path.split("/", 2)
        own[int(label)][name] = arrays[path]
    return own


def _under(kind: str, models: Iterable[tuple[int, Any]]) -> Arrays:
    """The inverse of `_by_label`."""
    return {
        f"{kind}/{label}/{name}": array
        for label, model in models
        for name, array in model.learned().items()
    }


def _shares(presence: Floats) -> Floats:
    scores = np.maximum(presence, FLOOR)
    return scores / scores.sum(axis=1, keepdims=True)


def near_best(scores: Floats, bags: NDArray[Any]) -> NDArray[np.bool_]:
    """Which windows hold a label that is only known to be somewhere in their bag."""
    return scores >= NEAR_BEST * best_of_bags(scores, bags)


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
        return _shares(self.presence(X))

    def learned(self) -> Arrays:
        return {"classes_": self.classes_} | _under(EACH, enumerate(self._models))

    def restore(self, arrays: Arrays) -> Self:
        self.classes_, own = arrays["classes_"], _by_label(arrays, EACH)
        if len(arrays) != 1 + sum(map(len, own.values())):
            raise ValueError("it has arrays that belong to no label's classifier")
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
        known, bagged = state >= ABSENT, state == SOMEWHERE
        if bagged.any():  # A first fit finds the windows of each bag that hold the label.
            scores = fitted(known).presence(X[bagged])[:, -1]
            known[bagged] = near_best(scores, truth.bag[bagged])
        return fitted(known)


class Vetoed(Classifier):
    """A `model` that gives each window one class, and so cannot learn "anything but this label".

    Each label that was rejected somewhere gets a small classifier of its own, which tells its
    windows from the rejected ones. That scales its score, and leaves the other labels' alone.
    """

    def __init__(self, make: Make, model: Any) -> None:
        self.make, self.model = make, model

    def fit(self, X: Floats, y: Truth) -> Self:
        """`model` is already fitted."""
        self.classes_, self._vetoes = self.model.classes_, {}
        for label, (held, rejected) in enumerate(
            zip(y.state.T > ABSENT, y.rejected.T, strict=True)
        ):
            if rejected.any():
                self._vetoes[label] = veto = self.make()
                veto.fit(X[held | rejected], held[held | rejected].astype(int))
        return self

    def presence(self, X: ArrayLike) -> Floats:
        scores = self.model.presence(X)
        for label, veto in self._vetoes.items():
            scores[:, label] *= veto.presence(X)[:, -1]
        return scores

    def predict_proba(self, X: ArrayLike) -> Floats:
        return _shares(self.presence(X))

    def learned(self) -> Arrays:
        return self.model.learned() | _under(VETO, self._vetoes.items())

    def restore(self, arrays: Arrays) -> Self:
        self.model.restore({k: v for k, v in arrays.items() if not k.startswith(f"{VETO}/")})
        self.classes_, own = self.model.classes_, _by_label(arrays, VETO)
        self._vetoes = {label: self.make().restore(each) for label, each in own.items()}
        return self
