"""A study's work, divided into the jobs that Snakemake schedules.

Jobs are known before anything is computed: their keys come from the parameters, the corpus index
and the code. Which artifacts a job stores depends on the clip table, and is worked out as it runs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, prod
from typing import Any, NamedTuple, get_args

import numpy as np

from barkwave.errors import BarkwaveError, about
from barkwave.study.artifact import Artifact, Stage, closure, identity
from barkwave.study.code import code_digest, digest
from barkwave.study.graph import Graph
from barkwave.study.noise_parts import noise_parts
from barkwave.study.places import JOBS
from barkwave.study.recipe import BlendOf, Recipe
from barkwave.study.schema import unknown
from barkwave.study.sources import CLEAN
from barkwave.study.stored import artifact_in

Goals = Callable[[], Iterable[Artifact]]

STAGES = get_args(Stage)
#: Starting Python costs seconds, so a job takes this much work before it is divided: seconds of
#: recordings for `frame`, feature values to fit for `classify`, and else samples of clips.
JOB_SIZE = {"frame": 4_000, "mix": 8e8, "enhance": 1e8, "features": 2e8, "classify": 6e6}
MOST_PARTS = 32


class Needs(NamedTuple):
    """The work that a result is made from: these recipes up to a stage, in one scene or in all."""

    stage: Stage = "split"
    recipes: Sequence[str] = ()
    scene: str | None = None


class Extra(NamedTuple):
    """Fits that the study's own grid lacks, such as those of a sweep or of a saved model."""

    name: str
    goal: Callable[[Graph], Artifact]
    after: Needs
    variants: Sequence[Recipe]
    fits: int
    #: Whether it needs features that the study's own recipes do not.
    new_features: bool = False
    takes_noise: bool = False


@dataclass(frozen=True, eq=False)
class Job:
    stage: Stage
    #: Its output: a JSON file that lists what it stored.
    path: str
    title: str
    inputs: Sequence["Job"]
    goals: Goals
    #: Jobs with the same goals divide the artifacts between them.
    share: slice
    scenes: Sequence[str]

    @property
    def key(self) -> str:
        return self.path.split(".")[-2]

    def artifacts(self, goals: Iterable[Artifact], stored_earlier: Iterable[str]) -> list[Artifact]:
        """What it stores: all that its goals need, up to its stage, and no earlier job stored."""
        stages, batches = STAGES[: STAGES.index(self.stage) + 1], defaultdict(list)
        for each in closure(goals, set(map(artifact_in, stored_earlier))):
            if each.suffix and each.stage in stages:
                batches[each.batch].append(each)
        return [each for batch in list(batches.values())[self.share] for each in batch]


