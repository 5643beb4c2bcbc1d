"""A study's published model as an artifact: one fit to validate thresholds, one on all clips."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from barkwave.core.seeds import seed_for
from barkwave.corpus import splits
from barkwave.corpus.splits import Mask
from barkwave.deploy import background_steps, pack, thresholds
from barkwave.deploy.background import Background, all_background, divided_background
from barkwave.errors import about
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.params import DEMO
from barkwave.study.recipe import AnyRecipe, Augment, Recipe
from barkwave.study.signals import Audio
from barkwave.study.statistics import cross_validated
from barkwave.study.steps.classify import Part
from barkwave.study.training import Fit

#: Validation clips are heard clean, and once in held-out noise at an SNR in this range.
VALIDATION_SNR_DB = (-5.0, 15.0)
#: Without a noisy copy, a recipe that trains on clean clips would call all noisy sound background.
NOISY_COPY = Augment(copies=1, snr_db=(0.0, 20.0))
#: A label's band is measured on up to this many of its clips.
CLIPS_FOR_A_BAND = 30


def model_view(recipe_name: str) -> Callable[[Graph], Artifact]:
    def view(graph: Graph) -> Artifact:
        recipes = {recipe_name: graph.recipes[recipe_name]}
        predictions = graph.predictions(recipes, graph.conditions)
        scores = artifact("report", cross_validated, predictions=predictions, seed=graph.seed)
        return refitted(graph, recipe_name, scores)

    return view


def refitted(graph: Graph, recipe_name: str, scores: Artifact | None = None) -> Artifact:
    """The file of a recipe fitted on all clips and on the background."""
    recipe = graph.recipes[recipe_name]
    with about(f"studies.{graph.name}"):
        models = _fit(graph, recipe, np.ones(len(graph.table), bool), all_background(graph))
        return model_file(graph, recipe_name, models, _calibration(graph, recipe), scores)


def model_file(
    graph: Graph,
    recipe_name: str,
    models: Sequence[Fit],
    calibration: Artifact | Mapping[str, Any],
    scores: Artifact | None = None,
) -> Artifact:
    """The file of one fitted model for each member; `calibration` holds their `thresholds`."""
    weights = [weight for _, weight in graph.recipes[recipe_name].members]
    members = [
        pack.Fitted(
            weight,
            model.recipe.sample_rate,
            model.recipe.normalise,
            model.recipe.enhancer,
            model.recipe.feature,
            model.recipe.classifier,
            model.fitted,
        )
        for model, weight in zip(models, weights, strict=True)
    ]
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
        about={
            "study": graph.name,
            "synthetic": graph.study.corpus == DEMO,
            "split": graph.study.split.by,
            "cross_validated": scores,
        },
    )


def _bands(graph: Graph) -> Artifact:
    clips = []
    for _, own in graph.table.groupby("label"):
        chosen = own.iloc[:: -(-len(own) // CLIPS_FOR_A_BAND)].groupby("shard")["row"]
        clips.append(
            [(graph.signals.clean(graph.shards[n]).clips, r.to_numpy()) for n, r in chosen]
        )
    rate = graph.framing.sample_rate
    return artifact("report", pack.label_bands, ".npy", clips=clips, sample_rate=rate)


def _fit(graph: Graph, recipe: AnyRecipe, side: Mask, background: Background) -> list[Fit]:
    training = graph.training.with_noises(background.noises)
    models = []
    for member, _ in recipe.members:
        bound = graph.bind(member)
        classifier = bound.classifier.build()
        if background.noises and not (bound.augment or classifier.takes_noise):
            bound = bound.model_copy(update={"augment": NOISY_COPY})
        extra = [
            artifact(
                "classify",
                background_steps.whole_part,
                features=graph.signals.features(bound, audio),
                code=len(graph.labels),
            )
            for audio in [*background.empty, *background.gaps]
        ]
        stops_early = hasattr(classifier, "patience")  # others validate only for learning curves
        seed = seed_for(graph.seed, "published")
        models.append(training.fit(bound, side, seed, extra, validate=stops_early))
    return models


def _calibration(graph: Graph, recipe: AnyRecipe) -> Artifact:
    """Validate on whole groups even under `by: clip`, as every recording in the field is new."""
    table, labels = graph.table, len(graph.labels)
    share = graph.study.split.validation
    validation = splits.hold_out(table, np.ones(len(table), bool), "group", share, graph.seed)
    heard, held = divided_background(graph, validation)
    side = splits.apart_from(table, validation, graph.framing.length)
    models = _fit(graph, recipe, side, heard)

    def presence(audio: Audio) -> tuple[Artifact, ...]:
        return tuple(
            artifact(
                "classify",
                background_steps.presence,
                ".npy",
                batch=model.fitted.key,
                model=model.estimator,
                features=graph.signals.features(model.recipe, audio),
                labels=labels,
            )
            for model in models
        )

    versions = _versions(graph, validation, held.noises)
    return artifact(
        "report",
        thresholds.calibrate,
        calls=[
            tuple(model.score(_parts(graph, model.recipe, each), presence=True) for model in models)
            for each in versions
        ],
        codes=pd.factorize(table["label"], sort=True)[0][validation],
        versions=len(versions),
        noise=[presence(audio) for audio in held.empty],
        gaps=[presence(audio) for audio in held.gaps],
        weights=tuple(weight for _, weight in recipe.members),
        labels=labels,
    )


Pieces = list[tuple[Audio, np.ndarray]]


def _versions(graph: Graph, clips: Mask, noises: list[Artifact]) -> list[Pieces]:
    """The clips in table order, clean and then in noise if there is any."""
    clean, noisy = [], []
    for number, column in graph.table[clips].groupby("shard")["row"]:
        shard, rows = graph.shards[number], column.to_numpy()
        clean.append((graph.signals.clean(shard), rows))
        if noises:
            placed = graph.signals.placed(shard, rows, noises, "validation")
            mixed = graph.signals.mixed(graph.signals.clean(shard, rows), placed, VALIDATION_SNR_DB)
            noisy.append((mixed, np.arange(len(rows))))
    return [clean, noisy] if noises else [clean]


def _parts(graph: Graph, recipe: Recipe, pieces: Pieces) -> list[Part]:
    return [Part(graph.signals.features(recipe, audio), rows, None) for audio, rows in pieces]
