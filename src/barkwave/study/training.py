"""What a model learns from, given the side of the split that it may see."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.classify.blend import trusted
from barkwave.corpus import splits
from barkwave.corpus.recording import Recording
from barkwave.corpus.splits import Mask
from barkwave.corpus.windows import Framing
from barkwave.errors import BarkwaveError
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.params import Study
from barkwave.study.recipe import Recipe
from barkwave.study.shards import Shard, make_shards, source_key
from barkwave.study.signals import Audio, Signals
from barkwave.study.sources import Sources
from barkwave.study.steps import classify, detect
from barkwave.study.steps.classify import Part

NOISE_CLIPS = 400


class Fit(NamedTuple):
    recipe: Recipe  # bound, with its classifier's seed
    fitted: Artifact  # the learned arrays
    training: Mask  # the table's clips that it learned from
    validation: Mask
    #: How many labels it detects, or None if it names one class for each clip.
    detects: int | None = None

    @property
    def estimator(self) -> Artifact:
        return artifact(
            "classify", classify.restore, classifier=self.recipe.classifier, fitted=self.fitted
        )

    def weight(self, in_blend: float) -> Artifact:
        return artifact("classify", trusted, weight=in_blend, learned=self.fitted)

    def score(self, parts: list[Part]) -> Artifact:
        given: dict[str, Any] = {"batch": self.fitted.key, "model": self.estimator, "parts": parts}
        if self.detects:
            return artifact("classify", detect.presence, ".npy", labels=self.detects, **given)
        return artifact("classify", classify.score, ".npy", **given)


class Training:
    def __init__(
        self,
        study: Study,
        sources: Sources,
        signals: Signals,
        framing: Framing,
        shards: list[Shard],
        table: pd.DataFrame,
        labels: list[str],
        seed: int,
    ) -> None:
        self._study, self._sources, self._signals = study, sources, signals
        self._framing, self._shards, self._table, self._seed = framing, shards, table, seed
        self.labels = labels

    @cached_property
    def noises(self) -> list[Artifact]:
        return self._signals.noises(self._sources.training_noise)

    def hold_out(self, side: Mask) -> tuple[Mask, Mask]:
        """Divide a side into clips to train on and clips to validate on, which never overlap."""
        split = self._study.split
        validation = splits.hold_out(self._table, side, split.by, split.validation, self._seed)
        return side & splits.apart_from(self._table, validation, self._framing.length), validation

    def fit(self, recipe: Recipe, side: Mask, seed: int, fold: int | None = None) -> Fit:
        """Fit a bound recipe on the clips of `side`, to be tested on `fold`."""
        recipe = recipe.model_copy(update={"classifier": recipe.classifier.given(seed=seed)})
        classifier = recipe.classifier.build()
        training, validation = side, np.zeros_like(side)
        if classifier.takes_validation:
            training, validation = self.hold_out(side)
        self._require_each_label(training)
        fitted = artifact(
            "classify",
            classify.fit,
            ".npz",
            classifier=recipe.classifier,
            training=list(self._training_parts(recipe, training)),
            validation=[
                Part(self._signals.features(recipe, self._signals.clean(shard)), rows, labels)
                for shard, rows, labels in self._by_shard(validation)
            ],
            noise=self._noise(recipe, self.noises) if classifier.takes_noise else None,
            start=self._start(recipe),
        )
        return Fit(recipe, fitted, training, validation)

    def _noise(self, recipe: Recipe, noises: list[Artifact]) -> Artifact:
        """The features of noise alone, for a classifier that mixes it in as it learns."""
        alone = self._signals.noise_alone(noises, NOISE_CLIPS, "training noise")
        return self._signals.features(recipe, alone)

    def _start(self, recipe: Recipe) -> tuple[Any, ...] | None:
        head = self._sources.head(recipe)
        return None if head is None else head.start(self.labels)

    def _require_each_label(self, training: Mask) -> None:
        for label in sorted(set(self.labels) - set(splits.each_label(self._table[training]))):
            raise BarkwaveError(
                f"no clip of {label!r} is left to train on once test and validation clips are set "
                "apart. Add recordings, or let clips overlap less (`clips.hop`)."
            )

    def copies(self, recipe: Recipe, shard: Shard) -> Iterator[Audio]:
        """A shard's clean clips, then the noisy copies that the recipe asks for."""
        yield (clean := self._signals.clean(shard))
        for number in range(recipe.augment.copies) if recipe.augment else ():
            assert recipe.augment
            placed = self._signals.placed(shard, None, self.noises, f"training copy {number}")
            yield self._signals.mixed(clean, placed, recipe.augment.snr_db)

    def _training_parts(self, recipe: Recipe, training: Mask) -> Iterator[Part | Artifact]:
        for shard, rows, labels in self._by_shard(training):
            for audio in self.copies(recipe, shard):
                yield Part(self._signals.features(recipe, audio), rows, labels)
        for shard, chosen in self.more_clips(recipe, training):
            for audio in self.copies(recipe, shard):
                features = self._signals.features(recipe, audio)
                yield artifact("classify", classify.chosen_part, features=features, chosen=chosen)

    def _by_shard(self, clips: Mask) -> Iterator[tuple[Shard, np.ndarray, np.ndarray]]:
        for shard, rows in self._table[clips].groupby("shard"):
            codes = pd.Index(self.labels).get_indexer(rows["label"])
            yield self._shards[shard], rows["row"].to_numpy(), codes

    def _more_shards(self, recipe: Recipe, training: Mask) -> tuple[list[Shard], list[Recording]]:
        """Further windows, and the recordings that may give them: those of groups that only train.

        Under `by: clip` there are none, as they would overlap test clips.
        """
        more, recordings = recipe.more_clips, self._sources.recordings
        if more is None or self._study.split.by == "clip":
            return [], []
        each_gives = more.per_recording
        while each_gives * len(recordings) > more.in_all:
            each_gives //= 2
        if not each_gives:
            return [], []
        groups = set(self._table["group"][training]) - set(self._table["group"][~training])
        hop = max(1, round(more.hop * self._framing.sample_rate)) if more.hop else self._framing.hop
        shards = make_shards(recordings, self._framing._replace(per_recording=each_gives, hop=hop))
        return shards, [each for each in recordings if each.group in groups]

    def more_clips(self, recipe: Recipe, training: Mask) -> Iterator[tuple[Shard, Artifact]]:
        """Each further shard, and its rows that may be used with their classes."""
        shards, recordings = self._more_shards(recipe, training)
        allowed = {source_key(each): each for each in recordings}
        numbers = {label: code for code, label in enumerate(self.labels)}
        for shard in shards:
            codes: dict[tuple[int, str], int] = {}
            for index, source in enumerate(shard.sources):
                recording = allowed.get(source.key)
                if recording and recording.label is None:
                    codes |= {(index, label): code for label, code in numbers.items()}
                elif recording and recording.label in numbers:
                    codes[index, ""] = numbers[recording.label]
            if codes:
                yield (
                    shard,
                    artifact("classify", classify.rows_of_sources, shard=shard.frames, codes=codes),
                )
