"""Invented animals. A species has a phrase; each individual, and each rendition, varies it."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from barkwave.corpus.demo.synthesis import Bed, Note, Score, Synthetic, generator, log_uniform

Range = tuple[float, float]


class Family(NamedTuple):
    """The ranges from which a species' phrase is drawn."""

    pitch_hz: Range
    note_s: Range
    notes: tuple[int, int]
    formant_hz: Range
    harmonics: int = 3
    formant_octaves: float = 1.0
    bend: float = 0.3  # the most glide and arch
    vibrato: float = 0.0
    tremolo: float = 0.0
    flutter_hz: Range = (8, 30)
    rest_s: Range = (0.3, 0.9)


BIRDS = {
    "whistler": Family((1000, 2700), (0.15, 0.45), (2, 4), (900, 2000)),
    "chirper": Family((1200, 2600), (0.05, 0.12), (3, 7), (900, 2500), bend=0.5),
    "warbler": Family((1100, 2700), (0.12, 0.4), (2, 5), (900, 2000), vibrato=0.1),
    "triller": Family((1200, 2800), (0.4, 1.0), (1, 2), (900, 2500), tremolo=1, vibrato=0.03),
    "squawker": Family((350, 900), (0.1, 0.35), (2, 4), (1200, 3000), 10, tremolo=0.6),
}
MAMMALS = {
    "howler": Family((250, 750), (0.6, 1.3), (1, 1), (400, 1500), 8, vibrato=0.02),
    "barker": Family((200, 600), (0.08, 0.2), (2, 5), (600, 2000), 12, bend=0.5),
    "growler": Family((70, 180), (0.4, 1.0), (1, 2), (300, 1100), 20, bend=0.15, tremolo=0.7),
}
# A drumming muscle's pulse rate is the pitch, and the swim bladder is the resonance.
_drum = partial(Family, harmonics=32, formant_octaves=0.6, bend=0.08, rest_s=(0.15, 0.5))
FISH = {
    "drummer": _drum((38, 44), (0.4, 0.7), (1, 2), (340, 380)),
    "croaker": _drum((62, 72), (0.12, 0.2), (3, 5), (450, 500)),
    "knocker": _drum((46, 54), (0.06, 0.1), (4, 7), (580, 650)),
}
FAMILIES = BIRDS | MAMMALS | FISH


@dataclass(frozen=True)
class Voice(Synthetic):
    """One individual calling over and over, with the noise of its own site."""

    family: str
    species: int
    individual: int

    def rendition(self, rng: np.random.Generator) -> list[Note]:
        """Its phrase, sung once from time 0."""
        return _vary(self._own()[0], rng, amount=0.4)

    def score(self) -> Score:
        family, (phrase, rng) = FAMILIES[self.family], self._own()
        level, high_hz = log_uniform(rng, 0.002, 0.03), log_uniform(rng, 300, 4000)
        site = Bed(level, 40, high_hz, swell=rng.uniform(0, 0.4))
        notes: list[Note] = []
        time = rng.uniform(0, family.rest_s[0])
        while time < self.seconds:
            rendition = _vary(phrase, rng, amount=0.4)
            notes += [note._replace(start_s=time + note.start_s) for note in rendition]
            time = notes[-1].start_s + notes[-1].seconds + rng.uniform(*family.rest_s)
        return notes, [site]

    def _own(self) -> tuple[list[Note], np.random.Generator]:
        """Its own way with its species' phrase, and its further draws."""
        species = (self.seed, self.family, self.species)
        rng = generator(*species, self.individual)
        return _vary(_phrase(FAMILIES[self.family], generator(*species)), rng, amount=1), rng


def _phrase(family: Family, rng: np.random.Generator) -> list[Note]:
    """A species' song: two kinds of note, in an order of its own."""
    pitch_hz, formant_hz = log_uniform(rng, *family.pitch_hz), log_uniform(rng, *family.formant_hz)
    kinds = [
        Note(
            start_s=0,
            seconds=log_uniform(rng, *family.note_s),
            pitch_hz=pitch_hz * (1 + family.bend * rng.uniform(-0.5, 0.5)),
            glide=family.bend * rng.uniform(-1, 1),
            arch=family.bend * rng.uniform(-0.5, 0.5),
            vibrato=family.vibrato * rng.uniform(0.4, 1),
            tremolo=family.tremolo,
            flutter_hz=log_uniform(rng, *family.flutter_hz),
            harmonics=family.harmonics,
            formant_hz=formant_hz,
            formant_octaves=family.formant_octaves,
        )
        for _ in range(2)
    ]
    spacing, time, phrase = rng.uniform(1.1, 1.7), 0.0, []
    for kind in rng.integers(2, size=rng.integers(*family.notes, endpoint=True)):
        phrase.append(kinds[kind]._replace(start_s=time))
        time += spacing * kinds[kind].seconds
    return phrase


def _vary(phrase: list[Note], rng: np.random.Generator, amount: float) -> list[Note]:
    """The same phrase a little higher or lower, faster or slower, brighter or duller."""
    deviations = amount * np.array([0.03, 0.1, 0.08, 0.2, 0.25])
    pitch, tempo, formant, bend, level = np.exp(deviations * rng.uniform(-1.7, 1.7, 5)).tolist()
    return [
        note._replace(
            start_s=note.start_s * tempo,
            seconds=note.seconds * tempo,
            pitch_hz=note.pitch_hz * pitch,
            formant_hz=note.formant_hz * formant,
            glide=note.glide * bend,
            level=note.level * level,
        )
        for note in phrase
    ]
