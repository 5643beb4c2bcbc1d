"""The 24-layer network that Qiu et al. use for birds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import ArrayLike

from barkwave.classify.network import BatchSize, Channels, Epochs, LearningRate, Network
from barkwave.hints import Floats, Ints, Share

if TYPE_CHECKING:
    from torch import nn

    from barkwave.classify.neural.training import Course


@dataclass(kw_only=True, eq=False, repr=False)
class MelCNN(Network):
    """Five convolutions on a spectrogram `(bands, frames)` that is coloured as an image.

    `filters` gives each convolution's channels, and `kernel` their size. After the share
    `drop_after` of the `epochs`, the learning rate is multiplied by `drop_factor`. Only SGD uses
    `momentum`. Validation clips serve only to draw the learning curves.
    """

    takes_validation = only_charts_validation = True
    usual_feature = "log-mel"

    filters: tuple[Channels, Channels, Channels, Channels, Channels] = (12, 24, 48, 48, 48)
    kernel: Annotated[int, Ge(1), Le(15)] = 3
    dropout: Share = 0.2
    epochs: Epochs = 100
    batch: BatchSize = 128
    optimiser: Literal["adam", "sgd"] = "adam"
    learning_rate: LearningRate = 1e-3
    momentum: Share = 0.9
    drop_after: Share = 0.9
    drop_factor: Share = 0.1

    def strongest_channels(self, row: ArrayLike) -> list[Floats]:
        """For one clip's features, each convolution's most active channel `(rows, columns)`."""
        image = self._images(np.asarray(row).reshape(1, -1))[0]

        import torch

        from barkwave.classify.neural.mel_net import strongest_channels

        return [found.numpy() for found in strongest_channels(self._module, torch.tensor(image))]

    def _build(self) -> "nn.Module":
        from barkwave.classify.neural.mel_net import mel_net

        shape = self.input_shape or ()
        return mel_net(shape, len(self.classes_), self.filters, self.kernel, self.dropout)

    def _course(self, module: "nn.Module", X: Floats, y: Ints) -> "Course":
        from torch.optim import SGD, Adam

        from barkwave.classify.neural.training import shuffled

        optimiser = (
            Adam(module.parameters(), self.learning_rate)
            if self.optimiser == "adam"
            else SGD(module.parameters(), self.learning_rate, self.momentum)
        )
        return shuffled(X, y, self.batch, optimiser, epochs=self.epochs, schedule=self._schedule)

    def _schedule(self, done: float) -> float:
        return self.drop_factor if done > self.drop_after else 1.0
