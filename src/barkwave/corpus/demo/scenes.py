"""Invented noise scenes, on land and under water."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from barkwave.corpus.demo.synthesis import Bed, Note, Score, Synthetic, generator, log_uniform
from barkwave.hints import Floats


def _scatter(rng: Generator, seconds: float, per_second: float, **ranges: Any) -> list[Note]:
    """Notes at random times. A field is fixed, or drawn from a range; `length_s` is required."""
    notes = []
    for start_s in rng.uniform(-1, seconds, round(per_second * (seconds + 1))).tolist():
        fields: dict[str, Any] = {
            name: rng.uniform(*value) if isinstance(value, tuple) else value
            for name, value in ranges.items()
        }
        notes.append(Note(start_s, fields.pop("length_s"), **fields))
    return notes


def _drone(rng: Generator, seconds: float, pitch_hz: float, **fields: Any) -> list[Note]:
    """A machine that never stops: long notes, each fading into the next."""
    return [
        Note(start_s, 4, pitch_hz * rng.uniform(0.99, 1.01), **fields)
        for start_s in np.arange(-2, seconds, 2.5).tolist()
    ]


def water(rng: Generator, seconds: float) -> Score:
    bubbles = _scatter(
        rng, seconds, 30, length_s=(0.02, 0.06), pitch_hz=(400, 3200), glide=0.25, level=(0, 0.07)
    )
    return bubbles, [Bed(0.05, log_uniform(rng, 300, 500), 3000, 1.5, swell=0.15, swell_hz=5)]


def wind(rng: Generator, seconds: float) -> Score:
    gusts = Bed(0.04, 40, log_uniform(rng, 300, 600), 1.5, swell=0.4)
    return [], [gusts, Bed(0.012, 500, log_uniform(rng, 1000, 2500), swell=0.4, swell_hz=0.5)]


def traffic(rng: Generator, seconds: float) -> Score:
    engines = _scatter(
        rng,
        seconds,
        0.6,
        length_s=(2, 5),
        pitch_hz=(40, 110),
        glide=(-0.2, 0.2),
        harmonics=14,
        formant_hz=(100, 400),
        level=(0.01, 0.04),
    )
    return engines, [Bed(0.035, 40, 250), Bed(0.025, 700, 1200, 2, swell=0.45, swell_hz=0.15)]


def babble(rng: Generator, seconds: float) -> Score:
    syllables = _scatter(
        rng,
        seconds,
        30,
        length_s=(0.1, 0.3),
        pitch_hz=(95, 260),
        glide=(-0.2, 0.2),
        harmonics=22,
        formant_hz=(300, 1400),
        level=(0.005, 0.035),
    )
    return syllables, [Bed(0.015, 200, 1500, swell=0.3, swell_hz=4)]


def rain(rng: Generator, seconds: float) -> Score:
    drops = _scatter(rng, seconds, 20, length_s=(0.01, 0.02), pitch_hz=(900, 7000), level=(0, 0.1))
    return drops, [Bed(0.05, log_uniform(rng, 200, 900), 6000)]


def surf(rng: Generator, seconds: float) -> Score:
    return [], [Bed(0.04, 100, log_uniform(rng, 600, 2000), swell=0.5, swell_hz=0.15)]


def fire(rng: Generator, seconds: float) -> Score:
    return [], [Bed(0.04, 30, 200), Bed(0.006, 800, 5000, swell=1, swell_hz=14)]


def rotor(rng: Generator, seconds: float) -> Score:
    blades = _drone(rng, seconds, rng.uniform(18, 30), harmonics=24, formant_hz=150, level=0.04)
    return blades, [Bed(0.035, 80, 900, swell=0.3, swell_hz=12)]


def saw(rng: Generator, seconds: float) -> Score:
    pitch_hz = rng.uniform(110, 200)
    motor = _drone(rng, seconds, pitch_hz, harmonics=30, vibrato=0.08, flutter_hz=0.7, level=0.05)
    return motor, [Bed(0.02, 300, 4000)]


def ship(rng: Generator, seconds: float) -> Score:
    pitch_hz, formant_hz = log_uniform(rng, 20, 70), log_uniform(rng, 100, 450)
    engine = _drone(rng, seconds, pitch_hz, harmonics=20, formant_hz=formant_hz, level=0.04)
    wake = Bed(log_uniform(rng, 0.02, 0.05), 30, log_uniform(rng, 200, 800), 1, 0.25, 4)
    return engine, [wake]


def sea_wind(rng: Generator, seconds: float) -> Score:
    low_hz, high_hz = log_uniform(rng, 80, 350), log_uniform(rng, 500, 1500)
    return [], [Bed(log_uniform(rng, 0.03, 0.06), low_hz, high_hz, swell=0.25, swell_hz=0.2)]


SCENES: dict[str, Callable[[Generator, float], Score]] = {
    scene.__name__: scene
    for scene in (water, wind, traffic, babble, rain, surf, fire, rotor, saw, ship, sea_wind)
}


@dataclass(frozen=True)
class Scene(Synthetic):
    """One take of a scene. Takes for different uses share no sound."""

    name: str
    use: str
    take: int

    def score(self) -> Score:
        return SCENES[self.name](generator(self.digest), self.seconds)


@dataclass(frozen=True)
class Transposed(Scene):
    """A scene played `speed` times as fast, which multiplies every frequency in it by that."""

    speed: float

    @property
    def sample_rate(self) -> int:
        return round(super().sample_rate * self.speed)

    def score(self) -> Score:
        notes, beds = SCENES[self.name](generator(self.digest), self.seconds * self.speed)
        if self.speed > 1:  # a fast swell would become a train of clicks, which is a bat's call
            beds = [bed._replace(swell_hz=min(bed.swell_hz, 1) / self.speed) for bed in beds]
        return notes, beds

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        return self._play(self.seconds * self.speed, round(sample_rate / self.speed))
