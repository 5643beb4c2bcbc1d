"""The base of the networks. It imports PyTorch late, so that settings are checked without it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from barkwave.classify.base import Classifier
from barkwave.errors import BarkwaveError, require_installed
from barkwave.hints import Floats, Ints

if TYPE_CHECKING:
    from torch import Tensor, nn

    from barkwave.classify.neural.training import Course

BatchSize = Annotated[int, Ge(4), Le(4096)]  # Batch normalisation needs several clips.
Channels = Annotated[int, Ge(1), Le(1024)]
Epochs = Annotated[int, Ge(1), Le(10_000)]
LearningRate = Annotated[float, Gt(0), Le(10)]


@dataclass(kw_only=True, eq=False, repr=False)
class Network(Classifier):
    """A classifier of images: `input_shape` is (frequencies, times).

    Fitting sets `weights_` and `history_`: each epoch's `loss`, `accuracy`, `validation_loss` and
    `validation_accuracy`, the last two NaN without validation data. Accuracies lie in 0…1.
    """

    is_network = learns_from_copies = True
    #: A feature that suits the network, for error messages.
    usual_feature: ClassVar[str]

    input_shape: tuple[int, ...] | None = None
    seed: int = 0

    def _build(self) -> "nn.Module":
        """An untrained module that maps `(batch, rows, columns)` to logits."""
        raise NotImplementedError

    def _course(self, module: "nn.Module", X: Floats, y: Ints) -> "Course":
        """Prepare `module` for training on these images, and say how to train it."""
        raise NotImplementedError

    def _smallest(self) -> tuple[int, int]:
        """The fewest rows and columns that the network takes."""
        return 1, 1

    def missing_extra(self) -> str | None:
        return None if find_spec("torch") else "cnn"

    def check(self) -> None:
        shape, least = tuple(self.input_shape or ()), self._smallest()
        if len(shape) != 2 or shape[0] < least[0] or shape[1] < least[1]:
            raise BarkwaveError(
                f"{type(self).__name__} takes images of at least {least[0]} frequencies by "
                f"{least[1]} times, but the feature's shape is {shape or 'a plain vector'}. "
                f"Use a feature such as {self.usual_feature}, with enough bands and long enough "
                "clips."
            )

    def fit(
        self, X: ArrayLike, y: ArrayLike, validation: tuple[ArrayLike, ArrayLike] | None = None
    ) -> Self:
        images = self._images(X)
        codes = self._codes(y, len(images))
        held = None
        if validation is not None and np.size(validation[1]):
            if not np.isin(validation[1], self.classes_).all():
                raise BarkwaveError("Validation clips have a label that no training clip has.")
            held = self._images(validation[0]), self.classes_.searchsorted(validation[1])
        return self._train(lambda module: self._course(module, images, codes), held)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._logits(X).softmax(dim=1).numpy()

    def restore(self, arrays: dict[str, NDArray[Any]]) -> Self:
        self.__dict__.pop("_module", None)
        return super().restore(arrays)

    def _codes(self, y: ArrayLike, clips: int) -> Ints:
        """Sets `classes_`, and gives each clip's place among them."""
        self.classes_, codes = np.unique(np.asarray(y), return_inverse=True)
        if clips != len(codes) or len(self.classes_) < 2:
            raise BarkwaveError("A network needs one label for each clip, and two classes or more.")
        return codes

    def _train(
        self, course: Callable[[Any], "Course"], held: tuple[Floats, Ints] | None = None
    ) -> Self:
        from barkwave.classify.neural.training import seeded, train, weights

        self.__dict__.pop("weights_", None)
        with seeded(self.seed):
            module = self._build()
            self.history_ = train(module, course(module), held)
        self.weights_ = weights(module)
        self.__dict__.pop("_module", None)
        return self

    def _images(self, X: ArrayLike) -> Floats:
        require_installed(type(self).__name__, self.missing_extra())
        self.check()
        rows, shape = np.asarray(X, dtype=np.float32), tuple(self.input_shape or ())
        if rows.shape[1:] not in (shape, (np.prod(shape),)) or not len(rows):
            raise BarkwaveError(f"Expected one or more images {shape}, not shape {rows.shape}.")
        if not np.isfinite([rows.min(), rows.max()]).all():
            raise BarkwaveError("Features hold NaN or infinite values; remove those clips.")
        return rows.reshape(-1, *shape)

    @cached_property
    def _module(self) -> "nn.Module":
        """Built from `weights_` alone, so that a restored model predicts as the fitted one."""
        from barkwave.classify.neural.training import rebuild

        check_is_fitted(self, "weights_")
        return rebuild(self._build, self.weights_)

    def _logits(self, X: ArrayLike) -> "Tensor":
        images = self._images(X)

        from barkwave.classify.neural.training import outputs

        return outputs(self._module, images)
