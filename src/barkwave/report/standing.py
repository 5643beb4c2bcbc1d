"""What a study ranks its recipes by: accuracy where it names clips, and mean AP where it detects.

Both kinds give tables with a `score`, its `ci_low` and `ci_high`, and the `in_band_snr_db`.
"""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.report.trials import MEAN
from barkwave.study.sources import CLEAN
from barkwave.study.statistics import compare, in_noise, rank, summarise


class Scale(NamedTuple):
    """How a score is written."""

    name: str
    title: str
    axis: str
    top: int
    #: Formats for a headline and for a table's cell, and the words after a score and a difference.
    form: str
    short: str
    sign: str
    step: str

    def text(self, score: float) -> str:
        return f"{score:z{self.form}}".replace("-", "−")


PERCENT = Scale("accuracy", "Accuracy", "Accuracy (%)", 100, ".1f", ".0f", "%", " points")


class ByAccuracy(NamedTuple):
    predictions: Any
    seed: int

    @property
    def scale(self) -> Scale:
        return PERCENT

    def by_snr(self) -> pd.DataFrame:
        """A row for each recipe on clean audio, and at each SNR over all scenes."""
        return _scored(summarise(self.predictions, ["recipe", "snr_db"], self.seed))

    def by_scene(self) -> pd.DataFrame:
        """A row for each recipe and condition."""
        return _scored(summarise(self.predictions, ["recipe", "noise", "snr_db"], self.seed))

    def ranked(self, without: Collection[str] = ()) -> pd.DataFrame:
        """The recipes over the noise grid, or on clean audio if there is none, best first.

        `fair` is the score to hold against `chance`. Here it is balanced accuracy, because always
        naming the commonest class can be accurate.
        """
        tested = in_noise(self.predictions)
        table = _scored(compare(tested[~tested["recipe"].isin(without)], [], self.seed))
        return table.assign(
            noise=MEAN if tested["snr_db"].notna().any() else CLEAN,
            fair=table["balanced_accuracy"],
            fair_ci_low=table["balanced_ci_low"],
            chance=100 / tested["label"].nunique(),
        )

    def in_band_gap(self) -> float:
        """How far the SNR in the calls' band lies above the nominal one; NaN without noise."""
        return (self.predictions["in_band_snr_db"] - self.predictions["snr_db"]).median()

    def words(self, score: float) -> str:
        return f"{score:.1f}% correct"


class ByAP(NamedTuple):
    #: Each recipe's table from `trials.measures`.
    measures: Mapping[str, Any]
    unit: str

    @property
    def scale(self) -> Scale:
        return Scale("mean AP", "Mean AP", f"Mean AP by {self.unit}", 1, ".3f", ".2f", "", "")

    def by_snr(self) -> pd.DataFrame:
        rows = self._means()
        return rows[rows["noise"] == np.where(rows["snr_db"].isna(), CLEAN, MEAN)]

    def by_scene(self) -> pd.DataFrame:
        rows = self._means()
        return rows[rows["noise"] != MEAN]

    def ranked(self, without: Collection[str] = ()) -> pd.DataFrame:
        blocks = self.blocks(without)
        table = blocks.head(blocks["recipe"].nunique())
        return table.assign(fair=table["score"], fair_ci_low=table["ci_low"])

    def blocks(self, without: Collection[str] = ()) -> pd.DataFrame:
        """Recipes ranked on the whole grid, then at each SNR over all scenes, then clean."""
        rows = self._means()
        rows = rows[rows["noise"].isin([MEAN, CLEAN]) & ~rows["recipe"].isin(without)]
        rows = rows.sort_values(
            ["noise", "snr_db"], ascending=[False, True], na_position="first", ignore_index=True
        )
        return rank(rows, np.stack(list(rows["draws"])), ["noise", "snr_db"], "score")

    def in_band_gap(self) -> float:
        rows = self.by_scene()
        return (rows["in_band_snr_db"] - rows["snr_db"]).median()

    def words(self, score: float) -> str:
        return f"a mean AP of {score:.3f} by {self.unit}"

    def _means(self) -> pd.DataFrame:
        rows = (
            table[(table["label"] == "") & (table["unit"] == self.unit)].assign(recipe=name)
            for name, table in self.measures.items()
        )
        names = {"ap": "score", "ap_ci_low": "ci_low", "ap_ci_high": "ci_high"}
        return pd.concat(rows, ignore_index=True).rename(columns=names)


Standing = ByAccuracy | ByAP


def _scored(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(score=table["accuracy"])
