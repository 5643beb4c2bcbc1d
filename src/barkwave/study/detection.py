"""What a detection study adds to its graph: the truth, thresholds and false alarms."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from barkwave.audio import mix
from barkwave.classify.blend import blend
from barkwave.corpus.presence import Labelling
from barkwave.hints import Ints
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.detectors import CALIBRATION_WINDOWS, MOST_SAMPLES, Detectors
from barkwave.study.recipe import AnyRecipe
from barkwave.study.signals import Audio
from barkwave.study.steps import detect, thresholds
from barkwave.study.steps.classify import Part

if TYPE_CHECKING:
    from barkwave.study.graph import Graph

#: Thresholds are chosen on clips that are clean, and in unheard noise at an SNR in this range.
CALIBRATION_SNR_DB = (-5.0, 15.0)

#: Some audio, and the rows of it to score, or None for all.
Pieces = list[tuple[Audio, Ints | None]]


class Detection:
    def __init__(self, graph: "Graph", detectors: Detectors) -> None:
        self._graph, self._detectors = graph, detectors

    @cached_property
    def states(self) -> Artifact:
        """`(clips, labels)`: what each row of the clip table holds; see `core.truth`."""
        graph = self._graph
        return artifact(
            "split",
            detect.clip_states,
            table=graph.clips,
            labellings=tuple(map(Labelling.of, graph.sources.recordings)),
            seconds=graph.framing.seconds,
            labels=tuple(graph.labels),
        )

    def calibration(self, recipe: AnyRecipe) -> Artifact:
        """A `Calibration` from all tested folds, for the model that is fitted on all clips."""
        return artifact("report", thresholds.calibrate_all, **self._evidence(recipe))

    def thresholds(self, recipe: AnyRecipe) -> Artifact:
        """`(clips, labels)`: for each tested clip, thresholds that were chosen without its fold."""
        return artifact("report", thresholds.crossed, ".npy", **self._evidence(recipe))

    def false_per_hour(self, recipe: AnyRecipe, scene: str) -> Artifact:
        """`(labels,)`: how often the folds' models name each label in a scene's noise alone."""
        graph, crossed = self._graph, self.thresholds(recipe)
        return artifact(
            "report",
            detect.false_per_hour,
            scores=[self._scores(recipe, fold, self._scene(scene)) for fold in graph.folds],
            thresholds=[
                artifact("report", thresholds.row, rows=crossed, at=graph.in_fold(fold).argmax())
                for fold in graph.folds
            ],
            places=self._places(scene),
            framing=graph.framing,
        )

    def extra_audio(self, fold: int, scene: str | None) -> Iterator[Audio]:
        """What a fold's models hear besides the test clips: for a scene, or else for thresholds."""
        groups = [self._scene(scene)] if scene else [self._in_noise(fold), self._noise(fold)]
        return (audio for pieces in groups for audio, _ in pieces)

    def _evidence(self, recipe: AnyRecipe) -> dict[str, Any]:
        graph, folds = self._graph, []
        for fold in graph.folds:
            heard: list[Pieces] = [list(graph.audio(graph.in_fold(fold), graph.conditions[0]))]
            heard += filter(None, [self._in_noise(fold)])
            noise = self._noise(fold)
            folds.append(
                thresholds.Fold(
                    np.flatnonzero(graph.in_fold(fold)),
                    [self._scores(recipe, fold, pieces) for pieces in heard],
                    self._scores(recipe, fold, noise) if noise else None,
                )
            )
        judged = tuple(at for at, x in enumerate(graph.labels) if x in graph.sources.judged_labels)
        return {"table": graph.clips, "states": self.states, "folds": folds, "judged": judged}

    def _scores(self, recipe: AnyRecipe, fold: int, pieces: Pieces) -> Artifact:
        signals, each, weights = self._graph.signals, [], []
        for member, weight in recipe.members:
            model = self._graph.model(member, fold)
            weights.append(model.weight(weight))
            parts = [Part(signals.features(model.recipe, a), rows, None) for a, rows in pieces]
            each.append(model.score(parts))
        return artifact("classify", blend, scores=each, weights=weights, presence=True)

    def _in_noise(self, fold: int) -> Pieces:
        """The fold's clips in table order, in the training noise that its models have not heard."""
        graph, pieces = self._graph, Pieces()
        if (part := self._detectors.unheard_part(fold)) is not None:
            noises = self._detectors.noise_parts[part]
            for number, column in graph.table[graph.in_fold(fold)].groupby("shard")["row"]:
                shard, rows = graph.shards[number], column.to_numpy()
                placed = graph.signals.placed(shard, rows, noises, "calibration")
                clean = graph.signals.clean(shard, rows)
                pieces.append((graph.signals.mixed(clean, placed, CALIBRATION_SNR_DB), None))
        return pieces

    def _noise(self, fold: int) -> Pieces:
        if (part := self._detectors.unheard_part(fold)) is None:
            return []
        return [self._detectors.noise_alone(part, CALIBRATION_WINDOWS)]

    def _scene(self, scene: str) -> Pieces:
        noises, length = self._graph.scenes[scene], self._graph.framing.length
        clips = artifact(
            "mix", mix.segments, noises=noises, places=self._places(scene), length=length
        )
        return [(Audio(clips, MOST_SAMPLES // length), None)]

    def _places(self, scene: str) -> Artifact:
        noises, length = self._graph.scenes[scene], self._graph.framing.length
        most = max(1, MOST_SAMPLES // length)
        return artifact("mix", detect.sliding_places, noises=noises, length=length, most=most)
