"""Nearest neighbours; with one model a band, the BSP-kNN of Huang & Li (2018)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from barkwave.classify.numerics import Doubles, fit_scaler, standardise
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.hints import Count, Floats, Ints

#: The nearest clip gets this small extra vote, which settles a tie.
CASTING_VOTE = 1e-3


@dataclass(kw_only=True, eq=False, repr=False)
class KNN(TabularClassifier):
    """The `neighbours` nearest training clips vote, by Euclidean distance.

    Any clip that ties with the farthest of them votes too, so the order of the training clips does
    not matter. With `scale`, each value is standardised first.
    """

    learns_from_copies = True

    layout: Literal["flat", "pooled"] = "flat"
    neighbours: Count = 5
    scale: bool = True

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        scaler = fit_scaler(table)
        if not self.scale:
            scaler["gain"][:] = 1
        return scaler | {"rows": table.copy(), "codes": codes}

    def _score(self, model: Arrays, table: Floats) -> Doubles:
        from sklearn.metrics import pairwise_distances_chunked

        known = standardise(model, model["rows"])
        ballots = np.eye(len(self.classes_))[model["codes"]]
        last = min(self.neighbours, len(known)) - 1

        # KNeighborsClassifier would settle equal distances by the order of the training clips.
        def vote(distances: Doubles, start: int) -> Doubles:
            nearest = distances == distances.min(axis=1, keepdims=True)
            near = distances <= np.partition(distances, last, axis=1)[:, [last]]
            votes = near @ ballots + CASTING_VOTE * (nearest @ ballots)
            return votes / votes.sum(axis=1, keepdims=True)

        shares = pairwise_distances_chunked(
            standardise(model, table), known, reduce_func=vote, working_memory=16, squared=True
        )
        return np.vstack(list(shares))
