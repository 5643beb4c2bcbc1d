"""Fitting classifiers, and scoring clips with them."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.classify.detector import restored
from barkwave.core.method import Method
from barkwave.hints import Floats, Ints


class Part(NamedTuple):
    """Some rows of one artifact of features, and their class numbers."""

    features: Any
    rows: Any
    labels: Any


def fit(
    classifier: Method,
    training: Sequence[Part],
    validation: Sequence[Part] | None,
    noise: Floats | None,
    start: tuple[Any, ...] | None = None,
) -> dict[str, NDArray[Any]]:
    extras: dict[str, Any] = {} if start is None else {"start": start}
    if validation:
        extras["validation"] = _gather(validation)
    if noise is not None:
        extras["noise"] = noise
    model, data = classifier.build(), _gather(training)

    def fitted() -> Any:
        model.fit(*data, **extras)
        return model

    return timed(fitted)


def timed(fitting: Callable[[], Any]) -> dict[str, NDArray[Any]]:
    """The arrays that a model learns, and beside them `seconds`: the processor time that took."""
    start = time.process_time()
    return fitting().learned() | {"seconds": np.array(time.process_time() - start)}


def _gather(parts: Sequence[Part]) -> tuple[Floats, Ints]:
    labels = np.concatenate([part.labels for part in parts])
    rows = np.empty((len(labels), parts[0].features.shape[1]), dtype=np.float32)
    start = 0
    for part in parts:  # filled in place, so that the features are in memory once
        rows[start : start + len(part.rows)] = part.features[part.rows]
        start += len(part.rows)
    return rows, labels


def restore(classifier: Method, fitted: Mapping[str, NDArray[Any]]) -> Any:
    return restored(classifier.build, {name: fitted[name] for name in fitted if name != "seconds"})


def score(model: Any, parts: Sequence[Part]) -> Floats:
    """`(clips, classes)`: shares that sum to 1."""
    scores = [model.predict_proba(part.features[part.rows]) for part in parts]
    return np.concatenate(scores, dtype=np.float32)


def rows_of_sources(shard: Mapping[str, Any], codes: dict[tuple[int, str], int]) -> Ints:
    """`(2, clips)`: the rows whose (source, annotated label) is in `codes`, and its code."""
    found = [codes.get(key, -1) for key in zip(shard["source"], shard["label"], strict=True)]
    labels = np.array(found, dtype=np.int64)
    rows = np.flatnonzero(labels >= 0)
    return np.stack([rows, labels[rows]])


def chosen_part(features: Floats, chosen: Ints) -> Part:
    return Part(features, *chosen)
