"""One study as a graph of artifacts. Building it computes nothing.

Whatever follows the split is described from the clip table, so that table has to be made first.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from barkwave.classify.blend import blend
from barkwave.core.seeds import seed_for
from barkwave.corpus import bands, splits
from barkwave.corpus.presence import Labelling
from barkwave.corpus.recording import BACKGROUND, Skipped
from barkwave.corpus.splits import Mask
from barkwave.corpus.windows import Framing
from barkwave.errors import BarkwaveError, about
from barkwave.hints import Ints
from barkwave.pretrained.classes import lacking
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.code import files_behind
from barkwave.study.detection import Detection
from barkwave.study.detectors import Detectors
from barkwave.study.limits import clip_seconds
from barkwave.study.params import DEMO, MAX_CLIP_SAMPLES, Study
from barkwave.study.recipe import AnyRecipe, Recipe
from barkwave.study.shards import make_shards, source_key
from barkwave.study.signals import Audio, Signals
from barkwave.study.sources import CLEAN, Sources
from barkwave.study.steps.classify import Part
from barkwave.study.steps.predictions import Cell, gather, in_band_snr
from barkwave.study.steps.split import Listed, split_clips
from barkwave.study.store import Store
from barkwave.study.training import Fit, Training


class Condition(NamedTuple):
    noise: str = CLEAN
    snr_db: float | None = None


class Graph:
    def __init__(self, name: str, study: Study, seed: int) -> None:
        """Refuses, by name, whatever cannot run."""
        self.name, self.study, self.seed = name, study, seed
        with about(f"studies.{name}"):
            self.sources = Sources(study, seed)
            self.framing = self._framing()
            self.signals = Signals(study, self.framing, seed)
            self.recipes = study.active_recipes()
            for recipe_name, recipe in self.recipes.items():
                with about(f"recipes.{recipe_name}"):
                    for member, _ in recipe.members:
                        self._check(member)
        #: A copy, as a saved model may open the training noise later and so add to that list.
        self.skipped = tuple(self.sources.skipped)
        self.shards = make_shards(self.sources.recordings, self.framing)
        self.conditions = [Condition()] + [
            Condition(scene, snr) for scene in self.sources.scenes for snr in study.noise.snr_db
        ]
        self.scenes = {
            scene: self.signals.noises(sounds) for scene, sounds in self.sources.scenes.items()
        }
        # Recipes and repeats ask for the same things again and again.
        self._test_audio = cache(self._describe_test_audio)
        self._placed = cache(self._describe_placed)
        self._models: dict[tuple[str, int, int], Fit] = {}

    @cached_property
    def clips(self) -> Artifact:
        """The clip table: path, start_s, label, group, fold, and where each clip's audio is."""
        places = {
            source.key: (number, index)
            for number, shard in enumerate(self.shards)
            for index, source in enumerate(shard.sources)
        }
        split, recordings = self.study.split, self.sources.recordings
        return artifact(
            "split",
            split_clips,
            ".parquet",
            shards=[shard.frames for shard in self.shards],
            recordings=[
                Listed(
                    each.path, each.label, each.group, each.sound.digest, *places[source_key(each)]
                )
                for each in recordings
            ],
            framing=self.framing,
            by=split.by,
            folds=split.folds,
            evaluate=split.tested_folds,
            seed=self.seed,
            labellings=tuple(map(Labelling.of, recordings)) if self.study.detects else None,
        )

    @cached_property
    def bands(self) -> Artifact:
        """Where each class's calls lie, measured at the recordings' own rates."""
        classes = bands.by_class(self.sources.recordings)
        classes.pop(BACKGROUND, None)
        # The demo's individuals differ little in pitch, and are slow to synthesise.
        most = 1 if DEMO in self.study.places else bands.MOST_OF_A_CLASS
        return artifact("frame", bands.measure, ".npy", examples=bands.examples(classes, most))

    @cached_property
    def table(self) -> pd.DataFrame:
        return Store().get(self.clips)

    @cached_property
    def labels(self) -> list[str]:
        """The classes, in the order of the columns of scores."""
        return sorted(set(self.clip_labels.unique()) - {"", BACKGROUND})

    @cached_property
    def clip_labels(self) -> pd.Series:
        """A row for each label of each clip, under the clip's number."""
        return splits.each_label(self.table)

    @cached_property
    def folds(self) -> range:
        """The folds that are tested."""
        return range(min(self.study.split.tested_folds, self.table["fold"].max() + 1))

    @cached_property
    def training(self) -> Training:
        given = self.study, self.sources, self.signals, self.framing, self.shards, self.table
        return (Detectors if self.study.detects else Training)(*given, self.labels, self.seed)

    @cached_property
    def detection(self) -> Detection:
        assert isinstance(self.training, Detectors)
        return Detection(self, self.training)

    def clipless(self) -> list[Skipped]:
        """The classes and recordings that gave no clip."""
        paths = {each.path for each in self.sources.recordings} - set(self.table["path"].unique())
        labels = self.sources.labels.difference(self.labels)
        names = [f"the class {label!r}" for label in sorted(labels)] + sorted(paths)
        return [Skipped(name, "it gave no clip") for name in names]

    def bind(self, recipe: Recipe) -> Recipe:
        return self.with_classes(recipe).bound(self.framing.sample_rate, self.framing.length)

    def with_classes(self, recipe: Recipe) -> Recipe:
        """With the classes whose logits its pretrained model has to give beside the embedding."""
        head = self.sources.head(recipe)
        return recipe.but(feature={"classes": head.classes}) if head and head.classes else recipe

    def unmatched(self, recipes: Iterable[AnyRecipe]) -> list[str]:
        """Sentences on the labels that these recipes' pretrained models lack."""
        heads = (self.sources.head(member) for recipe in recipes for member, _ in recipe.members)
        said = (lacking(h.unmatched, len(h.labels)) for h in heads if h and h.unmatched)
        return list(dict.fromkeys(said))

    def in_fold(self, fold: int) -> Mask:
        return self.table["fold"].to_numpy() == fold

    def model(self, recipe: Recipe, fold: int, repeat: int = 0) -> Fit:
        """The model that is tested on `fold`."""
        if (key := (repr(recipe), fold, repeat)) not in self._models:
            side = splits.apart_from(self.table, self.in_fold(fold), self.framing.length)
            with about(f"studies.{self.name}"):
                seed = seed_for(self.seed, fold, repeat)
                self._models[key] = self.training.fit(self.bind(recipe), side, seed, fold)
        return self._models[key]

    def audio(self, clips: Mask, condition: Condition) -> Iterator[tuple[Audio, Ints]]:
        """The chosen clips in table order, in pieces: an artifact, and their rows in it."""
        shards, rows, folds = (self.table[name].to_numpy() for name in ("shard", "row", "fold"))
        chosen = np.flatnonzero(clips)
        owners = shards[chosen] * (folds.max() + 1) + folds[chosen] * (condition.noise != CLEAN)
        for piece in np.split(chosen, np.flatnonzero(np.diff(owners)) + 1) if len(chosen) else ():
            shard, fold = int(shards[piece[0]]), int(folds[piece[0]])
            if condition.noise == CLEAN:
                yield self.signals.clean(self.shards[shard]), rows[piece]
            else:
                held = self._fold_rows[shard, fold]
                yield self._test_audio(shard, fold, condition), np.searchsorted(held, rows[piece])

    def parts(self, recipe: Recipe, clips: Mask, condition: Condition) -> list[Part]:
        """The chosen clips' features under a bound recipe."""
        return [
            Part(self.signals.features(recipe, audio), rows, None)
            for audio, rows in self.audio(clips, condition)
        ]

    def scores(self, model: Fit, clips: Mask, condition: Condition) -> Artifact:
        """`(clips, classes)` for the chosen clips, in table order."""
        return model.score(self.parts(model.recipe, clips, condition))

    def predictions(
        self, recipes: Mapping[str, AnyRecipe], conditions: Sequence[Condition]
    ) -> Artifact:
        """A row for each recipe, condition, repeat and test clip of one class."""
        cells = self.all_cells(recipes, conditions)
        classes = tuple(splits.classes_among(self.clip_labels.unique()))
        return artifact("report", gather, table=self.clips, cells=cells, classes=classes)

    def all_cells(
        self, recipes: Mapping[str, AnyRecipe], conditions: Sequence[Condition]
    ) -> list[Cell]:
        return [
            cell
            for name, recipe in recipes.items()
            for fold in self.folds
            for cell in self.cells(name, recipe, fold, conditions)
        ]

    @cached_property
    def all_predictions(self) -> Artifact:
        return self.predictions(self.recipes, self.conditions)

    def cells(
        self, name: str, recipe: AnyRecipe, fold: int, conditions: Sequence[Condition]
    ) -> Iterator[Cell]:
        """A recipe's scores for one fold's clips, under each condition and in each repeat."""
        tested = self.in_fold(fold)
        members, weights = zip(*recipe.members, strict=True)
        repeats = [
            [self.model(member, fold, repeat) for member in members]
            for repeat in range(self.study.repeats)
        ]
        for condition in conditions:
            parts = [self.parts(model.recipe, tested, condition) for model in repeats[0]]
            in_band = self._in_band_snr(tested, condition)
            for repeat, models in enumerate(repeats):
                each = [model.score(part) for model, part in zip(models, parts, strict=True)]
                trusts = list(map(Fit.weight, models, weights))
                scores = artifact(
                    "classify", blend, scores=each, weights=trusts, presence=self.study.detects
                )
                yield Cell(name, *condition, repeat, np.flatnonzero(tested), scores, in_band)

    def _in_band_snr(self, clips: Mask, condition: Condition) -> Artifact | float:
        if condition.noise == CLEAN:
            return np.nan
        mixtures = [(audio.mixture, rows) for audio, rows in self.audio(clips, condition)]
        return artifact("mix", in_band_snr, mixtures=mixtures)

    @cached_property
    def _fold_rows(self) -> dict[tuple[int, int], Ints]:
        groups = self.table.groupby(["shard", "fold"])["row"]
        return {key: np.unique(rows) for key, rows in groups}

    def _describe_placed(self, shard: int, fold: int, scene: str) -> Artifact:
        rows = self._fold_rows[shard, fold]
        return self.signals.placed(self.shards[shard], rows, self.scenes[scene], scene)

    def _describe_test_audio(self, shard: int, fold: int, condition: Condition) -> Audio:
        assert condition.snr_db is not None
        clean = self.signals.clean(self.shards[shard], self._fold_rows[shard, fold])
        return self.signals.mixed(
            clean, self._placed(shard, fold, condition.noise), condition.snr_db
        )

    def _framing(self) -> Framing:
        clips, rate = self.study.clips, self.study.sample_rate
        whole = clips.seconds == "whole"
        length = round(rate * clip_seconds(self.study, self.sources.recordings))
        if not 16 <= length <= MAX_CLIP_SAMPLES:
            raise BarkwaveError(
                f"clips.seconds: a clip of {length / rate:g} s is outside the "
                f"{16 / rate:g} to {MAX_CLIP_SAMPLES / rate:.0f} s allowed at {rate} Hz."
            )
        hop = max(1, round(clips.hop * rate)) if clips.hop else length
        count = None if clips.per_recording == "all" else clips.per_recording
        return Framing(rate, length, hop, count, clips.rumble_hz, whole, self.study.detects)

    def _check(self, recipe: Recipe) -> None:
        if recipe.feature.name == "embedding":
            self.bind(recipe)  # opening a named model downloads it
        for method in recipe.methods:
            self.sources.watched += files_behind(method.place.partition(":")[0])
            for key, value in method.settings.items():
                if isinstance(value, Path):
                    if not value.is_file():
                        raise BarkwaveError(f"{key}: there is no file {value}.")
                    self.sources.watched.append(value)
        if self.bind(recipe).classifier.build().takes_noise or recipe.augment:
            self.sources.training_noise  # noqa: B018 (opening it is the check)
