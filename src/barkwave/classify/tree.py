"""One decision tree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from barkwave.classify.grow import grow
from barkwave.classify.tabular import Arrays, TabularClassifier
from barkwave.classify.walk import Trees
from barkwave.hints import Floats, Ints


@dataclass(kw_only=True, eq=False, repr=False)
class DecisionTree(TabularClassifier):
    """A fully grown Gini tree that tries every value at each split. `seed` settles ties."""

    seed: int = 0

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        rng = np.random.default_rng([self.seed, band])
        return grow(table, codes, [np.arange(len(table))], table.shape[1], rng)

    def _score(self, model: Arrays, table: Floats) -> NDArray[np.float64]:
        return Trees(model, table.shape[1], len(self.classes_)).shares(table)
