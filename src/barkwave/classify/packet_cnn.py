"""The seven-layer network that Chen et al. use for underwater sounds."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from annotated_types import Ge, Le

from barkwave.classify.network import BatchSize, Channels, Epochs, LearningRate, Network
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints, Share

if TYPE_CHECKING:
    from torch import nn

    from barkwave.classify.neural.training import Course

Size = Annotated[int, Ge(1), Le(1024)]

#: The most activations in one batch. Training needs about 20 bytes for each.
MAX_ACTIVATIONS = 200_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class PacketCNN(Network):
    """One convolution, batch normalisation, ReLU and a dense layer, on a packet image.

    Each column of the image is repeated `hold` times, so that the (32, 100) coefficients of a
    packet image act as the paper's (32, 3200). SGD with momentum trains it until the validation
    loss has not fallen for `patience` epochs.
    """

    takes_validation = True
    usual_feature = "packet-image"

    hold: Size = 32
    filters: Channels = 16
    kernel: Size = 15
    stride: tuple[Size, Size] = (3, 2)
    epochs: Epochs = 30
    patience: Epochs = 5
    batch: BatchSize = 32
    learning_rate: LearningRate = 1e-4
    momentum: Share = 0.9

    def check(self) -> None:
        super().check()
        places = math.prod(self.input_shape or ()) * self.hold // math.prod(self.stride)
        if places * self.filters * self.batch > MAX_ACTIVATIONS:
            raise BarkwaveError(
                f"Images {self.input_shape} held {self.hold} times are too large for PacketCNN. "
                "Lower `hold` or `batch`, or use shorter clips."
            )

    def _smallest(self) -> tuple[int, int]:
        return self.kernel, math.ceil(self.kernel / self.hold)

    def _build(self) -> "nn.Module":
        from barkwave.classify.neural.packet_net import HeldConvolution, packet_net

        down, across = self.stride
        convolution = HeldConvolution(self.filters, self.kernel, (down, across), self.hold)
        return packet_net(self.input_shape or (), len(self.classes_), convolution)

    def _course(self, module: Any, X: Floats, y: Ints) -> "Course":
        from torch.optim import SGD

        from barkwave.classify.neural.training import shuffled

        mean = X.mean(dtype=np.float64)
        variance = np.mean([np.square(image - mean).mean() for image in X])  # X is not copied.
        module[0].mean.fill_(mean)
        module[0].deviation.fill_(math.sqrt(variance) or 1.0)
        optimiser = SGD(module.parameters(), self.learning_rate, self.momentum)
        return shuffled(X, y, self.batch, optimiser, epochs=self.epochs, patience=self.patience)
