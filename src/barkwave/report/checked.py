"""What `barkwave check` would say of a study, and which of its recipes cannot hear the calls."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.corpus import bands
from barkwave.corpus.check import band_problems, listing_problems
from barkwave.corpus.recording import BACKGROUND
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.recipe import AnyRecipe, Recipe

TRY_FIELD = (
    "The study `field` suits these calls better, once `barkwave init DIR --corpus PATH` has fitted "
    "it to them: snakemake --cores all results/field/leaderboard.csv"
)


class Checked(NamedTuple):
    warnings: list[str]
    #: The recipes that cannot hear the calls.
    deaf: list[str]


class Hearing(NamedTuple):
    """The sample rate of a recipe, and the frequencies that its feature takes in."""

    rate: int
    low_hz: float
    high_hz: float


def checked(graph: Graph, recipes: Mapping[str, AnyRecipe]) -> Artifact:
    """A `Checked`. It is an artifact because finding the calls means decoding recordings."""
    rate = graph.framing.sample_rate
    labels, listed = _of_corpus(graph)
    return artifact(
        "report",
        judge,
        labels=labels,
        measured=graph.bands,
        listed=listed,
        recipes={
            name: tuple(_hearing(member, rate) for member, _ in recipe.members)
            for name, recipe in recipes.items()
        },
        sample_rate=rate,
        rumble_hz=graph.framing.rumble_hz,
        follows_paper=graph.study.paper is not None,
    )


def judge(
    labels: Sequence[str],
    measured: NDArray[np.float64],
    listed: Sequence[str],
    recipes: Mapping[str, Sequence[Hearing]],
    sample_rate: int,
    rumble_hz: float,
    follows_paper: bool,
) -> Checked:
    calls = bands.named(labels, measured)
    deaf = [
        name
        for name, members in recipes.items()
        if all(bands.is_deaf(calls, each.low_hz, each.high_hz) for each in members)
    ]
    said = []
    if deaf:
        said.append(f"{', '.join(deaf)} cannot hear the calls, which lie from {bands.span(calls)}.")
    problems = [each.message for each in band_problems(calls, sample_rate, rumble_hz)]
    said += problems
    inside = sum(rumble_hz <= band.median_hz <= sample_rate / 2 for band in calls.values())
    if problems and (follows_paper or 2 * inside < len(calls)):
        said.append(TRY_FIELD)
    rates = {name: max(each.rate for each in members) for name, members in recipes.items()}
    for rate in sorted(set(rates.values()) - {sample_rate}):
        names = [name for name in recipes if rates[name] == rate and name not in deaf]
        if names and (lost := bands.above_nyquist(calls, rate)):
            said.append(f"{', '.join(names)}: {lost}")
    return Checked([*said, *listed], deaf)


@lru_cache(maxsize=1)  # every output of a study asks
def _of_corpus(graph: Graph) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The classes in the order of `graph.bands`, and the warnings that need no audio."""
    study, sources = graph.study, graph.sources
    classes = bands.by_class(sources.recordings)
    classes.pop(BACKGROUND, None)
    # Where every fold is tested, a class need not have a group in each of many folds.
    folds = min(study.split.folds, 3) if study.split.evaluate == "all" else study.split.folds
    problems = listing_problems(
        sources.corpus, classes, study.sample_rate, folds if study.split.by == "group" else None
    )
    return tuple(classes), tuple(each.message for each in problems)


def _hearing(recipe: Recipe, study_rate: int) -> Hearing:
    settings = recipe.feature.settings
    rate = min(study_rate, recipe.sample_rate or study_rate)
    high_hz = min(rate / 2, settings.get("high_hz") or rate)
    if recipe.feature.name == "embedding":
        high_hz = min(high_hz, recipe.feature.build().highest_hz())
    low_hz = settings.get("low_hz", 0)
    return Hearing(rate, rate / 320 if low_hz is None else low_hz, high_hz)  # mel-power's default
