"""Fitting detectors, and the windows on which they are tried."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from barkwave.audio import mix
from barkwave.classify.detector import fit_detector
from barkwave.core.method import Method
from barkwave.core.truth import States, Truth
from barkwave.corpus.presence import Labelling, truth_of_windows
from barkwave.corpus.windows import Framing
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints
from barkwave.study.steps.classify import Part, timed

#: A long noise is sampled in runs of this many windows, so that neighbours can join into events.
RUN = 16


def shard_truth(
    shard: Mapping[str, Any],
    labellings: tuple[Labelling | None, ...],
    rows: Ints | None,
    framing: Framing,
    labels: tuple[str, ...],
) -> tuple[Ints, Truth]:
    """The `rows`, or else all rows whose source has a labelling, and what they hold."""
    sources = shard["source"]
    if rows is None:
        rows = np.flatnonzero([labellings[source] is not None for source in sources])
    starts_s, seconds = shard["start"][rows] / framing.sample_rate, framing.seconds
    known = [each or Labelling() for each in labellings]
    return rows, truth_of_windows(known, sources[rows], starts_s, seconds, labels)


def clip_states(
    table: pd.DataFrame, labellings: tuple[Labelling, ...], seconds: float, labels: tuple[str, ...]
) -> States:
    """`(clips, labels)` for the rows of the clip table."""
    recordings, starts_s = table["recording"].to_numpy(), table["start_s"].to_numpy()
    return truth_of_windows(labellings, recordings, starts_s, seconds, labels).state


def nothing_in(windows: int, labels: int) -> tuple[Ints, Truth]:
    return np.arange(windows), Truth.empty(windows, labels)


#: Some artifacts of features, and for each the rows to use and their truth.
Examples = tuple[Sequence[Floats], Sequence[tuple[Ints, Truth]]]


def fit(
    classifier: Method,
    training: Examples,
    validation: Examples,
    noise: Floats | None,
    start: tuple[Any, ...] | None,
) -> dict[str, NDArray[Any]]:
    extras: dict[str, Any] = {"validation": _gather(*validation)} if validation[0] else {}
    extras |= {} if noise is None else {"noise": noise}
    extras |= {} if start is None else {"start": start}
    rows, truth = _gather(*training)
    if truth.heard.any(axis=0).sum() < 2:
        raise BarkwaveError(
            "a detector of one label needs sound without it to learn from. Add `background` "
            "recordings, or name a `noise.train`."
        )
    return timed(lambda: fit_detector(classifier.build, rows, truth, **extras))


def _gather(
    features: Sequence[Floats], chosen: Sequence[tuple[Ints, Truth]]
) -> tuple[Floats, Truth]:
    rows, truths = zip(*chosen, strict=True)
    truth = Truth.joined(truths)
    table, start = np.empty((len(truth.bag), features[0].shape[1]), dtype=np.float32), 0
    for values, some in zip(features, rows, strict=True):  # so that they are in memory once
        table[start : start + len(some)] = values[some]
        start += len(some)
    return table, truth


def presence(model: Any, parts: Sequence[Part], labels: int) -> Floats:
    """`(clips, labels)`, without the background's column. With no `rows`, a part is used whole."""
    tables = (part.features if part.rows is None else part.features[part.rows] for part in parts)
    return np.concatenate([model.presence(each)[:, :labels] for each in tables], dtype=np.float32)


def sliding_places(noises: Sequence[Floats], length: int, most: int) -> Ints:
    """`(windows, 2)`: the noise and offset of half-overlapping windows, as a scan takes them."""
    places = [
        (file, offset)
        for file, noise in enumerate(noises)
        for offset in range(0, max(0, len(noise) - length) + 1, max(1, length // 2))
    ]
    if len(places) > most:
        run = min(RUN, most)
        firsts = np.linspace(0, len(places) - run, most // run, dtype=int)
        places = [place for first in firsts for place in places[first : first + run]]
    heard = [at for at in places if mix.sounds(mix.segment(noises[at[0]], at[1], length))]
    return np.array(heard or places)


def false_per_hour(
    scores: Sequence[Floats], thresholds: Sequence[Floats], places: Ints, framing: Framing
) -> NDArray[np.float64]:
    """Each label's events in an hour of noise, as a mean over models and their thresholds."""
    files, offsets = places.T
    starts = files * (offsets.max() + 2 * framing.length) + offsets

    def gaps(chosen: Ints) -> Ints:
        return np.diff(chosen, prepend=-2 * framing.length)

    # Windows that overlap or touch are one event, as in a scan.
    events = [
        [(gaps(starts[named]) > framing.length).sum() for named in (each >= limits).T]
        for each, limits in zip(scores, thresholds, strict=True)
    ]
    hours = np.minimum(gaps(starts), framing.length).sum() / framing.sample_rate / 3600
    return np.mean(events, axis=0) / hours
