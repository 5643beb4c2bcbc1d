"""A study's published model as an artifact: a fit on all clips, with out-of-fold thresholds."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from barkwave.core.seeds import seed_for
from barkwave.deploy import pack
from barkwave.errors import BarkwaveError, about
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.params import DEMO, Split, Study
from barkwave.study.statistics import cross_validated
from barkwave.study.training import Fit

#: A label's band is measured on up to this many of its clips.
CLIPS_FOR_A_BAND = 30
#: The folds that give thresholds, where the study's own cannot.
FOLDS = 3


def has_own_thresholds(study: Study) -> bool:
    """Whether the study's folds give its model's thresholds. In the field, all groups are new."""
    return study.detects and study.split.by == "group"


def model_view(recipe_name: str) -> Callable[[Graph], Artifact]:
    def view(graph: Graph) -> Artifact:
        recipes = {recipe_name: graph.recipes[recipe_name]}
        predictions = graph.predictions(recipes, graph.conditions)
        scores = artifact("report", cross_validated, predictions=predictions, seed=graph.seed)
        return refitted(graph, recipe_name, scores)

    return view


def refitted(graph: Graph, recipe_name: str, scores: Artifact | None = None) -> Artifact:
    """The file of a recipe that is fitted on all clips and on the background."""
    detecting = _detecting(graph)
    calibration = detecting.detection.calibration(graph.recipes[recipe_name])
    said = {"split": graph.study.split.by, "cross_validated": scores}
    return model_file(detecting, recipe_name, _refits(detecting, recipe_name), calibration, said)


def beyond_the_study(graph: Graph, recipe_name: str) -> Artifact:
    """The same, less any fit that the study's own jobs make."""
    if has_own_thresholds(graph.study):
        return model_file(graph, recipe_name, _refits(graph, recipe_name), None, {})
    return refitted(graph, recipe_name)


def model_file(
    graph: Graph, recipe_name: str, fits: Sequence[Fit], calibration: Any, said: dict[str, Any]
) -> Artifact:
    """The file of one fit for each member. `said` goes into its `about`."""
    members = []
    for (recipe, fitted, *_), (_, weight) in zip(
        fits, graph.recipes[recipe_name].members, strict=True
    ):
        parts = recipe.enhancer, recipe.feature, recipe.classifier
        members.append(pack.Fitted(weight, recipe.sample_rate, recipe.normalise, *parts, fitted))
    return artifact(
        "report",
        pack.pack,
        ".barkwave",
        recipe=recipe_name,
        framing=graph.framing,
        members=members,
        labels=tuple(graph.labels),
        calibration=calibration,
        bands_hz=_bands(graph),
        facts=graph.sources.facts,
        sounds=tuple(
            dict.fromkeys([*graph.table["sound"].unique(), *graph.sources.judged_digests])
        ),
        about={"study": graph.name, "synthetic": DEMO in graph.study.places, **said},
    )


@lru_cache(maxsize=1)
def _detecting(graph: Graph) -> Graph:
    """The detection study that a model is built from."""
    if has_own_thresholds(graph.study):
        return graph

    def split_by(by: Any) -> Graph:
        split = Split(by=by, folds=FOLDS, evaluate="all", validation=graph.study.split.validation)
        noise = graph.study.noise.model_copy(update={"snr_db": graph.study.noise.snr_db[:1]})
        changes = {"task": "detection", "paper": None, "split": split, "noise": noise}
        return Graph(graph.name, graph.study.model_copy(update=changes), graph.seed)

    if graph.study.split.by == "clip":
        with suppress(BarkwaveError):  # A class may have only one group.
            return split_by("group")
    return split_by(graph.study.split.by)


def _refits(graph: Graph, recipe_name: str) -> list[Fit]:
    everything, seed = np.ones(len(graph.table), bool), seed_for(graph.seed, "published")
    with about(f"studies.{graph.name}"):
        members = (graph.bind(member) for member, _ in graph.recipes[recipe_name].members)
        return [graph.training.fit(member, everything, seed) for member in members]


def _bands(graph: Graph) -> Artifact:
    """Each label's band, from the clips that hold it with the fewest others."""
    held, clips = graph.clip_labels, []
    company = held.groupby(level=0).transform("size")
    for label in graph.labels:
        others = company[held == label]
        own = graph.table.loc[others.index[others == others.min()]]
        chosen = own.iloc[:: -(-len(own) // CLIPS_FOR_A_BAND)].groupby("shard")["row"]
        clips.append(
            [(graph.signals.clean(graph.shards[n]).clips, r.to_numpy()) for n, r in chosen]
        )
    rate = graph.framing.sample_rate
    return artifact("report", pack.label_bands, ".npy", clips=clips, sample_rate=rate)
