"""Paper A (Huang & Li, 2018): Bark spectral projection."""

from collections.abc import Iterable, Mapping
from functools import lru_cache, partial

import numpy as np

from barkwave.errors import BarkwaveError, about
from barkwave.report import figures, tables
from barkwave.report.papers import common
from barkwave.report.papers.common import CLEAN, Offers, Run, audio_of, figure, plain_recipes
from barkwave.report.papers.steps import a_figures, a_tables
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.papers import TABLE3, PaperA
from barkwave.study.params import Study
from barkwave.study.recipe import AnyRecipe, Recipe
from barkwave.study.schema import unknown

CAPTIONS = {
    "table1.csv": "Table 1. The corpus: each class's recordings, groups and clips.",
    "table2.csv": "Table 2. Percent correct on clean clips, for each feature with a forest.",
    "table3.csv": "Table 3. Percent correct of each feature with a forest, over all SNRs.",
    "table4.csv": "Table 4. Percent correct of each method at each SNR, over all noise scenes.",
    "table5.csv": "Table 5. Confusions in one noise: a row for each true class and a column for "
    "each predicted one, counted over all repeats.",
    "figure4.png": "Figure 4. Clean accuracy with its 95% interval, and the share of the "
    "eigenvalues that is kept, against the number of components K. One run for each K.",
    "figure4.csv": "The numbers of Figure 4, with each K's paired difference from the best.",
    "figure5.png": "Figure 5. Accuracy with each enhancer, and 95% intervals. Training and test "
    "clips pass through the same enhancer.",
    "figure5.csv": "The numbers of Figure 5, with each enhancer's paired difference from the "
    "best: over the whole figure, at each SNR, and in each condition.",
    "figure6.png": "Figure 6. Accuracy of each feature at low SNRs, and 95% intervals.",
    "figure7.png": "Figure 7. One clear call's energy in each Bark band: clean, in noise, and "
    "enhanced.",
    "figure8.png": "Figure 8. The class that draws most errors, beside the classes most often "
    "taken for it: clean above, and in the noise of Table 5 below. Each shows its clearest call, "
    "and a class with no visible call gives way to the next.",
}

METHODS = ("bsp-rf", "bsp-svm", "bsp-knn", "mp-svm", "pc-svm", "spd-knn")


def offered(study: Study, paper: PaperA) -> Offers:
    snrs = study.noise.snr_db if study.noise.test else ()
    recipe, own = plain_recipes(study).get(paper.recipe), [paper.recipe]
    yield Needs(), {"table1.csv": table1}
    if columns := list(table3_columns(study).values()):
        yield Needs("classify", columns), {"table2.csv": table2}
    if snrs and columns:
        yield Needs("classify", columns), {"table3.csv": table3}
    if snrs and (methods := list(_methods(study))):
        yield Needs("classify", methods), {"table4.csv": table4}
    if _within(snrs, paper.feature_snr_db) and (strong := list(_strong_columns(study).values())):
        yield Needs("classify", strong), {"figure6.png": figure6}
    if recipe is None:
        return
    folds = study.split.tested_folds
    projects = recipe.feature.name in ("bsp", "projection")
    if paper.components and projects and "components" in recipe.classifier.settings:
        sweep = list(_component_variants(study, paper).values())
        goal, after = partial(_components, paper=paper), Needs("features", own, CLEAN.noise)
        extra = Extra("figure4", goal, after, sweep, len(sweep) * folds, new_features=True)
        yield extra, {"figure4.png": figure4, "figure4.csv": figure4_numbers}
    if paper.enhancers and _within(snrs, paper.enhancer_snr_db):
        others = [each for each in _enhancers(study, paper).values() if each != recipe]
        goal, after = partial(figure5_numbers, paper=paper), Needs("classify", own)
        fits = len(others) * folds * study.repeats
        extra = Extra("figure5", goal, after, others, fits, new_features=True)
        yield extra if others else after, {"figure5.png": figure5, "figure5.csv": figure5_numbers}
    if snrs and recipe.feature.name == "bsp":
        yield Needs("mix"), {"figure7.png": figure7}
    if snrs:
        yield Needs("classify", own), {"table5.csv": table5, "figure8.png": figure8}


