"""What the papers' views ask of a study's graph."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from barkwave.corpus.splits import Mask
from barkwave.hints import Ints
from barkwave.report.about import notes
from barkwave.report.papers.steps import calls
from barkwave.report.papers.steps.rows import Rows
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.params import Study
from barkwave.study.recipe import AnyRecipe, Recipe
from barkwave.study.steps.predictions import Cell, gather
from barkwave.study.training import Fit

#: The work that some files need, and the files by name. Each is made by a function of the graph
#: and of `paper`, the paper's settings.
Offers = Iterator[tuple[Needs | Extra, dict[str, Callable[..., Artifact]]]]

CLEAN = Condition()
#: Figures with a panel a class show so many classes.
CLASSES_SHOWN = 12
#: Ranks for `example`. The very clearest clip is apt to be an oddity.
CLEAR, TYPICAL = 0.9, 0.5


class Run(NamedTuple):
    """A model and the clean clips that it is asked about."""

    name: str
    model: Fit
    clips: Mask
    number: int = 0


def plain_recipes(study: Study) -> dict[str, Recipe]:
    """The recipes that run, less blends."""
    active = study.active_recipes()
    return {name: recipe for name, recipe in active.items() if isinstance(recipe, Recipe)}


def predictions_of(graph: Graph, runs: Iterable[Run]) -> Artifact:
    """A table like `Graph.predictions`, with the runs' names and numbers as recipe and repeat."""
    cells = [
        Cell(name, *CLEAN, number, np.flatnonzero(clips), graph.scores(model, clips, CLEAN), np.nan)
        for name, model, clips, number in runs
    ]
    return artifact("report", gather, table=graph.clips, cells=cells, classes=tuple(graph.labels))


def figure(
    graph: Graph,
    step: Callable[..., bytes],
    recipes: Mapping[str, AnyRecipe],
    conditions: Sequence[Condition] = (CLEAN,),
    /,
    warnings: Sequence[str] = (),
    **shown: Any,
) -> Artifact:
    """A PNG that carries the notes on these recipes and conditions, and any `warnings`."""
    said = (*notes(graph, recipes, conditions), *warnings)
    return artifact("report", step, ".png", notes=said, **shown)


def tested(graph: Graph) -> Mask:
    return graph.table["fold"].to_numpy() < len(graph.folds)


def example(graph: Graph, among: Mask, rank: float) -> Artifact:
    """One of these clips, by how far its call stands out; see `calls.example`."""
    return artifact(
        "report",
        calls.example,
        audio=audio_of(graph, among),
        codes=codes_of(graph, among),
        sample_rate=graph.framing.sample_rate,
        rumble_hz=graph.study.clips.rumble_hz,
        rank=rank,
    )


def codes_of(graph: Graph, clips: Mask) -> Ints:
    """The number of each clip's class."""
    return np.searchsorted(graph.labels, graph.table["label"][clips].to_numpy(str))


def examples(graph: Graph, count: int) -> list[Mask]:
    """For each class shown, the first `count` clips of the recording that has most of them."""
    masks = []
    for label in graph.labels[:CLASSES_SHOWN]:
        clips = graph.table[graph.table["label"] == label]
        richest = clips[clips["path"] == clips.groupby("path").size().idxmax()]
        masks.append(graph.table.index.isin(richest.nsmallest(count, "start").index))
    return masks


def audio_of(
    graph: Graph, clips: Mask, condition: Condition = CLEAN, recipe: Recipe | None = None
) -> Rows:
    """The clips at the study's rate, or as a bound recipe's feature gets them."""
    return _rows(
        (graph.signals.enhanced(recipe, audio) if recipe else audio.clips, rows)
        for audio, rows in graph.audio(clips, condition)
    )


def features_of(graph: Graph, clips: Mask, recipe: Recipe, condition: Condition = CLEAN) -> Rows:
    """The clips' features under a bound recipe."""
    return _rows((part.features, part.rows) for part in graph.parts(recipe, clips, condition))


def _rows(pieces: Iterable[tuple[Artifact, Any]]) -> Rows:
    arrays, rows = zip(*pieces, strict=True)
    return Rows(list(arrays), rows)
