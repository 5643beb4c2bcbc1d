"""Paper B (Chen et al.): band energy of fish sounds."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from barkwave.core.seeds import seed_for
from barkwave.corpus import splits
from barkwave.corpus.splits import Mask
from barkwave.errors import BarkwaveError, about
from barkwave.report.papers import common
from barkwave.report.papers.common import CLEAN, Offers, Run, figure, plain_recipes
from barkwave.report.papers.steps import b_outputs
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.papers import PaperB
from barkwave.study.params import Study
from barkwave.study.recipe import Recipe
from barkwave.study.training import Fit

CAPTIONS = {
    "energy_maps.png": "Time–frequency maps: each packet's energy, frame by frame, in one "
    f"recording's clips of each species (up to {common.CLASSES_SHOWN}), laid end to end.",
    "band_energy.png": "Band energy of each species: the median over its clips and, with few "
    "species, the middle half of them.",
    "swap.csv": "Percent correct when the clips are halved: by cross-validation within the "
    "training half, and on the test half. Beside each, the same with the halves swapped.",
    "scores.png": "Prediction scores for test clips after the swap. A bar is a clip, and its "
    "tallest segment is the prediction.",
}

#: The paper's maps are ten minutes wide.
MAP_SECONDS = 600


def offered(study: Study, paper: PaperB) -> Offers:
    if energy := list(_energy_recipes(study)):
        needs = Needs("features", energy[:1], CLEAN.noise)
        yield needs, {"energy_maps.png": energy_maps, "band_energy.png": band_energy}
    if quick := _quick_recipes(study):
        goal, after = partial(swap, paper=paper), Needs("features", list(quick), CLEAN.noise)
        fits = len(quick) * 2 * (1 + paper.validation_folds)
        extra = Extra("swap", goal, after, list(quick.values()), fits)
        yield extra, {"swap.csv": swap}
        if quick.keys() & paper.scores:
            yield extra, {"scores.png": scores}


def energy_maps(graph: Graph, paper: PaperB) -> Artifact:
    recipe = graph.bind(next(iter(_energy_recipes(graph.study).values())))
    count = max(1, MAP_SECONDS * graph.framing.sample_rate // graph.framing.length)
    audio = [
        common.audio_of(graph, clips, CLEAN, recipe) for clips in common.examples(graph, count)
    ]
    return figure(
        graph, b_outputs.energy_maps, {}, audio=audio, feature=recipe.feature, labels=graph.labels
    )


def band_energy(graph: Graph, paper: PaperB) -> Artifact:
    recipe = graph.bind(next(iter(_energy_recipes(graph.study).values())))
    features = common.features_of(graph, np.ones(len(graph.table), dtype=bool), recipe)
    return figure(
        graph,
        b_outputs.band_energy,
        {},
        features=features,
        table=graph.clips,
        feature=recipe.feature,
    )


def swap(graph: Graph, paper: PaperB) -> Artifact:
    recipes, first = _quick_recipes(graph.study), _first_half(graph)
    tests, validations, gaps = [], [], []
    for swapped, half in enumerate([first, ~first]):
        tests += [
            Run(name, _fit(graph, recipe, half, ~half), ~half, swapped)
            for name, recipe in recipes.items()
        ]
        try:
            validations += [
                Run(name, _fit(graph, recipe, half, fold), fold, swapped)
                for fold in _folds_within(graph, half, paper.validation_folds)
                for name, recipe in recipes.items()
            ]
        except BarkwaveError:
            gaps.append(swapped)
    return artifact(
        "report",
        b_outputs.swap,
        ".csv",
        tests=common.predictions_of(graph, tests),
        validations=common.predictions_of(graph, validations) if validations else None,
        gaps=gaps,
        by=graph.study.split.by,
    )


def scores(graph: Graph, paper: PaperB) -> Artifact:
    quick, first = _quick_recipes(graph.study), _first_half(graph)
    recipes = {name: quick[name] for name in paper.scores if name in quick}
    return figure(
        graph,
        b_outputs.stacked_scores,
        recipes,
        scores={
            name: graph.scores(_fit(graph, recipe, ~first, first), first, CLEAN)
            for name, recipe in recipes.items()
        },
        codes=common.codes_of(graph, first),
        labels=graph.labels,
    )


def _energy_recipes(study: Study) -> dict[str, Recipe]:
    recipes = plain_recipes(study)
    return {name: each for name, each in recipes.items() if each.feature.name == "band-energy"}


def _quick_recipes(study: Study) -> dict[str, Recipe]:
    """The swap fits each recipe 32 times, which is too often for a network."""
    recipes = plain_recipes(study)
    return {name: each for name, each in recipes.items() if not each.classifier.build().is_network}


def _first_half(graph: Graph) -> Mask:
    """Dealt afresh, as the study's odd or even folds may lack a class."""
    with about(f"studies.{graph.name}.paper: the swap needs every class in both halves"):
        halves = splits.assign_folds(graph.table, graph.study.split.by, 2, 2, graph.seed)
    return halves.to_numpy() == 0


def _folds_within(graph: Graph, half: Mask, count: int) -> Iterator[Mask]:
    folds = splits.assign_folds(graph.table[half], graph.study.split.by, count, count, graph.seed)
    return (graph.table.index.isin(fold.index) for _, fold in folds.groupby(folds))


def _fit(graph: Graph, recipe: Recipe, half: Mask, held: Mask) -> Fit:
    """Fitted on the clips of `half` that share no sample with the `held` ones."""
    side = half & splits.apart_from(graph.table, held, graph.framing.length)
    with about(f"studies.{graph.name}.paper: the swap"):
        return graph.training.fit(graph.bind(recipe), side, seed_for(graph.seed, "swap"))