def table1(graph: Graph, paper: PaperA) -> Artifact:
    return artifact("report", a_tables.corpus, ".csv", table=graph.clips, tested=len(graph.folds))


def table2(graph: Graph, paper: PaperA) -> Artifact:
    predictions = graph.predictions(_recipes(graph, table3_columns(graph.study)), [CLEAN])
    return artifact("report", a_tables.clean_accuracy, ".csv", predictions=predictions)


@lru_cache(maxsize=1)  # Its JSON file asks again, and a large graph is slow to describe.
def table3(graph: Graph, paper: PaperA) -> Artifact:
    predictions = graph.predictions(*table3_shows(graph))
    return artifact("report", tables.table3, ".csv", predictions=predictions)


def table3_shows(graph: Graph) -> tuple[dict[str, AnyRecipe], list[Condition]]:
    noisy = [each for each in graph.conditions if each.snr_db is not None]
    return _recipes(graph, table3_columns(graph.study)), noisy


def table4(graph: Graph, paper: PaperA) -> Artifact:
    conditions = _grid(graph, graph.study.noise.snr_db)
    predictions = graph.predictions(_methods(graph.study), conditions)
    return artifact("report", a_tables.accuracy_by_snr, ".csv", predictions=predictions)


def table5(graph: Graph, paper: PaperA) -> Artifact:
    predictions = graph.predictions(_main(graph, paper), [_confusing(graph, paper)])
    return artifact("report", a_tables.confusions, ".csv", predictions=predictions)


def figure4(graph: Graph, paper: PaperA) -> Artifact:
    sweep = _components(graph, paper)
    return figure(graph, a_figures.components, _main(graph, paper), sweep=sweep)


def figure4_numbers(graph: Graph, paper: PaperA) -> Artifact:
    return artifact("report", tables.csv, ".csv", table=_components(graph, paper))


def _component_variants(study: Study, paper: PaperA) -> dict[str, Recipe]:
    counts = sorted(set(paper.components))
    # The feature is extracted once, and each classifier reads only its leading components.
    widest = plain_recipes(study)[paper.recipe].but(feature={"components": counts[-1]})
    return {str(count): widest.but(classifier={"components": count}) for count in counts}


def _components(graph: Graph, paper: PaperA) -> Artifact:
    variants = _component_variants(graph.study, paper)
    with about(f"studies.{graph.name}.paper.components"):
        bound = graph.bind(variants[str(max(paper.components))])
    runs = [
        Run(name, graph.model(variant, fold), graph.in_fold(fold))
        for name, variant in variants.items()
        for fold in graph.folds
    ]
    return artifact(
        "report",
        a_tables.components,
        predictions=common.predictions_of(graph, runs),
        features=common.features_of(graph, common.tested(graph), bound),
        shape=bound.classifier.settings["input_shape"],
        norm=bound.feature.settings["norm"],
        seed=graph.seed,
    )


def figure5(graph: Graph, paper: PaperA) -> Artifact:
    return _curves(graph, _enhancers(graph.study, paper), paper.enhancer_snr_db)


def figure5_numbers(graph: Graph, paper: PaperA) -> Artifact:
    conditions = _grid(graph, _within(graph.study.noise.snr_db, paper.enhancer_snr_db))
    predictions = graph.predictions(_enhancers(graph.study, paper), conditions)
    return artifact("report", a_tables.enhancers, ".csv", predictions=predictions, seed=graph.seed)


def _enhancers(study: Study, paper: PaperA) -> dict[str, Recipe]:
    recipe = plain_recipes(study)[paper.recipe]
    own = recipe.enhancer.name if recipe.enhancer else "none"
    return {name: recipe if name == own else recipe.but(enhancer=name) for name in paper.enhancers}


