"""Each general output as an artifact of a study's graph."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from barkwave.corpus.splits import classes_among
from barkwave.report import detection_tables, figures, tables, timing
from barkwave.report.about import about, corpus_name, notes, weights
from barkwave.report.standing import ByAccuracy, ByAP, Standing
from barkwave.report.trials import Trials, by_recording, measures
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.recipe import AnyRecipe, Recipe
from barkwave.study.steps.predictions import Cell

View = Callable[[Graph], Artifact]
#: The recipes and conditions of a table that shows only some.
Shows = Callable[[Graph], tuple[dict[str, AnyRecipe], list[Condition]]]


class Output(NamedTuple):
    """A file that a study can publish."""

    view: View
    needs: Sequence[Needs | Extra]
    caption: str = ""


def trials(graph: Graph, name: str) -> Trials:
    recipe = graph.recipes[name]
    cells = {
        (noise, snr): [list[Cell]() for _ in range(graph.study.repeats)]
        for noise, snr in graph.conditions
    }
    for cell in graph.all_cells({name: recipe}, graph.conditions):
        cells[cell.noise, cell.snr_db][cell.repeat].append(cell)
    thresholds = graph.detection.thresholds(recipe)
    return Trials(graph.clips, tuple(graph.labels), graph.detection.states, thresholds, cells)


@lru_cache(maxsize=1)  # most outputs of a study ask
def standing(graph: Graph) -> Standing:
    """A label on a whole file is in no known window, so a study with any ranks by recording."""
    if not graph.study.detects:
        return ByAccuracy(graph.all_predictions, graph.seed)
    unit = "recording" if any(each.tags for each in graph.sources.recordings) else "window"
    return ByAP({name: _measures(graph, name) for name in graph.recipes}, unit)


def detection(graph: Graph) -> Artifact:
    return artifact("report", detection_tables.detection, ".csv", standing=standing(graph))


def accuracy(graph: Graph) -> Artifact:
    given: dict[str, Any] = {
        "predictions": graph.all_predictions,
        "about": about(graph, graph.recipes, graph.conditions),
        "weights": {name: weights(recipe) for name, recipe in graph.recipes.items()},
        "seed": graph.seed,
    }
    if not graph.study.detects:
        return artifact("report", tables.accuracy_table, ".csv", **given)
    given["by_recording"] = artifact(
        "report",
        by_recording,
        recipes={name: trials(graph, name) for name in graph.recipes},
        classes=tuple(classes_among(graph.clip_labels.unique())),
    )
    return artifact("report", detection_tables.accuracy_table, ".csv", **given)


def leaderboard(graph: Graph) -> Artifact:
    timed = graph.recipes if graph.study.timing else {}
    return _ranking(
        graph,
        detection_tables.leaderboard if graph.study.detects else tables.leaderboard,
        ".csv",
        timings={name: _timing(graph, recipe) for name, recipe in timed.items()},
        about=about(graph, graph.recipes, graph.conditions),
    )


def metrics(graph: Graph) -> Artifact:
    step = detection_tables.metrics if graph.study.detects else tables.metrics
    return _ranking(graph, step, ".json")


def accuracy_figure(graph: Graph) -> Artifact:
    return artifact(
        "report",
        figures.accuracy_png,
        ".png",
        predictions=graph.all_predictions,
        notes=(*notes(graph), *[tables.OF_ONE_LABEL] * graph.study.detects),
        seed=graph.seed,
    )


def overview(graph: Graph) -> Artifact:
    return artifact(
        "report",
        figures.overview_png,
        ".png",
        standing=standing(graph),
        title=f"{corpus_name(graph.study.corpus)}, split by {graph.study.split.by}",
        notes=notes(graph),
    )


def predictions(graph: Graph) -> Artifact:
    return artifact("report", tables.parquet, ".parquet", table=graph.all_predictions)


def clips(graph: Graph) -> Artifact:
    return artifact("report", tables.clips, ".csv", table=graph.clips, weighed=graph.study.detects)


def skipped(graph: Graph) -> Artifact:
    return artifact("report", tables.csv, ".csv", table=left_out(graph))


def left_out(graph: Graph) -> Artifact:
    paths = tuple(each.path for each in graph.sources.recordings)
    return artifact(
        "report", tables.left_out, table=graph.clips, skipped=graph.skipped, recordings=paths
    )


def sidecar(table: View, shows: Shows | None = None) -> View:
    """The JSON file beside a table, with the notes that a CSV has no room for."""

    def view(graph: Graph) -> Artifact:
        shown = shows(graph) if shows else (graph.recipes, graph.conditions)
        facts: dict[str, Any] = about(graph, *shown)
        if table is leaderboard and graph.study.timing:
            facts["notes"] += (tables.TIMING_NOTE,)
        made = table(graph)
        scored = made.arguments.get("predictions")
        ranking: Standing | None = None
        if shows:
            ranking = ByAccuracy(scored, graph.seed)
        elif table in (leaderboard, accuracy, detection):
            ranking = standing(graph)
        return artifact(
            "report",
            tables.sidecar,
            ".json",
            content=made,
            key=made.key,
            about=facts,
            standing=ranking,
            predictions=scored if graph.study.detects else None,
        )

    return view


def _measures(graph: Graph, name: str) -> Artifact:
    recipe = graph.recipes[name]
    return artifact(
        "report",
        measures,
        ".parquet",
        trials=trials(graph, name),
        false_per_hour={
            each: graph.detection.false_per_hour(recipe, each) for each in graph.scenes
        },
        seed=graph.seed,
    )


def _ranking(graph: Graph, step: Callable[..., bytes], suffix: str, **given: Any) -> Artifact:
    """A file with each recipe's accuracy. A detection study's has the mean AP too."""
    given |= {"standing": standing(graph)} if graph.study.detects else {}
    predictions = graph.all_predictions
    return artifact("report", step, suffix, predictions=predictions, seed=graph.seed, **given)


def _timing(graph: Graph, recipe: AnyRecipe) -> Artifact:
    members = [_member_times(graph, member) for member, _ in recipe.members]
    return artifact("report", timing.timing, members=members)


def _member_times(graph: Graph, recipe: Recipe) -> tuple[list[Artifact], Artifact]:
    models = [graph.model(recipe, fold) for fold in graph.folds]
    model, bound = models[0], models[0].recipe
    cost = artifact(
        "classify",
        timing.listening_cost,
        ".npy",
        batch=model.fitted.key,
        pieces=[(audio.clips, rows) for audio, rows in graph.audio(graph.in_fold(0), Condition())],
        from_rate=graph.framing.sample_rate,
        to_rate=bound.sample_rate,
        normalise=bound.normalise,
        methods=bound.methods[:-1],
        model=model.estimator,
    )
    return [each.fitted for each in models], cost
