"""Missing-feature nearest neighbours: the SPD-kNN of Dennis, Tran & Chng (2013)."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.errors import BarkwaveError
from barkwave.hints import Count, Floats, Ints

DISTANCES_AT_ONCE = 1 << 22


@dataclass(kw_only=True, eq=False, repr=False)
class MaskedKNN(TabularClassifier):
    """Nearest neighbours by Hellinger distance, over the values that noise has left alone.

    A clip is `(2, values)`: the values and their reliability, as from `SPD(mask=True)`. Only the
    mask of the clip being classified counts, so that all of its distances are comparable; a clip
    with nothing reliable is compared in full. A score is a share of the `neighbours`' votes.
    """

    learns_from_copies = True

    layout: Literal["flat"] = "flat"
    components: None = None
    neighbours: Count = 1

    def check(self) -> None:
        shape = tuple(self.input_shape or ())
        if len(shape) != 2 or shape[0] != 2:
            raise BarkwaveError(
                f"masked-knn needs values with their reliability, shaped (2, values), but this "
                f"feature is {shape or 'a vector'}. Use the feature spd with mask: true."
            )
        super().check()

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        values, _ = np.hsplit(table, 2)
        return {"roots": _roots(values), "codes": codes}

    def _score(self, model: Arrays, table: Floats) -> NDArray[Any]:
        known, codes = model["roots"].astype(np.float64), model["codes"]
        squares, count = known**2, min(self.neighbours, len(known))
        votes = np.zeros((len(table), len(self.classes_)))
        step = max(1, DISTANCES_AT_ONCE // len(known))
        for start in range(0, len(table), step):
            values, mask = np.hsplit(table[start : start + step], 2)
            weights = np.where(mask.any(axis=1, keepdims=True), mask, 1).astype(np.float64)
            # The clip's own square is left out, as it is the same for every neighbour.
            distances = weights @ squares.T - 2 * (weights * _roots(values)) @ known.T
            clips = np.arange(len(values))
            for _ in range(count):
                nearest = distances.argmin(axis=1)
                votes[start + clips, codes[nearest]] += 1 / count
                distances[clips, nearest] = np.inf
        return votes


def _roots(values: Floats) -> Floats:
    """Hellinger distance is Euclidean between square roots; odd moments keep their sign."""
    return np.copysign(np.sqrt(np.abs(values)), values)
