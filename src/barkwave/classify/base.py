"""The contract between classifiers and the studies and model files that use them."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from barkwave.hints import Floats


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose learned state is plain arrays, which need no pickle.

    Every subclass takes `input_shape` (the feature's `shape`, or None for a plain vector), and
    `seed` if it draws at random. Each attribute that `fit` sets ends in `_` and is a numeric
    array or a flat dict of them.
    """

    #: `fit` takes `validation=(X, y)`, held out of the training side.
    takes_validation: ClassVar[bool] = False
    #: Validation only draws its learning curves, so a detector learns from those clips too.
    only_charts_validation: ClassVar[bool] = False
    #: `fit` takes `noise=X`, the features of training noise.
    takes_noise: ClassVar[bool] = False
    #: `fit` takes a `Truth` for `y` too, and so learns from windows with several labels or none.
    takes_truth: ClassVar[bool] = False
    #: `fit` takes `start`, a pretrained model's own classifier for the labels.
    takes_start: ClassVar[bool] = False
    #: Its scores do not depend on what it is trained on, so it needs no noisy copies.
    is_fixed: ClassVar[bool] = False
    #: It learns a window with several labels from one copy for each. Otherwise, a detector needs
    #: one such classifier for each label.
    learns_from_copies: ClassVar[bool] = False
    #: It trains for minutes, so each fit is a job of its own.
    is_network: ClassVar[bool] = False

    input_shape: tuple[int, ...] | None
    classes_: NDArray[Any]

    def check(self) -> None:
        """Raise `BarkwaveError` if the settings do not suit `input_shape`."""

    def missing_extra(self) -> str | None:
        """The optional extra that this method needs and that is not installed."""
        return None

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Scores `(clips, classes)`; each row sums to 1."""
        raise NotImplementedError("a Classifier must define `predict_proba(X)`")

    def presence(self, X: ArrayLike) -> Floats:
        """Scores `(clips, classes)` in 0…1 for detection, where several classes may be high."""
        return self.predict_proba(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def learned(self) -> dict[str, NDArray[Any]]:
        """All that `fit` found; a dict attribute's entries are named "attribute_/entry"."""
        arrays: dict[str, NDArray[Any]] = {}
        for name, value in vars(self).items():
            if name.endswith("_") and isinstance(value, dict):
                arrays |= {f"{name}/{entry}": np.asarray(item) for entry, item in value.items()}
            elif name.endswith("_"):
                arrays[name] = np.asarray(value)
        for name in [name for name, array in arrays.items() if array.dtype.hasobject]:
            raise TypeError(f"a Classifier may learn only numeric arrays, and {name} is not one")
        return arrays

    def restore(self, arrays: dict[str, NDArray[Any]]) -> Self:
        """The inverse of `learned`. Arrays may come from a stranger's file."""
        for path, array in arrays.items():
            name, _, entry = path.partition("/")
            if not name.endswith("_") or name.startswith("_"):
                raise ValueError(f"{name!r} is not learned state")
            if entry:
                self.__dict__.setdefault(name, {})[entry] = array
            else:
                setattr(self, name, array)
        return self
