"""Training scenes: pieces of calls with second calls, echoes, colour and noise."""

from dataclasses import dataclass

import torch
from torch import Tensor

from barkwave.classify.neural.augment import Sounds, chance, colour, decibels, echo, uniform, unit
from barkwave.classify.neural.calls import Calls
from barkwave.classify.neural.din import din

#: Noise is shifted, stretched and coloured more than calls are, as the field may hold any noise.
NOISE_SHIFT, NOISE_STRETCH, NOISE_COLOUR_DB = 8.0, 0.3, 10.0
SECOND_CALL_DB = (-15.0, 0.0)
#: Half of the pieces that hold no call get this much noise, which leaves nothing else.
DROWNING = 1e3


@dataclass
class Scenes:
    """The fields are `RobustCNN`'s settings."""

    crop: int
    shift: float
    stretch: float
    mixup: float
    reverb: float
    colour_db: float
    noisy: float
    snr_db: tuple[float, float]
    made_up: float
    strangers: float

    def __call__(self, calls: Calls, noise: Sounds | None, count: int) -> tuple[Tensor, ...]:
        """`Pieces`, where `heard` is each label's amplitude."""
        power, heard, unknown, unasked, moments = calls.draw(
            count, self.crop, self.shift, self.stretch, self.strangers
        )
        has_call = heard.any(1)[:, None, None]
        second = chance(count, self.mixup) & has_call
        gain = second * decibels(uniform(count, *SECOND_CALL_DB))
        unit(power).addcmul_(power.roll(1, 0), gain)
        heard = heard + gain[:, 0].sqrt() * heard.roll(1, 0)
        unknown = unknown | second[:, 0] & unknown.roll(1, 0)
        unasked = unasked | second[:, 0] & unasked.roll(1, 0)
        moments = torch.maximum(moments, second * moments.roll(1, 0))

        echoing = power[: round(count * self.reverb)]
        echoing += echo(echoing)
        power = unit(colour(power, self.colour_db))
        gain = chance(count, self.noisy) / decibels(uniform(count, *self.snr_db))
        gain[~has_call & chance(count, 0.5)] = DROWNING
        power.addcmul_(self._noise(noise, *power.shape), gain)
        return power, heard, unknown, unasked, moments

    def _noise(self, noise: Sounds | None, count: int, bands: int, frames: int) -> Tensor:
        real = 0 if noise is None else round(count * (1 - self.made_up))
        pieces = [din(count - real, bands, frames)] if real < count else []
        if noise is not None and real:
            rows = torch.randint(len(noise.frames), (real,))
            shifts = uniform(real, -NOISE_SHIFT, NOISE_SHIFT)
            pieces.append(noise.pieces(rows, frames, shifts, NOISE_STRETCH)[0])
        return unit(colour(torch.cat(pieces)[torch.randperm(count)], NOISE_COLOUR_DB))
