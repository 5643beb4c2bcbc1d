"""The robust recipe's network: small, and trained on the user's clips mixed with noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike

from barkwave.classify.network import BatchSize, Channels, LearningRate, Network
from barkwave.errors import BarkwaveError
from barkwave.hints import Count, Decibels, Floats, Ints, Share

if TYPE_CHECKING:
    from torch import Tensor, nn

    from barkwave.classify.neural.training import Course

#: Examples are made afresh at each step, so an epoch only sets the points of the learning curve.
EPOCH_STEPS = 100
WARM_UP = 0.1
PRESENCE_WEIGHT = 0.3


@dataclass(kw_only=True, eq=False, repr=False)
class RobustCNN(Network):
    """Classifies mel power `(bands, frames)` by what rises above its floor, and by the floor.

    Each of `steps` steps draws `batch` pieces of `crop` frames, so the cost does not grow with the
    corpus. A piece is moved by up to `shift` bands and stretched by up to exp(±`stretch`). The
    share `mixup` gets a second call, `reverb` an echo, and `noisy` training noise within `snr_db`.
    `colour_db` is the deviation of a random frequency response.
    """

    takes_noise = True
    usual_feature = "mel-power"

    filters: tuple[Channels, Channels, Channels, Channels] = (24, 48, 64, 192)
    floor_quantile: Annotated[float, Ge(0), Le(0.9)] = 0.4
    steady_dropout: Share = 0.5
    dropout: Share = 0.2
    steps: Count = 8500
    batch: BatchSize = 32
    learning_rate: LearningRate = 4e-3
    weight_decay: Share = 0.05
    smoothing: Share = 0.1
    crop: Annotated[int, Ge(8), Le(2048)] = 128
    shift: Annotated[float, Ge(0), Le(64)] = 2.0
    stretch: Share = 0.2
    mixup: Share = 0.5
    reverb: Share = 0.5
    colour_db: Annotated[float, Ge(0), Le(20)] = 6.0
    noisy: Share = 0.8
    snr_db: tuple[Decibels, Decibels] = (-25.0, 15.0)

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike, noise: ArrayLike | None = None
    ) -> Self:
        """`noise` holds the same feature of windows of training noise."""
        din = self._images(noise) if noise is not None and np.size(noise) else None
        return self._fit(X, y, noise=din)

    def presence(self, X: ArrayLike) -> Floats:
        return self._logits(X).sigmoid().numpy()

    def _images(self, X: ArrayLike) -> Floats:
        images = super()._images(X)
        if images.min() < 0:
            raise BarkwaveError("RobustCNN takes power, never negative; use the mel-power feature.")
        return images

    def _build(self) -> "nn.Module":
        from barkwave.classify.neural.robust_net import FrontEnd, robust_net

        bands, _ = self.input_shape or ()
        front_end = FrontEnd(self.floor_quantile, self.steady_dropout)
        return robust_net(front_end, bands, len(self.classes_), self.filters, self.dropout)

    def _course(self, module: "nn.Module", X: Floats, y: Ints, **extras: Any) -> "Course":
        import torch

        from barkwave.classify.neural.augment import Scenes, Sounds
        from barkwave.classify.neural.training import Batch, Course

        settings = {field.name: getattr(self, field.name) for field in fields(Scenes)}
        settings["crop"] = min(self.crop, X.shape[2])
        scenes = Scenes(**settings)
        calls, labels = Sounds(X), torch.from_numpy(y)
        noise = None if extras["noise"] is None else Sounds(extras["noise"])
        epochs = math.ceil(self.steps / EPOCH_STEPS)
        steps = self.steps // epochs

        def batches() -> Iterator[Batch]:
            return (scenes(calls, labels, noise, self.batch) for _ in range(steps))

        optimiser = torch.optim.AdamW(
            module.parameters(), self.learning_rate, weight_decay=self.weight_decay, fused=True
        )
        return Course(epochs, steps, batches, optimiser, _rise_and_fall, self._loss)

    def _loss(self, logits: "Tensor", heard: "Tensor") -> "Tensor":
        """Train the logits as a softmax, to name one class, and as sigmoids, to detect several."""
        from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

        shares = heard / heard.sum(1, keepdim=True)
        present = binary_cross_entropy_with_logits(logits, (heard > 0).float(), reduction="sum")
        named = cross_entropy(logits, shares, label_smoothing=self.smoothing)
        return named + PRESENCE_WEIGHT * present / len(logits)


def _rise_and_fall(done: float) -> float:
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
