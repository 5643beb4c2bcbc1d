"""The page of a study that detects. Its template is page_detection.html."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.report import mistakes
from barkwave.report.standing import ByAP
from barkwave.report.trials import MEAN, Trials, joined
from barkwave.study.sources import CLEAN
from barkwave.study.statistics import Array, mean


class Candidate(NamedTuple):
    """A recipe that may win."""

    trials: Trials
    #: The `Calibration` of its model, or None where the model's folds are not the study's.
    calibration: Any
    #: Why it cannot be saved as a model, or "".
    refusal: str


def details(standing: ByAP, best: str, winner: Candidate, seed: int) -> dict[str, Any]:
    trials, calibration = winner.trials, winner.calibration
    table = standing.measures[best]
    # Without an SNR, these are the rows of clean audio and of the whole noise grid.
    rows = table[table["snr_db"].isna()].to_dict("records")
    species: dict[str, dict[str, Any]] = {label: {} for label in ["", *trials.labels]}
    for row in rows:
        species[row["label"]].setdefault(row["noise"], {})[row["unit"]] = row
    weak = [] if calibration is None else np.compress(calibration.is_weak, trials.labels).tolist()
    return {
        "template": "page_detection.html",
        "unit": standing.unit,
        "refusal": winner.refusal,
        "species": species,
        "thresholds": {}
        if calibration is None
        else dict(zip(trials.labels, calibration.thresholds, strict=True)),
        "weak": weak,
        "clips": len(trials.clean().clips),
        "curves": _curves(trials, standing.unit, seed),
        "label_aps": _label_aps(standing),
        "mistaken": mistakes.false_alarms_and_misses(trials),
    }


def _label_aps(standing: ByAP) -> pd.DataFrame:
    """A row for each label, and a column for each recipe, over what the recipes are ranked on."""
    ranked = standing.ranked()
    noise, columns = ranked["noise"].iloc[0], {}
    for name in ranked["recipe"]:
        table = standing.measures[name]
        rows = table[table["snr_db"].isna() & (table["noise"] == noise)]
        columns[name] = rows[rows["unit"] == standing.unit].set_index("label")["ap"].drop("")
    return pd.DataFrame(columns)


def _curves(trials: Trials, unit: str, seed: int) -> dict[str, dict[str, str]]:
    """Each tested label's curves, clean and in noise, as SVG points in a square of side 100."""
    from barkwave.study.measures import RECALLS, UNITS

    judge = trials.judge(seed)

    def over(conditions: Sequence[tuple[str, float | None]]) -> Array:
        cells = (joined(folds) for each in conditions for folds in trials.cells[each])
        return mean(judge.curves(cell.scores)[UNITS.index(unit)] for cell in cells)

    drawn: dict[str, dict[str, str]] = {}
    for noise, conditions in ((CLEAN, [(CLEAN, None)]), (MEAN, trials.noisy())):
        for label, curve in zip(trials.labels, over(conditions), strict=True) if conditions else ():
            if not np.isnan(curve).any():
                points = (f"{100 * x:.0f},{100 - 100 * y:.1f}" for x, y in np.c_[RECALLS, curve])
                drawn.setdefault(label, {})[noise] = " ".join(points)
    return drawn
