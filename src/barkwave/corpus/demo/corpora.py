"""The demo's corpora and noise. Listing them synthesises nothing."""

from collections.abc import Iterable
from typing import Literal

from barkwave.corpus.demo.scenes import Scene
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


def demo_noise(*, use: Literal["test", "train"], underwater: bool, seed: int) -> Corpus:
    """Noise labelled by scene. No scene serves both for testing and for training."""
    if use == "train":
        names = (
            ["rain", "surf", "rotor"] if underwater else ["rain", "surf", "fire", "rotor", "saw"]
        )
    else:
        names = [*_SEA] if underwater else ["water", "wind", "traffic", "babble"]
    scenes = _SEA if underwater else {}
    return _corpus(
        (name, Scene(seed, NOISE_SECONDS, scenes.get(name, name), use, take), take)
        for name in names
        for take in range(NOISE_TAKES)
    )


def _member(
    kind: Kind, species: int, individual: int, seconds: float, seed: int
) -> tuple[str, Sound]:
    """A recording's label and sound."""
    if kind != "underwater":
        family = _FAMILIES[kind][species % len(_FAMILIES[kind])]
        label = f"synth-{family}-{species + 1:02}"
        return label, Voice(seed, seconds, family, species, individual)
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
