"""The robust recipe's network: small, and trained on the user's clips mixed with noise."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike

from barkwave.classify.network import BatchSize, Channels, LearningRate, Network
from barkwave.core.truth import Truth
from barkwave.errors import BarkwaveError
from barkwave.hints import Count, Decibels, Floats, Share

if TYPE_CHECKING:
    from torch import Tensor, nn

    from barkwave.classify.neural.training import Course

#: Examples are made afresh at each step, so an epoch only sets the points of the learning curve.
EPOCH_STEPS = 100
WARM_UP = 0.1
#: The weight of naming one class, beside that of detecting each.
NAMING_WEIGHT = 0.3
#: A sound that nobody has labelled is mostly some other animal, so it counts partly as absence.
UNKNOWN_WEIGHT = 0.5


@dataclass(kw_only=True, eq=False, repr=False)
class RobustCNN(Network):
    """Classifies mel power `(bands, frames)` by what rises above its floor, and by the floor.

    Each of `steps` steps draws `batch` pieces of `crop` frames, so the cost does not grow with the
    corpus. A piece is moved by up to `shift` bands and stretched by up to exp(±`stretch`). The
    share `mixup` gets a second call, `reverb` an echo, and `noisy` noise within `snr_db`, of which
    the share `made_up` is synthetic. `colour_db` is the deviation of a random frequency response.
    """

    takes_noise = takes_truth = True
    usual_feature = "mel-power"

    filters: tuple[Channels, Channels, Channels, Channels] = (24, 48, 64, 192)
    floor_quantile: Annotated[float, Ge(0), Le(0.9)] = 0.4
    steady_dropout: Share = 0.5
    dropout: Share = 0.2
    steps: Count = 3000
    batch: BatchSize = 32
    learning_rate: LearningRate = 4e-3
    weight_decay: Share = 0.1
    smoothing: Share = 0.1
    crop: Annotated[int, Ge(8), Le(2048)] = 96
    shift: Annotated[float, Ge(0), Le(64)] = 1.5
    stretch: Share = 0.2
    mixup: Share = 0.8
    reverb: Share = 0.5
    colour_db: Annotated[float, Ge(0), Le(20)] = 6.0
    noisy: Share = 0.7
    snr_db: tuple[Decibels, Decibels] = (-22.0, 22.0)
    made_up: Share = 0.4
    strangers: Share = 0.05

    def fit(  # type: ignore[override]
        self, X: ArrayLike, y: ArrayLike | Truth, noise: ArrayLike | None = None
    ) -> Self:
        """`noise` holds the same feature of windows of training noise."""
        images = self._images(X)
        din = self._images(noise) if noise is not None and np.size(noise) else None
        if isinstance(y, Truth):
            truth, self.background_ = y, y.heard[:, -1].any()
            self.classes_ = np.arange(y.state.shape[1] + self.background_)
        else:
            codes, self.background_ = self._codes(y, len(images)), np.False_
            truth = Truth.of_codes(codes, len(self.classes_))
        return self._train(lambda module: self._scenes(module, images, truth, din))

    def presence(self, X: ArrayLike) -> Floats:
        scores = self._logits(X).sigmoid().numpy()
        if getattr(self, "background_", False):  # What sounds like noise alone names no label.
            scores[:, :-1] *= 1 - scores[:, -1:]
        return scores

    def described(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """`presence`, and the network's embedding of each clip: what its dense layer is given."""
        from barkwave.classify.neural.robust_net import DENSE

        given: list[Floats] = []
        dense = list(self._module.children())[DENSE]
        with dense.register_forward_pre_hook(lambda _, x: given.append(x[0].float().cpu().numpy())):
            return self.presence(X), np.concatenate(given)

    def _images(self, X: ArrayLike) -> Floats:
        images = super()._images(X)
        if images.min() < 0:
            raise BarkwaveError("RobustCNN takes power, never negative; use the mel-power feature.")
        return images

    def _build(self) -> "nn.Module":
        from barkwave.classify.neural.robust_net import FrontEnd, robust_net

        bands, _ = self.input_shape or ()
        front_end = FrontEnd(self.floor_quantile, self.steady_dropout)
        module = robust_net(front_end, bands, len(self.classes_), self.filters, self.dropout)
        if hasattr(self, "weights_") and f"{len(module) - 1}.weight" not in self.weights_:
            del module[-1]  # Model files of format 1 do not score each moment.
        return module

    def _scenes(self, module: "nn.Module", X: Floats, truth: Truth, din: Floats | None) -> "Course":
        import torch

        from barkwave.classify.neural.augment import Sounds
        from barkwave.classify.neural.calls import Calls
        from barkwave.classify.neural.muon import Muon
        from barkwave.classify.neural.scenes import Scenes
        from barkwave.classify.neural.training import Batch, Course

        settings = {field.name: getattr(self, field.name) for field in fields(Scenes)}
        settings["crop"] = min(self.crop, X.shape[2])
        scenes = Scenes(**settings)
        calls, noise = Calls(X, truth), None if din is None else Sounds(din)
        epochs = math.ceil(self.steps / EPOCH_STEPS)
        steps = self.steps // epochs

        def batches() -> Iterator[Batch]:
            for _ in range(steps):
                power, heard, *doubts, moments = scenes(calls, noise, self.batch)
                with_background = torch.column_stack([heard, ~heard.any(1)])
                yield power, with_background[:, : len(self.classes_)], *doubts, moments

        def loss(logits: "Tensor", *rest: "Tensor") -> "Tensor":
            calls.notice(logits.detach().sigmoid().cpu())
            return self._loss(logits, *rest)

        optimiser = Muon(module, self.learning_rate, self.weight_decay)
        return Course(epochs, steps, batches, optimiser, _rise_and_fall, loss)

    def _loss(
        self,
        logits: "Tensor",
        each: "Tensor",
        heard: "Tensor",
        unknown: "Tensor",
        unasked: "Tensor",
        when: "Tensor",
    ) -> "Tensor":
        """Sigmoids detect each label, in the piece and at each moment. A softmax names one."""
        from torch.nn.functional import binary_cross_entropy_with_logits as detecting
        from torch.nn.functional import cross_entropy

        labels, weights = unknown.shape[1], logits.new_ones(logits.shape)
        weights[:, :labels][unknown & (heard[:, :labels] == 0)] = UNKNOWN_WEIGHT
        # What was mistaken for one label is often another, so a no says nothing of the rest.
        weights[:, :labels][unasked & (heard[:, :labels] == 0)] = 0
        whole = ~unasked.any(1)
        weights[:, labels:][~whole & ~heard[:, :labels].any(1)] = 0
        present = detecting(logits, (heard > 0).float(), weights, reduction="sum")
        known = weights[:, None, :labels]
        timed = detecting(each[..., :labels], when, known, reduction="sum") / when.shape[1]
        shares = heard[whole] / heard[whole].sum(1, keepdim=True)
        named = cross_entropy(
            logits[whole], shares, label_smoothing=self.smoothing, reduction="sum"
        )
        return (present + timed) / len(logits) + NAMING_WEIGHT * (named / len(logits))


def _rise_and_fall(done: float) -> float:
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
