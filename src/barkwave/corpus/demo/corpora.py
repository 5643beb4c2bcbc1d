"""The demo's corpora and noise. Listing them synthesises nothing."""

import math
from collections.abc import Iterable
from typing import Literal

from barkwave.corpus.demo.scenes import Scene, Transposed
from barkwave.corpus.demo.voices import BIRDS, FISH, MAMMALS, Voice
from barkwave.corpus.recording import Corpus, Recording, Sound
from barkwave.errors import BarkwaveError

Kind = Literal["animals", "fish", "underwater", "birds"]

MOST_RECORDINGS = 1_000_000
MOST_SECONDS = 3600
NOISE_TAKES = 2
NOISE_SECONDS = 30.0

_FAMILIES = {"animals": [*BIRDS, *MAMMALS], "birds": [*BIRDS], "fish": [*FISH]}
_MOST_CLASSES = {"animals": 10_000, "birds": 10_000, "fish": len(FISH), "underwater": 3}
_SEA = {"ship": "ship", "wind": "sea_wind"}
#: The scenes on land, and under water, suit calls that lie above a `rumble_hz` in this range.
_SUITED_RUMBLE_HZ = {False: (150, 500), True: (20, 500)}


def demo_corpus(*, kind: Kind, classes: int, recordings: int, seconds: float, seed: int) -> Corpus:
    """`recordings` individuals of each class, each its own group, calling for `seconds`.

    Asking for more classes or recordings leaves the earlier ones as they are.
    """
    for name, value, most in (
        ("classes", classes, _MOST_CLASSES[kind]),
        ("recordings", recordings, MOST_RECORDINGS // max(1, classes)),
        ("seconds", seconds, MOST_SECONDS),
    ):
        if not 0 < value <= most:
            raise BarkwaveError(
                f"The {kind} demo cannot have {name}: {value}. Set it above 0 and at most {most}."
            )
    return _corpus(
        (*_member(kind, species, individual, float(seconds), seed), individual)
        for species in range(classes)
        for individual in range(recordings)
    )


def demo_noise(
    *,
    use: Literal["test", "train"],
    underwater: bool,
    seed: int,
    sample_rate: int = 8000,
    rumble_hz: float = 300,
) -> Corpus:
    """Noise labelled by scene, in the band of a study with this `sample_rate` and `rumble_hz`.

    No scene serves both for testing and for training.
    """
    if use == "train":
        names = (
            ["rain", "surf", "rotor"] if underwater else ["rain", "surf", "fire", "rotor", "saw"]
        )
    else:
        names = [*_SEA] if underwater else ["water", "wind", "traffic", "babble"]
    scenes = _SEA if underwater else {}
    speed = _speed(sample_rate, rumble_hz, underwater)

    def scene(name: str, take: int) -> Scene:
        if speed == 1:
            return Scene(seed, NOISE_SECONDS, name, use, take)
        # Higher calls get shorter clips, so they need less noise, and each second costs more.
        return Transposed(seed, math.ceil(NOISE_SECONDS / speed**0.5), name, use, take, speed)

    return _corpus(
        (name, scene(scenes.get(name, name), take), take)
        for name in names
        for take in range(NOISE_TAKES)
    )


def animal(
    kind: Kind, species: int, individual: int, seconds: float, seed: int
) -> tuple[str, Voice]:
    """Its label and its voice."""
    family = _FAMILIES[kind][species % len(_FAMILIES[kind])]
    return f"synth-{family}-{species + 1:02}", Voice(seed, seconds, family, species, individual)


def _speed(sample_rate: int, rumble_hz: float, underwater: bool) -> float:
    """How much faster the scenes are played to reach a study's band: a power of two.

    The band is judged from parameters, not from the calls, so a new recording changes no noise.
    """
    lowest, highest = _SUITED_RUMBLE_HZ[underwater]
    speed = max(rumble_hz, 1) / min(max(rumble_hz, lowest), highest)
    if sample_rate > 48_000:  # only ultrasound needs such a rate
        speed = max(speed, sample_rate / 24_000)
    return 2.0 ** round(math.log2(speed))


def _member(
    kind: Kind, species: int, individual: int, seconds: float, seed: int
) -> tuple[str, Sound]:
    """A recording's label and sound."""
    if kind != "underwater":
        return animal(kind, species, individual, seconds, seed)
    if species == 0:
        fish = individual % len(FISH)
        return "synth-fish", Voice(seed, seconds, [*FISH][fish], fish, individual)
    name, scene = [*_SEA.items()][species - 1]
    return f"synth-{name}", Scene(seed, seconds, scene, "corpus", individual)


def _corpus(members: Iterable[tuple[str, Sound, int]]) -> Corpus:
    recordings = {}
    for label, sound, number in members:
        path = f"{label}/synthetic-{number + 1:02}"
        recordings[path] = Recording(path=path, sound=sound, group=path, label=label)
    return Corpus(tuple(recordings[path] for path in sorted(recordings)))