class Jobs:
    """Each method describes some jobs, and all those that they wait for."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        #: All jobs described so far, by key.
        self.known: dict[str, Job] = {}
        self._clips = sum(shard.size for shard in graph.shards)
        self._recipes: dict[str, Recipe] = {}
        for name, recipe in graph.recipes.items():
            given = graph.study.recipes[name]
            names = given.blend if isinstance(given, BlendOf) else [name]
            self._recipes |= zip(names, (member for member, _ in recipe.members), strict=True)

    def add(
        self,
        stage: Stage,
        name: str,
        title: str,
        inputs: Iterable[Job],
        goals: Goals,
        settings: Any,
        part: tuple[int, int] = (0, 1),
        scenes: Sequence[str] = (),
    ) -> Job:
        """`settings` is all that decides the goals, besides the inputs."""
        inputs = list(dict.fromkeys(inputs))
        keys = [each.key for each in inputs]
        key = digest(code_digest(__name__), stage, keys, identity(settings), part, scenes)[:12]
        path = f"{JOBS}/{self.graph.name}/{stage}/{name}.{key}.json"
        title = f"{self.graph.name}: {stage} {title}"
        job = Job(stage, path, title, inputs, goals, slice(part[0], None, part[1]), scenes)
        return self.known.setdefault(key, job)

    def needed(self, needs: Needs | Extra) -> list[Job]:
        if isinstance(needs, Extra):
            with about(f"studies.{self.graph.name}: {needs.name}"):
                return self._extra(needs)
        stage, recipes, scene = needs
        if scene not in (None, CLEAN, *self.graph.scenes):
            raise BarkwaveError(unknown("scene", scene, self.graph.scenes))
        if stage == "classify":
            return [job for name in self._members(recipes) for job in self._classify(name)]
        jobs = self._mix if stage == "mix" else []
        if stage in ("enhance", "features"):
            jobs = [job for name in self._members(recipes) for job in self._signals(stage, name)]
        return self._within(jobs, [scene]) if scene else jobs or [self.split]

    @cached_property
    def split(self) -> Job:
        frames = [shard.frames for shard in self.graph.shards]
        seconds = sum(1 + each.sound.seconds for each in self.graph.sources.recordings)
        count = _count(seconds / JOB_SIZE["frame"], len(frames))
        framed = [
            self.add("frame", *_named("clips", part), [], lambda: frames, frames, part)
            for part in _parts(count)
        ]
        clips = [self.graph.clips]
        return self.add("split", "folds", "into folds", framed, lambda: clips, clips)

    @cached_property
    def bands(self) -> Job:
        """Only reports wait for it, so it runs on a core that the early stages leave idle."""
        bands = [self.graph.bands]
        return self.add("frame", "bands", "to find the calls' bands", [], lambda: bands, bands)

    @cached_property
    def training_noise(self) -> list[Job]:
        if self.graph.study.noise.train is None:
            return []
        graph = self.graph
        noises = graph.signals.noises(graph.sources.training_noise)
        # Every job that mixes this noise in waits for this one, so its key covers how that is done.
        uses = noise_parts(graph.sources, graph.signals, graph.seed), graph.study.noise.snr_band
        return [self.add("resample", "train", "the training noise", [], lambda: noises, uses)]

    @cached_property
    def _mix(self) -> list[Job]:
        graph, study = self.graph, self.graph.study
        if not graph.scenes:
            return []
        noises = [noise for scene in graph.scenes.values() for noise in scene]
        resampled = self.add("resample", "test", "the test noise", [], lambda: noises, noises)
        settings = graph.scenes, study.noise.snr_db, study.noise.snr_band
        inputs = [self.split, resampled]
        goals = partial(self._in_scenes, [])
        return [
            self.add("mix", *named, inputs, partial(goals, scenes), settings, part, scenes)
            for named, scenes, part in self._divide("mix", list(graph.scenes))
        ]

    def _signals(self, stage: Stage, name: str) -> list[Job]:
        """Recipes that share an enhancer, or a feature too, share its jobs."""
        recipe = self._recipes[name]
        earlier = self._mix if stage == "enhance" else self._signals("enhance", name)
        method = recipe.enhancer if stage == "enhance" else recipe.feature
        if not method or (stage == "enhance" and not self.graph.signals.stores_enhanced(recipe)):
            return earlier
        chain = self._chain(stage, recipe)
        sharing = {
            n: each for n, each in self._recipes.items() if self._chain(stage, each) == chain
        }
        # Of recipes that also train on the same sound, one stands for all.
        distinct = {digest(_training(each)): each for each in sharing.values()}
        is_noisy = self.graph.study.detects or any(map(learns_from_noise, sharing.values()))
        noise = self.training_noise if is_noisy else []
        scenes = [CLEAN, *self.graph.scenes] if recipe.store_features else [CLEAN]
        jobs, users = [], ", ".join(sharing) if len(sharing) <= 3 else f"{len(sharing)} recipes"
        copies = max(each.augment.copies if each.augment else 0 for each in sharing.values())
        divided = self._divide(stage, scenes, method.build().effort, copies)
        for (part_name, title), some, part in divided:
            inputs = [*self._within(earlier, some), *noise * (CLEAN in some)]
            goals = partial(self._in_scenes, list(distinct.values()), some)
            title = f"{method.name} for {users}, {title}"
            named = f"{_safe(method.name)}/{part_name}", title
            settings = [chain, *distinct, *[self.graph.sources.taught] * (CLEAN in some)]
            jobs.append(self.add(stage, *named, inputs, goals, settings, part, some))
        return jobs + self._mix * (not recipe.store_features)

    def _classify(self, name: str) -> list[Job]:
        graph, recipe = self.graph, self._recipes[name]
        fits = graph.study.split.tested_folds * graph.study.repeats

        def goals() -> Iterator[Artifact]:
            yield graph.predictions({name: recipe}, graph.conditions)
            if graph.study.detects:
                yield graph.detection.calibration(recipe)
                yield from (graph.detection.false_per_hour(recipe, each) for each in graph.scenes)

        return self._fits(name, [recipe], fits, self._signals("features", name), goals)

    def _extra(self, extra: Extra) -> list[Job]:
        def goals() -> list[Artifact]:
            return [extra.goal(self.graph)]

        inputs = self.needed(extra.after)
        settings = [extra.name, repr(self.graph.study.paper), self.graph.sources.for_detectors]
        if extra.new_features:
            chains = [self._chain("features", each) for each in extra.variants]
            # These jobs wait for no fit, so that a new classifier leaves them alone.
            earlier = self.needed(extra.after._replace(stage="features"))
            earlier += self.training_noise if extra.takes_noise else []
            scenes = [extra.after.scene] if extra.after.scene else [CLEAN, *self.graph.scenes]
            samples = len({digest(each) for each in chains}) * sum(map(self._samples, scenes))
            for part in _parts(_count(samples / JOB_SIZE["features"])):
                part_name, title = _named("all", part)
                named = f"{extra.name}/{part_name}", f"for {extra.name}, {title}"
                job = self.add("features", *named, earlier, goals, [settings, chains], part)
                inputs = [*inputs, job]
        return self._fits(extra.name, extra.variants, extra.fits, inputs, goals, *settings)

    def _fits(
        self,
        name: str,
        recipes: Sequence[Recipe],
        fits: int,
        inputs: list[Job],
        goals: Goals,
        *settings: Any,
    ) -> list[Job]:
        """A network's fit is a job of its own. Quicker fits share one."""
        study = self.graph.study
        classifiers = [self.graph.bind(recipe).classifier for recipe in recipes]
        values = self._clips * max(prod(each.settings["input_shape"]) for each in classifiers)
        is_slow = any(each.build().is_network for each in classifiers)
        count = _count(fits if is_slow else fits * values / JOB_SIZE["classify"], fits)
        settings += ([self.graph.sources.head(each) for each in recipes], self.graph.sources.taught)
        settings += fits, classifiers, list(map(_training, recipes)), repr(study.split)
        jobs = []
        for part in _parts(count):
            numbers = "+".join(map(str, range(part[0] + 1, fits + 1, count)))
            some = f"1-{fits}" if count == 1 < fits else numbers
            named = f"{name}/fit{some[:40]}", f"{name}, fit {some} of {fits}"
            jobs.append(self.add("classify", *named, inputs, goals, settings, part))
        return jobs

    def _in_scenes(self, recipes: list[Recipe], scenes: Sequence[str]) -> Iterator[Artifact]:
        """The test clips of these scenes and their features. With clean clips comes training."""
        graph, bound = self.graph, list(map(self.graph.bind, recipes))
        for fold in graph.folds:
            yield from (graph.model(each, fold).fitted for each in recipes if CLEAN in scenes)
            conditions = (each for each in graph.conditions if each.noise in scenes)
            heard = [a for each in conditions for a, _ in graph.audio(graph.in_fold(fold), each)]
            for scene in scenes if graph.study.detects else ():
                heard += graph.detection.extra_audio(fold, None if scene == CLEAN else scene)
            for audio in heard:
                yield audio.clips
                yield from (graph.signals.features(each, audio) for each in bound)

    def _divide(
        self, stage: Stage, scenes: list[str], effort: int = 1, copies: int = 0
    ) -> Iterator[tuple[tuple[str, str], list[str], tuple[int, int]]]:
        """Each job's names, scenes and part. Small scenes share a job, and large ones have many."""
        sizes = {scene: effort * self._samples(scene) / JOB_SIZE[stage] for scene in scenes}
        if CLEAN in sizes:  # With the clean clips come their noisy copies to train on.
            sizes[CLEAN] *= 1 + copies
        count = _count(sum(sizes.values()), len(scenes))
        for some in (group.tolist() for group in np.array_split(scenes, count)):
            name = "all scenes" if count == 1 < len(scenes) else "+".join(some)
            for part in _parts(_count(sizes[some[0]] // 1) if len(some) == 1 else 1):
                yield _named(name, part), some, part

    def _samples(self, scene: str) -> float:
        study = self.graph.study
        tested = study.split.tested_folds / study.split.folds
        copies = 1 if scene == CLEAN else tested * len(study.noise.snr_db)
        return copies * self._clips * self.graph.framing.length

    def _within(self, jobs: list[Job], scenes: Sequence[str]) -> list[Job]:
        return [job for job in jobs if set(scenes) & set(job.scenes)] or [self.split]

    def _members(self, names: Sequence[str]) -> list[str]:
        """A blend has no jobs of its own."""
        given = self.graph.study.recipes
        return [member for name in names for member in getattr(given[name], "blend", [name])]

    def _chain(self, stage: Stage, recipe: Recipe) -> Any:
        rate = recipe.sample_rate or self.graph.framing.sample_rate
        feature = self.graph.with_classes(recipe).feature if stage == "features" else None
        return identity([rate, recipe.normalise, recipe.enhancer, feature, recipe.store_features])


def learns_from_noise(recipe: Recipe) -> bool:
    return bool(recipe.augment or recipe.classifier.build().takes_noise)


def _training(recipe: Recipe) -> str:
    """What a recipe trains on besides the study's clips."""
    return repr((recipe.augment, recipe.more_clips, learns_from_noise(recipe)))


def _count(jobs: float, most: int = MOST_PARTS) -> int:
    return max(1, min(ceil(jobs), most, MOST_PARTS))


def _parts(count: int) -> list[tuple[int, int]]:
    return [(number, count) for number in range(count)]


def _named(subject: str, part: tuple[int, int]) -> tuple[str, str]:
    """A job's name in its path, and in its line of progress."""
    number, count = part[0] + 1, part[1]
    if count == 1:
        return _safe(subject), subject
    return f"{_safe(subject)}-{number}of{count}", f"{subject}, part {number} of {count}"


def _safe(name: str) -> str:
    return re.sub(r"[^\w+-]", "-", name)[:50]
