"""The layers of `MelCNN`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

POOLED_BLOCKS = 3


class Colour(nn.Module):
    """Scales each image `(batch, rows, columns)` to 0…1 and paints it in jet's three channels."""

    def forward(self, images: Tensor) -> Tensor:
        images = images - images.amin((1, 2), keepdim=True)
        levels = images / images.amax((1, 2), keepdim=True).clamp(min=1e-30)
        centres = levels.new_tensor([3, 2, 1])
        return (1.5 - (4 * levels[..., None] - centres).abs()).clamp(0, 1).permute(0, 3, 1, 2)


def mel_net(
    shape: tuple[int, ...], classes: int, filters: Sequence[int], kernel: int, dropout: float
) -> nn.Sequential:
    """The paper's layers up to the logits. Its last two, softmax and output, need no module."""
    (rows, columns), channels = shape, 3
    layers: list[nn.Module] = [Colour()]
    for block, width in enumerate(filters):
        convolution = nn.Conv2d(channels, width, kernel, padding="same")
        layers += [convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        channels = width
        if block < POOLED_BLOCKS:
            layers.append(nn.MaxPool2d(3, stride=2, padding=1))
            rows, columns = (rows + 1) // 2, (columns + 1) // 2
    head = [nn.Dropout(dropout), nn.Flatten(), nn.Linear(channels * rows, classes)]
    return nn.Sequential(*layers, nn.MaxPool2d((1, columns)), *head)


@torch.inference_mode()
def strongest_channels(network: nn.Module, image: Tensor) -> list[Tensor]:
    """Of each convolution's output for one image, the channel that holds the largest value."""
    maps, found = image[None], []
    for layer in network.children():
        maps = layer(maps)
        if isinstance(layer, nn.Conv2d):
            found.append(maps[0, maps[0].amax((1, 2)).argmax()].clone())
    return found