def figure6(graph: Graph, paper: PaperA) -> Artifact:
    return _curves(graph, _recipes(graph, _strong_columns(graph.study)), paper.feature_snr_db)


def figure7(graph: Graph, paper: PaperA) -> Artifact:
    recipe = graph.bind(plain_recipes(graph.study)[paper.recipe])
    snr_db = _nearest(graph, paper.band_snr_db)
    conditions = _grid(graph, [snr_db])
    tested = common.tested(graph)
    return figure(
        graph,
        a_figures.bark_energies,
        {},
        conditions,
        clean=audio_of(graph, tested),
        mixtures={each.noise: audio_of(graph, tested, each) for each in conditions},
        snr_db=snr_db,
        sample_rate=graph.framing.sample_rate,
        enhancer=recipe.enhancer,
        feature=recipe.feature,
        labels=graph.labels,
        example=common.example(graph, tested, common.CLEAR),
    )


def figure8(graph: Graph, paper: PaperA) -> Artifact:
    condition, tested = _confusing(graph, paper), common.tested(graph)
    return figure(
        graph,
        a_figures.confused_calls,
        _main(graph, paper),
        [condition],
        predictions=graph.predictions(_main(graph, paper), [condition]),
        clips=np.flatnonzero(tested),
        clean=audio_of(graph, tested),
        mixed=audio_of(graph, tested, condition),
        sample_rate=graph.framing.sample_rate,
        rumble_hz=graph.study.clips.rumble_hz,
    )


def _curves(graph: Graph, recipes: Mapping[str, AnyRecipe], span: tuple[float, float]) -> Artifact:
    conditions = _grid(graph, _within(graph.study.noise.snr_db, span))
    predictions = graph.predictions(recipes, conditions)
    return figure(
        graph, figures.accuracy_png, recipes, conditions, predictions=predictions, seed=graph.seed
    )


def table3_columns(study: Study) -> dict[str, str]:
    """The recipe of each column. One of the paper's own that the study lacks is left out."""
    listed = study.paper.table3 if isinstance(study.paper, PaperA) else ()
    for name in set(listed).difference(study.recipes, TABLE3):
        raise BarkwaveError(f"paper.table3: {unknown('recipe', name, study.recipes)}")
    columns = {}
    for name in filter(study.active_recipes().__contains__, listed):
        short = name.removesuffix("-rf")
        columns[name if short in (*listed, "noise") else short] = name
    return columns


def _methods(study: Study) -> dict[str, AnyRecipe]:
    active = study.active_recipes()
    return {name: active[name] for name in METHODS if name in active}


def _strong_columns(study: Study) -> dict[str, str]:
    """The paper's Figure 6 leaves out MFCC."""
    return {column: name for column, name in table3_columns(study).items() if column != "mfcc"}


def _recipes(graph: Graph, columns: Mapping[str, str]) -> dict[str, AnyRecipe]:
    return {column: graph.recipes[name] for column, name in columns.items()}


def _main(graph: Graph, paper: PaperA) -> dict[str, AnyRecipe]:
    return {paper.recipe: graph.recipes[paper.recipe]}


def _within(snrs: Iterable[float], span: tuple[float, float]) -> list[float]:
    return [snr for snr in snrs if span[0] <= snr <= span[1]]


def _grid(graph: Graph, snrs: Iterable[float]) -> list[Condition]:
    return [Condition(scene, snr) for snr in sorted(snrs) for scene in graph.sources.scenes]


def _nearest(graph: Graph, snr_db: float) -> float:
    return min(sorted(graph.study.noise.snr_db), key=lambda each: abs(each - snr_db))


def _confusing(graph: Graph, paper: PaperA) -> Condition:
    scenes = list(graph.sources.scenes)
    scene = paper.scene if paper.scene in scenes else scenes[0]
    return Condition(scene, _nearest(graph, paper.snr_db))
