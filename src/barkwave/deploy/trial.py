"""A saved model's scores for the windows that a study would cut, clean and in noise."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.core.seeds import seed_for
from barkwave.corpus.recording import Event, Recording, Sound
from barkwave.corpus.windows import MORE_IF_EMPTY, Framing, events_of
from barkwave.deploy.ledger import Ledger
from barkwave.deploy.model import Model
from barkwave.deploy.scoring import Scorer
from barkwave.deploy.sliding import BATCH_SAMPLES
from barkwave.deploy.worker import in_workers
from barkwave.hints import Floats
from barkwave.study.code import digest
from barkwave.study.steps import mix
from barkwave.study.steps.frame import frame_shard
from barkwave.study.steps.resample import resample_noise

#: That of a new project, so that its study and an evaluation hear the same mixtures.
SEED = 0
#: A recording's windows are in memory together. Past this many samples they are thinned.
MOST_SAMPLES = 1 << 27

#: Each scene's name and sounds.
Scenes = tuple[tuple[str, tuple[Sound, ...]], ...]


class Tried(NamedTuple):
    """One recording's windows."""

    starts_s: NDArray[np.float64]
    weights: NDArray[np.float64]
    #: `(conditions, windows, labels)`: clean, and then each scene at each SNR.
    scores: Floats


class _Task(NamedTuple):
    sound: Sound
    events: tuple[Event, ...] | None
    scenes: Scenes
    snrs_db: tuple[float, ...]


def try_windows(
    scorer: Scorer,
    recordings: Sequence[Recording],
    scenes: Scenes,
    snrs_db: tuple[float, ...],
    ledger: Ledger,
    cores: int,
) -> Iterator[Tried]:
    """One for each recording. The ledger keeps them for the next time."""
    scenes = scenes if snrs_db else ()
    noise = [(name, list(map(_identity, sounds))) for name, sounds in scenes]
    common = digest(scorer.key, noise, snrs_db)
    keys = [digest(common, _identity(each.sound), events_of(each)) for each in recordings]
    due = {
        key: _Task(each.sound, events_of(each), scenes, snrs_db)
        for key, each in zip(keys, recordings, strict=True)
        if not ledger.knows(key)
    }
    with closing(in_workers(_try, scorer.model, list(due.values()), cores)) as results:
        for key in keys:
            if due.pop(key, None):
                np.savez(content := io.BytesIO(), *next(results))
                ledger.remember(key, content.getvalue())
            yield Tried(*np.load(io.BytesIO(ledger.recall(key) or b"")).values())
        next(results, None)  # lets the workers end in peace


def _identity(sound: Sound) -> tuple[str, float]:
    """The same bytes last longer under the name of a triggered file."""
    return sound.digest, sound.seconds


def _try(model: Model, task: _Task) -> Tried:
    framing, labels = _framing(model.header.clips.framing, task.sound), len(model.header.labels)
    cut = frame_shard([(task.sound, task.events)], framing)
    count, step = len(cut["start"]), max(1, BATCH_SAMPLES // framing.length)
    scores = np.empty((1 + len(task.scenes) * len(task.snrs_db), count, labels), np.float32)
    for rows in (slice(first, first + step) for first in range(0, count, step)):
        batch = {name: values[rows] for name, values in cut.items()}
        for condition, clips in enumerate(_versions(batch, task, framing)):
            scores[condition, rows] = model.presence(clips)[:, :labels]
    return Tried(cut["start"] / framing.sample_rate, cut["weight"], scores)


def _framing(framing: Framing, sound: Sound) -> Framing:
    most = MOST_SAMPLES // framing.length
    if not framing.per_recording and sound.seconds * framing.sample_rate / framing.hop > most:
        framing = framing._replace(per_recording=max(1, most // (1 + MORE_IF_EMPTY)))
    return framing._replace(detect=True)


def _versions(cut: mix.Arrays, task: _Task, framing: Framing) -> Iterator[Floats]:
    yield (clips := cut["audio"])
    for scene, noises in _noises(task.scenes, framing.sample_rate).items():  # type: ignore[arg-type]
        seeds = mix.clip_seeds(cut, None, (task.sound.digest,), seed_for(SEED, scene))
        rate, rumble_hz = framing.sample_rate, framing.rumble_hz
        placed = mix.place_noise(clips, seeds, noises, rate, "full", rumble_hz)
        for snr_db in task.snrs_db:
            yield mix.mixed_clips(clips, noises, mix.mixture(placed, snr_db))


@lru_cache(maxsize=1)
def _noises(scenes: Scenes, sample_rate: int) -> dict[str, list[Floats]]:
    return {name: [resample_noise(each, sample_rate) for each in sounds] for name, sounds in scenes}
