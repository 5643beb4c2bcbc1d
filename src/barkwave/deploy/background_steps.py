"""Steps that gather sound without a target, and score what a model has not heard."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats
from barkwave.study.steps.classify import Part


def stretch(whole: NDArray[Any], begin: float, end: float) -> NDArray[Any]:
    """The part of an array between two shares of its length."""
    return whole[round(begin * len(whole)) : round(end * len(whole))]


def windows_between(
    shards: Sequence[Mapping[str, Any]], shares: Sequence[Floats], count: int
) -> Floats:
    """At most `count` of the shards' windows, evenly spread over those that may be used.

    `shares` is `(sources, 2)` for each shard: which run of a source's windows may be used.
    """
    places = []
    for number, (shard, spans) in enumerate(zip(shards, shares, strict=True)):
        sources = shard["source"]
        for source, (begin, end) in enumerate(spans):
            rows = np.flatnonzero(sources == source)
            places += [(number, row) for row in stretch(rows, begin, end)]
    kept = np.linspace(0, len(places) - 1, min(count, len(places)), dtype=int)
    chosen = np.array(places, dtype=int).reshape(-1, 2)[kept]
    return np.concatenate(
        [shard["audio"][chosen[chosen[:, 0] == number, 1]] for number, shard in enumerate(shards)]
    )


def whole_part(features: Floats, code: int) -> Part:
    return Part(features, np.arange(len(features)), np.full(len(features), code))


def presence(model: Any, features: Floats, labels: int) -> Floats:
    """`(windows, labels)`; there may be no windows."""
    if not len(features):
        return np.empty((0, labels), np.float32)
    return np.asarray(model.presence(features)[:, :labels], np.float32)
