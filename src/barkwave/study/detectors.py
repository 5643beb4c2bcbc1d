"""What a detector learns from: windows with any labels or none, and noise."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count, islice

import numpy as np

from barkwave.core.seeds import seed_for
from barkwave.corpus import splits
from barkwave.corpus.presence import Labelling
from barkwave.corpus.recording import BACKGROUND, Recording
from barkwave.corpus.splits import Mask
from barkwave.hints import Ints
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.noise_parts import noise_parts
from barkwave.study.recipe import Augment, Recipe
from barkwave.study.shards import Shard, make_shards, source_key
from barkwave.study.signals import Audio
from barkwave.study.steps import detect
from barkwave.study.training import Fit, Training

#: Without a noisy copy, a recipe that trains on clean clips would call all noisy sound background.
NOISY_COPY = Augment(copies=1, snr_db=(0.0, 20.0))
#: Bounds on the windows of noise alone that one part of the training noise gives.
LEAST_WINDOWS, MOST_WINDOWS, MOST_SAMPLES = 10, 700, 1 << 25
#: Each fold also scores this many windows of unheard noise alone, for its thresholds.
CALIBRATION_WINDOWS = 500


class Detectors(Training):
    @cached_property
    def noise_parts(self) -> list[list[Artifact]]:
        if self._study.noise.train is None:
            return []
        return noise_parts(self._sources, self._signals, self._seed)

    def unheard_part(self, fold: int | None) -> int | None:
        """The part of the training noise that this fold's model does not learn from."""
        return None if fold is None or not self.noise_parts else fold % len(self.noise_parts)

    def noise_alone(self, part: int, windows: int) -> tuple[Audio, Ints]:
        """Some audio, and up to `windows` of its rows. All uses share it, and so its features."""
        most = max(2, MOST_SAMPLES // self._framing.length)
        size = min(max(self._noise_windows, CALIBRATION_WINDOWS), most)
        audio = self._signals.noise_alone(self.noise_parts[part], size, "background")
        return audio, np.arange(min(windows, size))

    @cached_property
    def _noise_windows(self) -> int:
        """Of each part. In all, they are as many as a label has, or a fifth of the clips."""
        wanted = len(self._table) // min(5, len(self.labels)) // len(self.noise_parts)
        return int(np.clip(wanted, LEAST_WINDOWS, MOST_WINDOWS))

    def fit(self, recipe: Recipe, side: Mask, seed: int, fold: int | None = None) -> Fit:
        """Fit a bound recipe on the clips of `side`. With no `fold`, it hears all the noise."""
        recipe = recipe.model_copy(update={"classifier": recipe.classifier.given(seed=seed)})
        classifier, unheard = recipe.classifier.build(), self.unheard_part(fold)
        parts = [part for part in range(len(self.noise_parts)) if part != unheard]
        if parts and not (recipe.augment or classifier.takes_noise or classifier.is_fixed):
            recipe = recipe.model_copy(update={"augment": NOISY_COPY})
        training, validation = side, np.zeros_like(side)
        if classifier.takes_validation and not classifier.only_charts_validation:
            plain = self._table["label"].isin([*self.labels, BACKGROUND]).to_numpy()
            validation = self.hold_out(side & plain)[1]
            training = side & splits.apart_from(self._table, validation, self._framing.length)
        self._require_each_label(training)

        # A judged span has its site's noise already. More would drown a faint call, and the model
        # would learn to name the noise.
        spans = {each.path for each in self._sources.recordings if each.absent is not None}
        is_span = self._table["path"].isin(spans).to_numpy()
        more_shards, more = self._more_shards(recipe, training)
        usual = [*self._truths(training & ~is_span)]
        usual += self._truths_of(more_shards, [each for each in more if each.path not in spans])
        judged = [*self._truths(training & is_span)]
        judged += self._truths_of(more_shards, [each for each in more if each.path in spans])
        judged += self._truths_of(self._judged_shards, self._judged(side))
        examples = [
            (audio, truth)
            for shard, truth in usual
            for audio in self._copies(recipe, shard, unheard)
        ]
        examples += [(self._signals.clean(shard), truth) for shard, truth in judged]
        for part in parts:
            audio, rows = self.noise_alone(part, self._noise_windows)
            truth = artifact(
                "classify", detect.nothing_in, windows=len(rows), labels=len(self.labels)
            )
            examples.append((audio, truth))
        held = [(self._signals.clean(shard), truth) for shard, truth in self._truths(validation)]
        heard = [each for part in parts for each in self.noise_parts[part]]
        fitted = artifact(
            "classify",
            detect.fit,
            ".npz",
            classifier=recipe.classifier,
            training=self._examples(recipe, examples),
            validation=self._examples(recipe, held),
            noise=self._noise(recipe, heard) if classifier.takes_noise else None,
            start=self._start(recipe),
        )
        return Fit(recipe, fitted, training, validation, len(self.labels))

    def _examples(
        self, recipe: Recipe, pairs: list[tuple[Audio, Artifact]]
    ) -> tuple[list[Artifact], list[Artifact]]:
        return [self._signals.features(recipe, a) for a, _ in pairs], [truth for _, truth in pairs]

    def _copies(self, recipe: Recipe, shard: Shard, unheard: int | None) -> Iterator[Audio]:
        """Each noisy copy is mixed with one part of the noise, so that folds can share most."""
        yield (clean := self._signals.clean(shard))
        if recipe.augment:
            first = seed_for(self._seed, shard.sources[0].sound.digest)
            turns = ((number, (first + number) % len(self.noise_parts)) for number in count())
            allowed = (turn for turn in turns if turn[1] != unheard)
            for number, part in islice(allowed, recipe.augment.copies):
                draw = f"training copy {number}"
                placed = self._signals.placed(shard, None, self.noise_parts[part], draw)
                yield self._signals.mixed(clean, placed, recipe.augment.snr_db)

    def _truths(self, clips: Mask) -> Iterator[tuple[Shard, Artifact]]:
        recordings = self._sources.recordings
        for number, rows in self._table[clips].groupby("shard"):
            shard, own = self._shards[number], rows.drop_duplicates("source")
            found = dict(zip(own["source"], own["recording"], strict=True))
            labellings = [
                Labelling.of(recordings[found[source]]) if source in found else None
                for source in range(len(shard.sources))
            ]
            yield shard, self._truth(shard, labellings, rows["row"].to_numpy())

    @cached_property
    def _judged_shards(self) -> list[Shard]:
        """Apart from the study's own, so that a new verdict leaves those alone."""
        return make_shards(self._sources.judged, self._framing)

    def _judged(self, side: Mask) -> list[Recording]:
        """The judged spans, less any from a group that is being tested."""
        tested = set(self._table["group"][~side])
        return [each for each in self._sources.judged if each.group not in tested]

    def _truths_of(
        self, shards: list[Shard], recordings: list[Recording]
    ) -> Iterator[tuple[Shard, Artifact]]:
        """All windows that these shards have of these recordings."""
        allowed = {source_key(each): Labelling.of(each) for each in recordings}
        for shard in shards:
            if any(labellings := [allowed.get(source.key) for source in shard.sources]):
                yield shard, self._truth(shard, labellings, None)

    def _truth(
        self, shard: Shard, labellings: list[Labelling | None], rows: Ints | None
    ) -> Artifact:
        return artifact(
            "classify",
            detect.shard_truth,
            shard=shard.frames,
            labellings=tuple(labellings),
            rows=rows,
            framing=self._framing,
            labels=tuple(self.labels),
        )
