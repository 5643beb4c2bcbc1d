"""New training examples, made in the mel-power domain, where unrelated sounds simply add."""

import numpy as np
import torch
from torch import Tensor

from barkwave.hints import Floats

TINY = 1e-30


class Sounds:
    """Power spectrograms `(clips, bands, frames)` to cut pieces from."""

    def __init__(self, power: Floats) -> None:
        self.frames = torch.from_numpy(power.transpose(0, 2, 1).copy())
        self.frames /= self.frames.mean((1, 2), keepdim=True) + TINY
        self.loudness = torch.from_numpy(
            np.array([_loudness(each) for each in self.frames.numpy()])
        )

    def pieces(
        self, rows: Tensor, length: int, shifts: Tensor, stretch: float, allowed: Tensor | int = 1
    ) -> tuple[Tensor, Tensor]:
        """`length` frames about a loud and `allowed` moment of each row, and which frames they are.

        They are moved down by `shifts` bands, and stretched in time.
        """
        count, (_, frames, bands) = len(rows), self.frames.shape
        step = uniform(count, -stretch, stretch)[:, 0].exp()
        moment = torch.multinomial(self.loudness[rows] * allowed + 1e-12, 1)
        start = moment - uniform(count, 0.1, 0.9)[:, 0] * length * step
        start = start.clamp(min=-0.15 * length).minimum(frames - 0.85 * length * step)
        times = (start + torch.arange(length) * step).round().long() % frames
        cut = self.frames.flatten(0, 1).index_select(0, (rows[:, None] * frames + times).flatten())
        band = torch.arange(bands)
        source = (band[:, None] + shifts).clamp(0, bands - 1)
        blend = (1 - (source - band).abs_()).clamp_(min=0)
        return blend @ cut.view(count, length, bands).transpose(1, 2), times


def _loudness(frames: Floats) -> Floats:
    """How far each frame rises above the bands' floors, so that a rumble does not count."""
    floor = np.sort(frames[::4], axis=0)[len(frames) // 8]
    above = np.maximum(frames - 3 * floor, 0) / (floor + np.sort(floor)[len(floor) // 2] + 1e-9)
    return np.sqrt(above.sum(axis=1)) + np.float32(1e-6)


def echo(power: Tensor) -> Tensor:
    """An echo with random fine structure, at −13 to 2 dB, that decays over 2 to 14 frames."""
    frame = torch.arange(power.shape[2])
    lag, decay = frame - frame[:, None], uniform(1, 2, 14)[0]
    tail = power @ (torch.exp(-lag.abs() / decay) * (lag > 0) / decay)
    return tail.mul_(torch.rand_like(tail)).mul_(2 * decibels(uniform(len(power), -13, 2)))


def colour(power: Tensor, deviation_db: float) -> Tensor:
    """Apply a smooth random frequency response, in place, as distance and microphones do."""
    order = torch.arange(1.0, 5.0)
    curves = torch.cos(torch.linspace(0, torch.pi, power.shape[1])[:, None] * order) / order
    return power.mul_(decibels(curves @ torch.randn(len(power), 4, 1) * deviation_db))


def unit(power: Tensor) -> Tensor:
    """Scale each clip to a mean of 1, in place."""
    return power.div_(power.mean((1, 2), keepdim=True) + TINY)


def uniform(count: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(count, 1, 1)


def chance(count: int, share: float) -> Tensor:
    return torch.rand(count, 1, 1) < share


def decibels(level: Tensor) -> Tensor:
    return 10 ** (level / 10)
