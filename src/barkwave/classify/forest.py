"""Random forests (Breiman, 2001), one a band as in Huang & Li (2018)."""

from dataclasses import dataclass
from math import isqrt
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from barkwave.classify.grow import grow
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.classify.walk import Trees
from barkwave.errors import BarkwaveError
from barkwave.hints import Count, Floats, Ints

#: A forest takes about 4 bytes for each row that each tree draws.
MOST_DRAWS = 1_000_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class Forest(TabularClassifier):
    """Fully grown Gini trees on bootstrap samples. A score is a share of all the trees' votes.

    - `trees`: the number of trees in each band's forest.
    - `candidates`: how many values are tried at each split, or `sqrt` for the root of their number.
    - `frames_per_tree`, `trees_per_frame`: under `layout: frames`, these bound size and time. They
      say how many frames each tree learns from, and about how many trees score each frame.
    """

    learns_from_copies = True

    trees: Annotated[int, Ge(1), Le(100_000)] = 500
    candidates: Count | Literal["sqrt"] = 5
    frames_per_tree: Count = 1000
    trees_per_frame: Count = 25
    seed: int = 0

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        rng = np.random.default_rng([self.seed, band])
        rows, width = table.shape
        draws = min(rows, self.frames_per_tree) if self.layout == "frames" else rows
        if (total := self._band_count() * self.trees * draws) > MOST_DRAWS:
            raise BarkwaveError(
                f"bands × trees × training rows is {total:,}, and the limit is {MOST_DRAWS:,}. "
                "Lower trees, or use fewer clips."
            )
        bags = (rng.integers(rows, size=draws) for _ in range(self.trees))
        candidates = isqrt(width) if self.candidates == "sqrt" else self.candidates
        return grow(table, codes, bags, candidates, rng)

    def _score(self, model: Arrays, table: Floats) -> NDArray[Any]:
        trees = Trees(model, table.shape[1], len(self.classes_))
        frames = self._rows_per_clip()
        teams = min(frames, max(1, len(trees.roots) // self.trees_per_frame))
        team_of_row = np.arange(len(table)) % frames % teams
        shares = np.empty((len(table), len(self.classes_)))
        for team in range(teams):
            rows = team_of_row == team if teams > 1 else slice(None)
            shares[rows] = trees.shares(table[rows], slice(team, None, teams))
        return shares
