"""Made-up noise in the mel-power domain, since the field holds more kinds than any folder does."""

import torch
from torch import Tensor

from barkwave.classify.neural.augment import chance, decibels, uniform

RESONANCES, MOST_DRIPS = 2, 48
#: Exponents stop here, as tinier numbers would slow the arithmetic.
STEEPEST = 30


def din(count: int, bands: int, frames: int) -> Tensor:
    """Power `(count, bands, frames)`: a gusting roar, which may howl, drip or crackle."""
    band = torch.arange(float(bands))[:, None]
    power = decibels(_drift(count, frames, 11) * uniform(count, 0, 6))
    power = power * decibels(-band / bands * uniform(count, 0, 40))
    for _ in range(RESONANCES):
        centre = bands * uniform(count, 0, 1) ** 2 + _drift(count, frames, 6) * uniform(
            count, 0, 2.5
        )
        level = uniform(count, 3, 22) + _drift(count, frames, 7) * uniform(count, 0, 7)
        peak = _bell((band - centre) / uniform(count, 0.5, 2.5))
        power = power * (1 + chance(count, 0.5) * decibels(level) * peak)
    power *= 1 + _drips(count, bands, frames)
    # Higher mel bands are wider, so their power scatters less.
    scatter = -torch.log(torch.rand(count, bands, frames) + 1e-6) - 1
    return power * (1 + scatter * (1 + band / 10) ** -0.5)


def _drips(count: int, bands: int, frames: int) -> Tensor:
    """In half of the pieces, brief sounds at random moments, from narrow blips to clicks."""
    shape = count, MOST_DRIPS, 1
    falls = chance(count, 0.5) * (torch.rand(shape) < uniform(count, 0.1, 1))
    centre = bands * (uniform(count, 0, 1) + uniform(count, 0.1, 0.4) * torch.randn(shape))
    spectra = _bell((torch.arange(bands) - centre) / (0.7 * uniform(count, 0, 3.5).exp()))
    since = torch.arange(frames) - torch.randint(frames, shape)
    decay = torch.exp(-(since.abs() / uniform(count, 0.5, 5)).clamp(max=STEEPEST)) * (since >= 0)
    return spectra.mT @ (decay * falls * decibels(uniform(count, 10, 30) + 6 * torch.randn(shape)))


def _drift(count: int, frames: int, most_turns: int) -> Tensor:
    """`(count, 1, frames)`: straight lines between a few normal draws."""
    turns = torch.randn(count, 1, int(torch.randint(2, most_turns + 1, ())))
    return torch.nn.functional.interpolate(turns, frames, mode="linear", align_corners=True)


def _bell(distance: Tensor) -> Tensor:
    return torch.exp(-distance.square().clamp(max=STEEPEST))
