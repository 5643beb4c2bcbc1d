"""Paper D (Qiu et al.): log-mel spectrograms and a 24-layer network."""

from functools import partial

from barkwave.errors import BarkwaveError
from barkwave.report.papers import common
from barkwave.report.papers.common import CLEAN, Offers, Run, figure, plain_recipes
from barkwave.report.papers.steps import d_outputs
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.papers import PaperD
from barkwave.study.params import Study
from barkwave.study.recipe import Recipe
from barkwave.study.training import Fit

CAPTIONS = {
    "denoising.png": "A typical clip as recorded, and after the enhancer.",
    "learning_curves.png": "Each network's accuracy and loss on training and validation clips, "
    "epoch by epoch, in the first run.",
    "learning_rates.csv": "Percent correct on validation clips at each learning rate, with 95% "
    "intervals and the paired difference from the best. Test clips play no part, and the recipe "
    "keeps its own rate.",
    "learning_rates.png": "Learning curves at each learning rate.",
    "species.csv": "Percent of each species' clean test clips that each recipe names correctly.",
    "species.png": "Accuracy for each species on clean test clips.",
    "activations.png": "One test clip's features, and the channel of each convolution that "
    "responds to it most strongly.",
}

FAMILIAR = (
    "Some classes have too few groups to spare one for validation, so their validation clips "
    "come from recordings that also train. Accuracy on new recordings will be lower."
)


def offered(study: Study, paper: PaperD) -> Offers:
    yield Needs("classify", list(study.active_recipes())), {"species.csv": species_table}
    if networks := list(_networks(study)):
        yield Needs("classify", networks), {"learning_curves.png": learning_curves}
    recipe, fitted = plain_recipes(study).get(paper.recipe), Needs("classify", [paper.recipe])
    if recipe is None:
        return
    yield fitted, {"species.png": species_figure}
    if recipe.enhancer:
        yield Needs("enhance", [paper.recipe], CLEAN.noise), {"denoising.png": denoising}
    classifier = recipe.classifier.build()
    if paper.learning_rates and classifier.is_network and classifier.takes_validation:
        others = [each for each in _rates(study, paper).values() if each != recipe]
        goal = partial(rates_table, paper=paper)
        needs = Extra("learning_rates", goal, fitted, others, len(others)) if others else fitted
        yield needs, {"learning_rates.csv": rates_table, "learning_rates.png": rates_figure}
    if recipe.classifier.name == "mel-cnn":
        yield fitted, {"activations.png": activations}


def denoising(graph: Graph, paper: PaperD) -> Artifact:
    recipe = graph.bind(_recipe(graph, paper))
    clips = graph.in_fold(0)
    return figure(
        graph,
        d_outputs.denoising,
        {},
        before=common.audio_of(graph, clips, CLEAN, recipe.but(enhancer=None)),
        after=common.audio_of(graph, clips, CLEAN, recipe),
        sample_rate=recipe.sample_rate,
        labels=graph.labels,
        example=common.example(graph, clips, common.TYPICAL),
    )


def learning_curves(graph: Graph, paper: PaperD) -> Artifact:
    networks = _networks(graph.study)
    return _curves(graph, networks, {name: graph.model(each, 0) for name, each in networks.items()})


def rates_table(graph: Graph, paper: PaperD) -> Artifact:
    models = _sweep(graph, paper)
    runs = [Run(rate, model, model.validation) for rate, model in models.items()]
    if not runs[0].clips.any():
        raise BarkwaveError(
            f"studies.{graph.name}.paper.learning_rates: no clip can be spared for validation. "
            "Add recordings, or set this to []."
        )
    return artifact(
        "report",
        d_outputs.rates,
        ".csv",
        predictions=common.predictions_of(graph, runs),
        warnings=_warnings(graph, models),
        seed=graph.seed,
    )


def rates_figure(graph: Graph, paper: PaperD) -> Artifact:
    models = {f"rate {rate}": model for rate, model in _sweep(graph, paper).items()}
    return _curves(graph, {paper.recipe: _recipe(graph, paper)}, models)


def species_table(graph: Graph, paper: PaperD) -> Artifact:
    predictions = graph.predictions(graph.recipes, [CLEAN])
    return artifact("report", d_outputs.species_table, ".csv", predictions=predictions)


def species_figure(graph: Graph, paper: PaperD) -> Artifact:
    recipes = {paper.recipe: _recipe(graph, paper)}
    predictions = graph.predictions(recipes, [CLEAN])
    return figure(graph, d_outputs.species_figure, recipes, predictions=predictions)


def activations(graph: Graph, paper: PaperD) -> Artifact:
    model = graph.model(_recipe(graph, paper), 0)
    clips = graph.in_fold(0)
    return figure(
        graph,
        d_outputs.activations,
        {paper.recipe: model.recipe},
        model=model.estimator,
        features=common.features_of(graph, clips, model.recipe),
        labels=graph.labels,
        example=common.example(graph, clips, common.CLEAR),
    )


def _curves(graph: Graph, recipes: dict[str, Recipe], models: dict[str, Fit]) -> Artifact:
    fitted = {name: model.fitted for name, model in models.items()}
    warnings = _warnings(graph, models)
    return figure(graph, d_outputs.learning_curves, recipes, warnings=warnings, fitted=fitted)


def _warnings(graph: Graph, models: dict[str, Fit]) -> tuple[str, ...]:
    """A split by group would otherwise suggest that validation is on new recordings too."""
    groups = graph.table["group"]
    shared = (groups[each.validation].isin(groups[each.training]).any() for each in models.values())
    return (FAMILIAR,) if graph.study.split.by == "group" and any(shared) else ()


def _recipe(graph: Graph, paper: PaperD) -> Recipe:
    return plain_recipes(graph.study)[paper.recipe]


def _networks(study: Study) -> dict[str, Recipe]:
    recipes = plain_recipes(study)
    return {name: each for name, each in recipes.items() if each.classifier.build().is_network}


def _rates(study: Study, paper: PaperD) -> dict[str, Recipe]:
    recipe = plain_recipes(study)[paper.recipe]
    rates = paper.learning_rates
    return {f"{rate:g}": recipe.but(classifier={"learning_rate": rate}) for rate in rates}


def _sweep(graph: Graph, paper: PaperD) -> dict[str, Fit]:
    """The first run at each rate. At the recipe's own rate, that is the study's own model."""
    return {rate: graph.model(each, 0) for rate, each in _rates(graph.study, paper).items()}
