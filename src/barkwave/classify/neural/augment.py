"""New training examples, made in the mel-power domain, where unrelated sounds simply add."""

from dataclasses import dataclass

import torch
from torch import Tensor

from barkwave.hints import Floats

TINY = 1e-30
#: Noise is shifted, stretched and coloured more than calls are, as the field may hold any noise.
NOISE_SHIFT, NOISE_STRETCH, NOISE_COLOUR_DB = 8.0, 0.3, 10.0


class Sounds:
    """Power spectrograms `(clips, bands, frames)` to cut pieces from."""

    def __init__(self, power: Floats) -> None:
        self.frames = torch.from_numpy(power.transpose(0, 2, 1).copy())
        self.frames /= self.frames.mean((1, 2), keepdim=True) + TINY
        self.loudness = self.frames.sum(2) + 1e-12

    def pieces(self, rows: Tensor, length: int, shift: float, stretch: float) -> Tensor:
        """`length` frames about a loud moment of each row, moved in pitch and stretched in time."""
        count, (_, frames, bands) = len(rows), self.frames.shape
        step = uniform(count, -stretch, stretch)[:, 0].exp()
        moment = torch.multinomial(self.loudness[rows], 1)
        start = moment - uniform(count, 0.1, 0.9)[:, 0] * length * step
        start = start.clamp(min=-0.15 * length).minimum(frames - 0.85 * length * step)
        times = (start + torch.arange(length) * step).round().long() % frames
        cut = self.frames.flatten(0, 1).index_select(0, (rows[:, None] * frames + times).flatten())
        band = torch.arange(bands)
        source = (band[:, None] + uniform(count, -shift, shift)).clamp(0, bands - 1)
        blend = (1 - (source - band).abs_()).clamp_(min=0)
        return blend @ cut.view(count, length, bands).transpose(1, 2)


@dataclass
class Scenes:
    """Draws calls evenly from the classes, and adds second calls, echoes, colour and noise.

    The fields are `RobustCNN`'s settings.
    """

    crop: int
    shift: float
    stretch: float
    mixup: float
    reverb: float
    colour_db: float
    noisy: float
    snr_db: tuple[float, float]

    def __call__(
        self, calls: Sounds, labels: Tensor, noise: Sounds | None, count: int
    ) -> tuple[Tensor, Tensor]:
        """Power `(count, bands, crop)`, and each class's amplitude in it `(count, classes)`."""
        sizes = labels.bincount()
        rows = torch.multinomial(1 / sizes[labels], count, replacement=True)
        power = unit(calls.pieces(rows, self.crop, self.shift, self.stretch))
        heard = torch.nn.functional.one_hot(labels[rows], len(sizes)).float()

        gain = chance(count, self.mixup) * decibels(uniform(count, -10, 0))
        power.addcmul_(power.roll(1, 0), gain)
        heard += gain[:, 0].sqrt() * heard.roll(1, 0)
        echoing = power[: round(count * self.reverb)]
        echoing += echo(echoing)
        power = unit(colour(power, self.colour_db))
        if noise is not None:
            rows = torch.randint(len(noise.frames), (count,))
            din = noise.pieces(rows, self.crop, NOISE_SHIFT, NOISE_STRETCH)
            gain = chance(count, self.noisy) / decibels(uniform(count, *self.snr_db))
            power.addcmul_(unit(colour(din, NOISE_COLOUR_DB)), gain)
        return power, heard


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
