"""Fitting classifiers, and scoring clips with them."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
) -> dict[str, NDArray[Any]]:
    """The learned arrays, and beside them `seconds`: the processor time that fitting took."""
    extras: dict[str, Any] = {}
    if validation:
        extras["validation"] = _gather(validation)
    if noise is not None:
        extras["noise"] = noise
    model, data = classifier.build(), _gather(training)
    start = time.process_time()
    model.fit(*data, **extras)
    return model.learned() | {"seconds": np.array(time.process_time() - start)}


def _gather(parts: Sequence[Part]) -> tuple[Floats, Ints]:
    labels = np.concatenate([part.labels for part in parts])
    rows = np.empty((len(labels), parts[0].features.shape[1]), dtype=np.float32)
    start = 0
    for part in parts:  # filled in place, so that the features are in memory once
        rows[start : start + len(part.rows)] = part.features[part.rows]
        start += len(part.rows)
    return rows, labels


def restore(classifier: Method, fitted: Mapping[str, NDArray[Any]]) -> Any:
    return classifier.build().restore({name: fitted[name] for name in fitted if name != "seconds"})


def score(model: Any, parts: Sequence[Part], presence: bool) -> Floats:
    """`(clips, classes)`: shares that sum to 1, or each class's `presence`."""
    predict = model.presence if presence else model.predict_proba
    scores = [predict(part.features[part.rows]) for part in parts]
    return np.concatenate(scores, dtype=np.float32)


def rows_of_sources(shard: Mapping[str, Any], codes: dict[tuple[int, str], int]) -> Ints:
    """`(2, clips)`: the rows whose (source, annotated label) is in `codes`, and its code."""
    found = [codes.get(key, -1) for key in zip(shard["source"], shard["label"], strict=True)]
    labels = np.array(found, dtype=np.int64)
    rows = np.flatnonzero(labels >= 0)
    return np.stack([rows, labels[rows]])


def chosen_part(features: Floats, chosen: Ints) -> Part:
    return Part(features, *chosen)
