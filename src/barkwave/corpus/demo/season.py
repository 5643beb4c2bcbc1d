"""The demo's season: two weeks of short files from three recorders, and the calls that they hold.

Its animals are of the demo corpus's species, and of one more. No individual is in that corpus.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile

from barkwave.core.spreadsheet import delimited
from barkwave.corpus.demo.corpora import MOST_RECORDINGS, Kind, animal
from barkwave.corpus.demo.scenes import Scene
from barkwave.corpus.demo.synthesis import Note, Score, Synthetic, generator, log_uniform
from barkwave.corpus.recording import BACKGROUND
from barkwave.errors import BarkwaveError

#: What `write_season` puts into its folder.
RECORDINGS, CALLS, STRANGER = "recordings", "calls.csv", "stranger.wav"

FIRST_DAY, DAYS, SECONDS = datetime(2024, 5, 1), 14, 10
#: As it does not divide a day, every hour of the day has its turn.
EVERY = timedelta(hours=5)
#: The level of a call's notes, from far away to near. The scenes' is about 0.05.
LEVELS = 0.02, 0.2
INDIVIDUALS = 3  # of a species at a site


class Site(NamedTuple):
    scene: str
    sea_scene: str
    days_off: range


SITES = {
    "brook": Site("water", "sea_wind", range(0)),
    "ridge": Site("wind", "sea_wind", range(5, 9)),
    "verge": Site("traffic", "ship", range(2)),
}


class Habit(NamedTuple):
    hours: tuple[float, ...]  # when it calls most
    spread_hours: float
    #: At each site, the calls in a file at those hours.
    calls: tuple[float, float, float]
    first_day: int = 0

    def expected(self, site: int, when: datetime) -> float:
        apart = min(abs((when.hour - hour + 12) % 24 - 12) for hour in self.hours)
        arrived = (when - FIRST_DAY).days >= self.first_day
        return arrived * self.calls[site] * math.exp(-((apart / self.spread_hours) ** 2) / 2)


#: The corpus's first species have these in turn. Any further ones are absent.
HABITS = (
    Habit((5,), 2.5, (2, 2, 1.5)),
    Habit((12,), 4, (0.6, 0, 1.8)),
    Habit((6, 19), 2, (2, 1.2, 0), first_day=5),
    Habit((20,), 2.5, (2, 0, 1)),
    Habit((14,), 4, (0, 1.5, 0.4)),
    Habit((0,), 2.5, (0, 2.2, 1.2)),
)
STRANGER_HABIT = Habit((2,), 3, (1.5, 0, 0.6))


class Call(NamedTuple):
    label: str
    notes: list[Note]

    @property
    def span(self) -> tuple[float, float]:
        return self.notes[0].start_s, self.notes[-1].start_s + self.notes[-1].seconds


@dataclass(frozen=True)
class Take(Synthetic):
    """Calls in a scene."""

    scene: Scene
    calls: tuple[Call, ...]

    def score(self) -> Score:
        notes, beds = self.scene.score()
        return notes + [note for call in self.calls for note in call.notes], beds


def write_season(folder: Path, *, kind: Kind, classes: int, seed: int, sample_rate: int) -> Path:
    """Make `folder`, unless it is there, and return the folder of recordings inside it.

    The other arguments are those of the study whose model is to scan them.
    """
    if kind == "underwater":
        raise BarkwaveError(
            "The underwater demo has no season. Use a study of animals, birds or fish."
        )
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            _write(made := Path(scratch, "season"), Wildlife(kind, classes, seed), sample_rate)
            try:
                made.rename(folder)
            except OSError:
                if not folder.exists():  # or else another run has made the same
                    raise
    return folder / RECORDINGS


class Wildlife(NamedTuple):
    kind: Kind
    classes: int
    seed: int

    def takes(self) -> Iterator[tuple[str, Take]]:
        """Each recording's path and sound."""
        habits = dict(enumerate(HABITS[: self.classes])) | {self.classes: STRANGER_HABIT}
        for place, (name, site) in enumerate(SITES.items()):
            for number in range(timedelta(days=DAYS) // EVERY):
                when = FIRST_DAY + number * EVERY + timedelta(hours=2 * place)
                if (when - FIRST_DAY).days in site.days_off:
                    continue
                rng = generator(self.seed, name, number)
                calls = [
                    self._call(species, place, rng)
                    for species, habit in habits.items()
                    for _ in range(rng.poisson(habit.expected(place, when)))
                ]
                sound = site.sea_scene if self.kind == "fish" else site.scene
                scene = Scene(self.seed, SECONDS, sound, name, number)
                take = Take(self.seed, SECONDS, scene, tuple(sorted(calls, key=lambda c: c.span)))
                yield f"{RECORDINGS}/{name}/{when:%Y%m%d_%H%M%S}.WAV", take

    def stranger(self) -> Take:
        """One clear call of the species that the corpus lacks, from another place."""
        label, notes = self._sung(self.classes, len(SITES), generator(self.seed))
        call = Call(label, [n._replace(start_s=n.start_s + 0.5, level=LEVELS[1]) for n in notes])
        seconds = max(2, call.span[1] + 0.5)
        return Take(self.seed, seconds, Scene(self.seed, seconds, "wind", STRANGER, 0), (call,))

    def _call(self, species: int, place: int, rng: np.random.Generator) -> Call:
        call = self._sung(species, place, rng)
        start_s, level = rng.uniform(0, SECONDS - call.span[1]), log_uniform(rng, *LEVELS)
        notes = [note._replace(start_s=start_s + note.start_s, level=level) for note in call.notes]
        return call._replace(notes=notes)

    def _sung(self, species: int, place: int, rng: np.random.Generator) -> Call:
        individual = MOST_RECORDINGS + place * INDIVIDUALS + int(rng.integers(INDIVIDUALS))
        label, voice = animal(self.kind, species, individual, SECONDS, self.seed)
        return Call(label, voice.rendition(rng))


def _write(folder: Path, wildlife: Wildlife, sample_rate: int) -> None:
    rows = [["path", "label", "start_s", "end_s"]]
    for path, take in wildlife.takes():
        _record(folder / path, take, sample_rate)
        calls = [[path, call.label, *(f"{at:.3f}" for at in call.span)] for call in take.calls]
        rows += calls or [[path, BACKGROUND, "", ""]]
    _record(folder / STRANGER, wildlife.stranger(), sample_rate)
    (folder / CALLS).write_text("".join(map(delimited, rows)), newline="")


def _record(path: Path, take: Take, sample_rate: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.concatenate(list(take.blocks(sample_rate)))
    soundfile.write(path, samples / max(2, np.abs(samples).max()), sample_rate, "PCM_16")
