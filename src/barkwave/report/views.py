"""Each general output as an artifact of a study's graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from barkwave.report import figures, tables, timing
from barkwave.report.about import about, corpus_name, notes, weights
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.recipe import AnyRecipe, Recipe

View = Callable[[Graph], Artifact]
#: The recipes and conditions of a table that shows only some.
Shows = Callable[[Graph], tuple[dict[str, AnyRecipe], list[Condition]]]


class Output(NamedTuple):
    """A file that a study can publish."""

    view: View
    needs: Sequence[Needs | Extra]
    caption: str = ""


def accuracy(graph: Graph) -> Artifact:
    return artifact(
        "report",
        tables.accuracy_table,
        ".csv",
        predictions=graph.all_predictions,
        about=about(graph, graph.recipes, graph.conditions),
        weights={name: weights(recipe) for name, recipe in graph.recipes.items()},
        seed=graph.seed,
    )


def leaderboard(graph: Graph) -> Artifact:
    timed = graph.recipes if graph.study.timing else {}
    return artifact(
        "report",
        tables.leaderboard,
        ".csv",
        predictions=graph.all_predictions,
        timings={name: _timing(graph, recipe) for name, recipe in timed.items()},
        about=about(graph, graph.recipes, graph.conditions),
        seed=graph.seed,
    )


def accuracy_figure(graph: Graph) -> Artifact:
    return artifact(
        "report",
        figures.accuracy_png,
        ".png",
        predictions=graph.all_predictions,
        notes=notes(graph),
        seed=graph.seed,
    )


def overview(graph: Graph) -> Artifact:
    return artifact(
        "report",
        figures.overview_png,
        ".png",
        predictions=graph.all_predictions,
        title=f"{corpus_name(graph.study.corpus)}, split by {graph.study.split.by}",
        notes=notes(graph),
        seed=graph.seed,
    )


def metrics(graph: Graph) -> Artifact:
    predictions = graph.all_predictions
    return artifact("report", tables.metrics, ".json", predictions=predictions, seed=graph.seed)


def predictions(graph: Graph) -> Artifact:
    return artifact("report", tables.parquet, ".parquet", table=graph.all_predictions)


def clips(graph: Graph) -> Artifact:
    return artifact("report", tables.clips, ".csv", table=graph.clips)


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
        ranks_recipes = shows or table in (leaderboard, accuracy)
        return artifact(
            "report",
            tables.sidecar,
            ".json",
            content=made,
            key=made.key,
            about=facts,
            predictions=made.arguments["predictions"] if ranks_recipes else None,
            seed=graph.seed,
        )

    return view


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
