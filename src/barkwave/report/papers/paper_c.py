"""Paper C (Chen et al.): a wavelet-packet image and a 7-layer network."""

from itertools import product

from barkwave.report.papers import common
from barkwave.report.papers.common import CLEAN, Offers, Run, figure, plain_recipes
from barkwave.report.papers.steps import c_outputs
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.jobs import Needs
from barkwave.study.papers import PaperC
from barkwave.study.params import Study

CAPTIONS = {
    "packet_images.png": "The wavelet-packet image of one frame of each class "
    f"(up to {common.CLASSES_SHOWN}).",
    "runs.csv": "Percent correct in each run, and whether it passed the paper's gate on "
    "validation accuracy. Validation clips also decide when training stops, so they can flatter.",
    "gate.csv": "How many runs passed the gate, and mean test accuracy with its deviation: over "
    "all runs, and over those that passed, which is what the paper reports. Each run counts "
    "equally, however many clips it tests.",
    "confusions.png": "Confusions on validation and test clips, over all runs. Colour is the "
    "share of each true class.",
}


def offered(study: Study, paper: PaperC) -> Offers:
    recipe = plain_recipes(study).get(paper.recipe)
    if recipe and recipe.feature.name == "packet-image":
        yield Needs("features", [paper.recipe], CLEAN.noise), {"packet_images.png": packet_images}
    if recipe and recipe.classifier.build().takes_validation:
        files = {"runs.csv": runs, "gate.csv": gate, "confusions.png": confusions}
        yield Needs("classify", [paper.recipe]), files


def packet_images(graph: Graph, paper: PaperC) -> Artifact:
    recipe = graph.bind(plain_recipes(graph.study)[paper.recipe])
    return figure(
        graph,
        c_outputs.packet_images,
        {},
        features=[common.features_of(graph, clip, recipe) for clip in common.examples(graph, 1)],
        shape=recipe.classifier.settings["input_shape"],
        seconds=graph.framing.length / graph.framing.sample_rate,
        sample_rate=recipe.sample_rate,
        labels=graph.labels,
    )


def runs(graph: Graph, paper: PaperC) -> Artifact:
    return artifact(
        "report", c_outputs.runs, ".csv", predictions=_runs(graph, paper), gate=paper.gate
    )


def gate(graph: Graph, paper: PaperC) -> Artifact:
    predictions = _runs(graph, paper)
    return artifact("report", c_outputs.gated, ".csv", predictions=predictions, gate=paper.gate)


def confusions(graph: Graph, paper: PaperC) -> Artifact:
    recipes = {paper.recipe: graph.recipes[paper.recipe]}
    return figure(graph, c_outputs.confusions, recipes, predictions=_runs(graph, paper))


def _runs(graph: Graph, paper: PaperC) -> Artifact:
    """Predictions of the recipes "validation" and "test"; each fold of each repeat is a run."""
    recipe, asked = plain_recipes(graph.study)[paper.recipe], []
    for number, (repeat, fold) in enumerate(product(range(graph.study.repeats), graph.folds), 1):
        model = graph.model(recipe, fold, repeat)
        if model.validation.any():
            asked.append(Run("validation", model, model.validation, number))
        asked.append(Run("test", model, graph.in_fold(fold), number))
    return common.predictions_of(graph, asked)
