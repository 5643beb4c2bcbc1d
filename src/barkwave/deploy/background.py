"""A study's sound without a target, divided between a fit and the validation of its thresholds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from barkwave.core.seeds import seed_for
from barkwave.corpus.copies import among
from barkwave.corpus.recording import Event, Recording
from barkwave.corpus.splits import Mask
from barkwave.deploy import background_steps
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Graph
from barkwave.study.shards import make_shards, source_key
from barkwave.study.signals import Audio

#: Bounds on the windows of one kind of background.
LEAST_WINDOWS, MOST_WINDOWS, MOST_SAMPLES = 20, 2000, 1 << 25
#: Windows of one kind to validate on; rare false detections show only among many.
HELD_WINDOWS = 1000
#: Every so many noise scenes, or groups, one is held out. Of a single one, the last such part is.
ONE_IN = 3

#: The run of a sound that may be used, as shares of its length.
Span = tuple[float, float]


class Background(NamedTuple):
    noises: list[Artifact]
    #: Windows of those noises, and of the user's `background` recordings.
    empty: list[Audio]
    #: Windows between the annotations of annotated recordings.
    gaps: list[Audio]


def all_background(graph: Graph) -> Background:
    whole = {each.group: (0.0, 1.0) for each in [*_recorded(graph), *_annotated(graph)]}
    noises = graph.training.noises if graph.study.noise.train else []
    return _background(graph, noises, whole, _training_windows(graph))


def divided_background(graph: Graph, validation: Mask) -> tuple[Background, Background]:
    """What a fit without the `validation` clips may hear, and what it may not."""
    noises, held_noises = _divided_noises(graph)
    cuts = _cuts(graph, validation)
    before = {group: (0.0, cut) for group, cut in cuts.items()}
    after = {group: (cut, 1.0) for group, cut in cuts.items()}
    return (
        _background(graph, noises, before, _training_windows(graph)),
        _background(graph, held_noises, after, HELD_WINDOWS),
    )


def _training_windows(graph: Graph) -> int:
    """As many as a class has clips, or a fifth of all clips where there are many classes."""
    count = len(graph.table) // min(5, len(graph.labels))
    return min(max(count, LEAST_WINDOWS), MOST_WINDOWS)


def _background(
    graph: Graph, noises: list[Artifact], spans: dict[str, Span], count: int
) -> Background:
    count = max(2, min(count, MOST_SAMPLES // graph.framing.length))
    alone = [graph.signals.noise_alone(noises, count, "background")] if noises else []
    recorded = _windows(graph, _recorded(graph), spans, count)
    return Background(noises, alone + recorded, _windows(graph, _annotated(graph), spans, count))


def _recorded(graph: Graph) -> list[Recording]:
    """Without those that are training noise too, which could be both heard and held out."""
    noise = graph.sources.training_noise if graph.study.noise.train else []
    background = graph.sources.background
    shared = among([each.sound for each in background], noise)
    return [each for each, is_noise in zip(background, shared, strict=True) if not is_noise]


def _annotated(graph: Graph) -> list[Recording]:
    """A call that is marked in one channel may be heard in all, so it is no gap in any."""
    annotated = [each for each in graph.sources.recordings if each.label is None]
    events: dict[str, tuple[Event, ...]] = defaultdict(tuple)
    for each in annotated:
        events[each.path] += each.events
    return [replace(each, events=events[each.path]) for each in annotated]


def _windows(
    graph: Graph, recordings: Sequence[Recording], spans: dict[str, Span], count: int
) -> list[Audio]:
    """Evenly spaced windows that overlap neither each other nor an annotation."""
    if not recordings:
        return []
    # Every fit draws on the same windows, so that the recordings are decoded once.
    pool = 2 * min(MOST_WINDOWS, max(2, MOST_SAMPLES // graph.framing.length))
    chosen = sorted(recordings, key=lambda each: seed_for(graph.seed, each.sound.digest))[:pool]
    samples = sum(each.sound.seconds for each in chosen) * graph.framing.sample_rate
    hop = max(graph.framing.length, int(samples / pool))
    shards = make_shards(
        chosen, graph.framing._replace(hop=hop, per_recording=None, background=True)
    )
    span_of = {source_key(each): spans[each.group] for each in chosen}
    shares = [np.array([span_of[each.key] for each in shard.sources]) for shard in shards]
    frames = [shard.frames for shard in shards]
    clips = artifact(
        "mix", background_steps.windows_between, shards=frames, shares=shares, count=count
    )
    return [Audio(clips, count)]


def _cuts(graph: Graph, validation: Mask) -> dict[str, float]:
    """For each group, the share of its background that may be learned from: 0, 1 or between."""
    held = graph.table.assign(held=validation).groupby("group")["held"].mean()
    cuts = {group: {0: 1.0, 1: 0.0}.get(share, 1 - 1 / ONE_IN) for group, share in held.items()}
    recordings = [*_recorded(graph), *_annotated(graph)]
    by_content = sorted(recordings, key=lambda each: seed_for(graph.seed, each.sound.digest))
    others = list(dict.fromkeys(each.group for each in by_content if each.group not in cuts))
    if len(others) == 1:
        return cuts | {others[0]: 1 - 1 / ONE_IN}
    return cuts | {group: float(place % ONE_IN > 0) for place, group in enumerate(others)}


def _divided_noises(graph: Graph) -> tuple[list[Artifact], list[Artifact]]:
    """Whole scenes are held out where there are several, as the field's noise will be new too."""
    if graph.study.noise.train is None:
        return [], []
    sounds, noises = graph.sources.training_noise, graph.training.noises
    if len(noises) == 1:
        cut = 1 - 1 / ONE_IN
        first, last = (
            artifact("mix", background_steps.stretch, whole=noises[0], begin=begin, end=end)
            for begin, end in ((0.0, cut), (cut, 1.0))
        )
        return [first], [last]
    scenes = {each.sound.digest: str(each.label) for each in graph.sources.training_recordings}
    by_scene = len(set(scenes.values())) > 1
    units = [scenes[sound.digest] if by_scene else sound.digest for sound in sounds]
    held = set(sorted(set(units), key=lambda unit: seed_for(graph.seed, unit))[::ONE_IN])
    pairs = list(zip(units, noises, strict=True))
    return [n for unit, n in pairs if unit not in held], [n for unit, n in pairs if unit in held]
