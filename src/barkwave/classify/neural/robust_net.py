"""The layers of `RobustCNN`."""

from functools import reduce

import numpy as np
import torch
from torch import Tensor, nn

TINY = 1e-30
#: Noise power scatters around its floor, so the floor is subtracted this many times.
OVER_SUBTRACTION = 2
#: Each of the three 2-D convolutions halves the bands, and the first two halve the frames.
BAND_STRIDE, TIME_STRIDE = 8, 4
#: The layer that pools over time, and the one that gives the whole clip's logits.
POOLING, DENSE = 14, 17
#: Summing over moments raises a logit by about this much.
POOLING_GAIN = 1.5


class FrontEnd(nn.Module):
    """Power `(batch, bands, frames)` to two views `(batch, 2, bands, frames)`, each in 0…1.

    The first holds what rises above each band's floor, with noisy bands turned down. The second is
    the floor itself, which is where a steady caller lies. Neither depends on the clip's level.
    """

    def __init__(self, floor_quantile: float, steady_dropout: float) -> None:
        super().__init__()
        self.floor_quantile = floor_quantile
        self.steady_dropout = steady_dropout

    def forward(self, batch: Tensor) -> Tensor:
        power = batch.cpu().numpy()  # NumPy sorts and takes roots several times faster
        power = power / (power.max((1, 2), keepdims=True) + TINY)
        ranked = np.sort(power[..., ::2])
        floor = ranked[..., int(self.floor_quantile * ranked.shape[-1]), None]
        usual = np.median(floor, 1, keepdims=True) + 1e-5 * power.mean((1, 2), keepdims=True)
        events = np.maximum(power - OVER_SUBTRACTION * floor, 0) / (floor + usual + TINY)
        events /= events.max((1, 2), keepdims=True) + TINY
        views = np.empty((*power.shape, 2), dtype=np.float32)
        views[..., 0], views[..., 1] = np.sqrt(np.sqrt(events)), np.sqrt(floor)
        if self.training:  # Sometimes hide the floor, or it would give each recording away.
            views[torch.rand(len(views)).numpy() < self.steady_dropout, ..., 1] = 0
        return torch.from_numpy(views).to(batch.device).permute(0, 3, 1, 2)


class BandsToChannels(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 3, 2, 1).flatten(2)[:, None].permute(0, 3, 1, 2)


class PoolTime(nn.Module):
    """Each channel's peak and mean."""

    def forward(self, maps: Tensor) -> Tensor:
        peak = nn.functional.max_pool2d(maps, maps.shape[2:]).flatten(1)
        return torch.cat([peak, maps.mean((2, 3))], dim=1).float()


class RobustNet(nn.Sequential):
    """A clip's logits are the mean of the pooled head's and of the best moments'."""

    def forward(self, power: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        """In training, each moment's logits `(batch, moments, classes)` come too."""
        layers = list(self)
        maps = reduce(lambda value, layer: layer(value), layers[:POOLING], power)
        pooled = reduce(lambda value, layer: layer(value), layers[POOLING : DENSE + 1], maps)
        if len(layers) == DENSE + 1:
            return pooled
        moments = layers[-1](maps[:, :, 0].mT).float()
        logits = (pooled + moments.logsumexp(1) - POOLING_GAIN) / 2
        return (logits, moments) if self.training else logits


def robust_net(
    front_end: FrontEnd, bands: int, classes: int, filters: tuple[int, ...], dropout: float
) -> RobustNet:
    """Three strided 2-D convolutions and one over time, then a dense layer on their pooled maps
    and another on each moment's.
    """
    first, second, third, last = filters
    dense, by_moment = nn.Linear(2 * last, classes), nn.Linear(last, classes)
    nn.init.constant_(dense.bias, -np.log(classes))  # Most classes are absent from a clip.
    nn.init.constant_(by_moment.bias, -np.log(classes) - 1)
    return RobustNet(
        front_end,
        *_block(2, first, (5, 5), (2, 2)),
        *_block(first, second, (3, 3), (2, 2)),
        *_block(second, third, (3, 3), (2, 1)),
        BandsToChannels(),
        *_block(third * -(-bands // BAND_STRIDE), last, (1, 3), (1, 1)),
        PoolTime(),
        nn.BatchNorm1d(2 * last),
        nn.Dropout(dropout),
        dense,
        by_moment,
    )


def _block(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]
) -> list[nn.Module]:
    padding = (kernel[0] // 2, kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]
