"""The recordings that a study's parameters point to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from operator import not_
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from barkwave.core.registry import locate
from barkwave.corpus.copies import among
from barkwave.corpus.demo.corpora import demo_corpus, demo_noise
from barkwave.corpus.facts import Facts, read_facts
from barkwave.corpus.judged_sound import JudgedSound
from barkwave.corpus.open import open_corpus
from barkwave.corpus.presence import Labelling
from barkwave.corpus.recording import BACKGROUND, Corpus, Recording, Skipped, Sound
from barkwave.corpus.reviews import Lessons, Reviews, apart_from_verdicts
from barkwave.corpus.spelling import some
from barkwave.corpus.splits import groups_needed, require_enough
from barkwave.errors import BarkwaveError, about
from barkwave.study.artifact import identity
from barkwave.study.code import digest
from barkwave.study.limits import clip_seconds, require_bounded
from barkwave.study.params import DEMO, Study
from barkwave.study.places import INDEX
from barkwave.study.recipe import Recipe
from barkwave.study.schema import unknown

if TYPE_CHECKING:
    from barkwave.features.embedding import Head

CLEAN = "clean"


class Sources:
    def __init__(self, study: Study, seed: int) -> None:
        self._study, self._seed = study, seed
        self.skipped: list[Skipped] = []
        #: Every file and folder whose change could change the study.
        self.watched: list[Path] = []
        self._heads: dict[str, Head] = {}
        self._verdicts: list[Recording] = []
        with about("corpus"):
            places = (Path(place) for place in study.places if place != DEMO)
            paths, files = apart_from_verdicts(places)
            reviews = Reviews(files, INDEX / "verdicts")
            self.corpus = corpus = self._corpus(paths, reviews.labels)
            lessons = self._lessons(reviews) if files else Lessons([], [], [])
            #: Judged spans that models learn from, and that are in no fold.
            self.judged = lessons.training
            #: Sentences that belong beside every result, such as how recordings were grouped.
            self.notes: list[str] = [
                *filter(None, [corpus.grouping]),
                *corpus.notes,
                *lessons.notes,
            ]
            self.background = [each for each in corpus.recordings if each.label == BACKGROUND]
            self._calls = [each for each in corpus.recordings if each.label != BACKGROUND]
            self._calls += lessons.tested
            self.recordings = self._calls + self.background * study.detects
            self.labels = {label for each in self.recordings for label in each.targets}
            self._require_groups()
        require_bounded(study, self.recordings)
        self.scenes = self._test_scenes()
        self.facts = self._facts()
        if study.detects and study.noise.train:
            # A background recording that is training noise too counts only as noise.
            shared = among([each.sound for each in self.background], self.training_noise)
            self.recordings = [*self._calls, *compress(self.background, map(not_, shared))]

    @cached_property
    def training_noise(self) -> list[Sound]:
        return _distinct_sounds(self.training_recordings)

    @cached_property
    def training_recordings(self) -> list[Recording]:
        """Opened only for what learns from noise. No test noise may be in it."""
        with about("noise.train"):
            if self._study.noise.train is None:
                raise BarkwaveError("this needs noise to train with; name a folder, or `demo`.")
            recordings = self._noise("train", self._study.noise.train)
            tested = (sound for sounds in self.scenes.values() for sound in sounds)
            _require_apart(recordings, tested, "noise.test")
            _require_apart(recordings, (each.sound for each in self._calls), "the corpus")
            return recordings

    def head(self, recipe: Recipe) -> "Head | None":
        """The pretrained model's classifier for the labels, if the recipe starts from it."""
        if not getattr(locate(recipe.classifier.place), "takes_start", False):
            return None
        if recipe.feature.name != "embedding":
            raise BarkwaveError(f"the classifier {recipe.classifier.name} needs `embedding`.")
        if (key := repr(recipe.feature)) not in self._heads:
            feature = recipe.feature.build()
            self._heads[key] = feature.head(sorted(self.labels), self.facts)
            self.watched += filter(None, [feature.labels_file()])
        return self._heads[key]

    @property
    def for_detectors(self) -> list[Any]:
        """The background, tags and verdicts: a paper's study uses none, but its model does."""
        tags = [(each.path, each.tags) for each in self.recordings if each.tags]
        return [[(each.sound, each.group) for each in self.background], tags, self.taught]

    @cached_property
    def taught(self) -> str:
        """A digest of all that verdicts teach."""
        spans = [(each.sound, each.group, Labelling.of(each)) for each in self._verdicts]
        return digest(identity(spans))

    @cached_property
    def judged_labels(self) -> set[str]:
        return {label for each in self._verdicts for label in (*each.targets, *(each.absent or ()))}

    @property
    def judged_digests(self) -> list[str]:
        """Those of the judged spans that a model learns from, and of their recordings."""
        sounds = cast(list[JudgedSound], [each.sound for each in self._verdicts])
        return sorted({x for each in sounds for x in (each.digest, each.verdict.recording) if x})

    def _facts(self) -> Facts:
        if self._study.facts is None:
            return {}
        self.watched.append(self._study.facts)
        with about("facts"):
            return read_facts(self._study.facts, self.labels)

    def _corpus(self, paths: list[Path], judged: set[str]) -> Corpus:
        """The demo, if it is listed, and the `paths`. Verdicts give the labels `judged`."""
        study, corpus = self._study, Corpus(())
        demo = demo_corpus(**dict(study.demo), seed=self._seed) if DEMO in study.places else corpus
        if paths:
            corpus = self._open(
                paths,
                "",
                label_column=study.label_column,
                labels=study.labels or None,
                folds=study.split.folds,
                least_groups=groups_needed(study.split.folds, study.split.tested_folds),
                elsewhere=judged.union(*(each.targets for each in demo.recordings)),
            )
        kept = (each for each in demo.recordings if each.label in (study.labels or [each.label]))
        return replace(corpus, recordings=(*kept, *corpus.recordings))

    def _lessons(self, reviews: Reviews) -> Lessons:
        study, others = self._study, self.corpus.recordings
        least = groups_needed(study.split.folds, study.split.tested_folds)
        seconds = clip_seconds(study, others)
        lessons = reviews.lessons(others, study.labels, seconds, study.split.folds, least)
        self._verdicts = lessons.tested + lessons.training
        self.watched += reviews.sources
        self.skipped += reviews.skipped
        if not others and not (study.detects and lessons.tested):
            reasons = some([f"{path} ({reason})" for path, reason in reviews.skipped])
            raise BarkwaveError(
                "these verdicts are not enough on their own. List a corpus of recordings beside "
                f"them.{f' Left out: {reasons}.' * bool(reasons)}"
            )
        if study.detects or not self._verdicts:
            return lessons
        said = "This study names one class a clip, so only its saved models learn from verdicts."
        return Lessons([], [], [said])

    def _open(self, places: Sequence[str | Path], prefix: str, **options: Any) -> Corpus:
        paths = [Path(place).expanduser() for place in places]
        index = INDEX / digest(str(paths[0].resolve()))
        corpus = open_corpus(paths, index=index, **options)
        self.watched += [*paths, *corpus.sources]
        self.skipped += [Skipped(prefix + each.path, each.reason) for each in corpus.skipped]
        return corpus

    def _require_groups(self) -> None:
        split = self._study.split
        if split.by == "group":
            pairs = {(label, each.group) for each in self.recordings for label in each.targets}
            if self._study.detects and len(self.labels) == 1:
                empty = (each for each in self.recordings if each.label in (None, BACKGROUND))
                pairs |= {(BACKGROUND, each.group) for each in empty}
            counts = Counter(label for label, _ in sorted(pairs))
            folds = min(split.folds, len({group for _, group in pairs}))
            require_enough(counts, split.by, max(2, folds), split.tested_folds)

    def _test_scenes(self) -> dict[str, list[Sound]]:
        noise = self._study.noise
        if noise.test is None or not noise.snr_db:
            return {}
        with about("noise.test"):
            recordings = self._noise("test", noise.test)
            names = list(dict.fromkeys(str(each.label) for each in recordings))
            for name in {CLEAN, "mean"}.intersection(noise.scenes or names):
                raise BarkwaveError(f"tables have a row named {name!r}; rename that scene.")
            for name in set(noise.scenes).difference(names):
                raise BarkwaveError(unknown("scene", name, names))
            recordings = [each for each in recordings if each.label in (noise.scenes or names)]
            corpus = (each.sound for each in self.corpus.recordings)
            _require_apart(recordings, corpus, "the corpus")
        return {
            name: _distinct_sounds([each for each in recordings if each.label == name])
            for name in noise.scenes or names
        }

    def _noise(self, use: str, place: str) -> list[Recording]:
        if place == DEMO:
            underwater = self._study.demo.kind in ("fish", "underwater")
            corpus = demo_noise(
                use="test" if use == "test" else "train",
                underwater=underwater,
                seed=self._seed,
                sample_rate=self._study.sample_rate,
                rumble_hz=self._study.clips.rumble_hz,
            )
        else:
            corpus = self._open([place], f"noise.{use}: ")
        require_scenes(corpus.recordings)
        return list(corpus.recordings)


def require_scenes(noise: Iterable[Recording]) -> None:
    for each in (each for each in noise if each.label is None):
        raise BarkwaveError(
            f"{each.path} has a table of events, or several labels. A noise recording belongs to "
            "one scene as a whole: move its table out of the folder, or give it one label."
        )


def _require_apart(noise: list[Recording], others: Iterable[Sound], place: str) -> None:
    shared = among([each.sound for each in noise], others)
    for each in compress(noise, shared):
        raise BarkwaveError(
            f"{each.path} is in {place} too, perhaps in another format, and what is tested "
            "must never enter training. Take it out of one of the two."
        )


def _distinct_sounds(recordings: list[Recording]) -> list[Sound]:
    sounds = {each.sound.digest: each.sound for each in recordings}
    return [sounds[name] for name in sorted(sounds)]
