"""The layers of `PacketCNN`."""

import math

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Shifts and scales images `(batch, rows, columns)`, and gives them a channel."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(()))
        self.register_buffer("deviation", torch.ones(()))

    def forward(self, images: Tensor) -> Tensor:
        return ((images - self.mean) / self.deviation)[:, None]


class HeldConvolution(nn.Conv2d):
    """The convolution of an image in which each column is repeated `hold` times.

    The wide image is never made. Taps that fall on one held column are summed, once for each
    phase of the kernel against the columns, and those narrow kernels run on the narrow image.
    """

    def __init__(self, filters: int, kernel: int, stride: tuple[int, int], hold: int) -> None:
        super().__init__(1, filters, kernel, stride)
        self.hold = hold

    def output_shape(self, rows: int, columns: int) -> tuple[int, int]:
        kernel, (down, across) = self.kernel_size[0], self.stride
        return (rows - kernel) // down + 1, (columns * self.hold - kernel) // across + 1

    def forward(self, images: Tensor) -> Tensor:
        kernel, (down, across) = self.kernel_size[0], self.stride
        period = math.lcm(self.hold, across)
        starts = torch.arange(0, period, across)
        columns = nn.functional.one_hot((starts[:, None] + torch.arange(kernel)) // self.hold)
        narrow = torch.einsum("fcij,pjk->pfcik", self.weight, columns.to(self.weight))
        assert self.bias is not None
        phased = nn.functional.conv2d(
            nn.functional.pad(images, (0, narrow.shape[-1] - 1)),
            narrow.flatten(0, 1).to(memory_format=torch.channels_last),
            self.bias.repeat(len(starts)),
            stride=(down, period // self.hold),
        )
        rows, width = self.output_shape(*images.shape[2:])
        wide = phased.permute(0, 2, 3, 1).reshape(len(images), rows, -1, self.out_channels)
        return wide[:, :, :width].contiguous().permute(0, 3, 1, 2)


class FlattenChannelsLast(nn.Module):
    """Flattens in the order of memory, which saves a copy."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def packet_net(shape: tuple[int, ...], classes: int, convolution: HeldConvolution) -> nn.Sequential:
    """The paper's layers up to the logits. Its last two, softmax and output, need no module."""
    filters = convolution.out_channels
    return nn.Sequential(
        Standardise(),
        convolution,
        nn.BatchNorm2d(filters),
        nn.ReLU(inplace=True),
        FlattenChannelsLast(),
        nn.Linear(filters * math.prod(convolution.output_shape(*shape)), classes),
    )
