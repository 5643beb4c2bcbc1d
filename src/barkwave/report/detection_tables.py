"""The tables of a study that detects. AP and its kin are shares, and accuracy is in percent."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from barkwave.report import tables
from barkwave.report.spreadsheet import to_csv
from barkwave.report.standing import ByAP
from barkwave.report.trials import MEAN
from barkwave.study.sources import CLEAN
from barkwave.study.statistics import records, summarise

DECIMALS = 4
CONDITION = ["recipe", "noise", "snr_db"]
#: What the columns of `ByAP.blocks` are called beside those of accuracy.
RANKED = {
    "score": "mean_ap",
    **{name: f"ap_{name}" for name in tables.COMPARISON[1:]},
    "false_per_hour": "false_per_hour",
}
BY_RECORDING = {
    "accuracy": "recording_accuracy",
    "ci_low": "recording_ci_low",
    "ci_high": "recording_ci_high",
    "clips": "recordings",
}


def detection(standing: ByAP) -> bytes:
    """The best recipe comes first."""
    recipes = standing.ranked()["recipe"]
    rows = pd.concat(standing.measures[name].assign(recipe=name) for name in recipes)
    measured = rows.loc[:, "unit":"f1_ci_high"].columns
    return to_csv(rows[rows["noise"] != MEAN][[*CONDITION, *measured, "false_per_hour"]], DECIMALS)


def leaderboard(
    standing: ByAP,
    predictions: pd.DataFrame,
    timings: Mapping[str, tuple[float, float]],
    seed: int,
    about: Mapping[str, Any],
) -> bytes:
    """The columns of a study that names come first, and keep their meaning."""
    ranked = standing.blocks()
    accuracies = tables.ranking(predictions, seed).drop(columns=["rank", "in_band_snr_db"])
    named = ranked[[*CONDITION, "rank", "in_band_snr_db"]].merge(accuracies, "left", CONDITION)
    detected = ranked[list(RANKED)].rename(columns=RANKED).round({"false_per_hour": 2})
    table = tables.with_recipe_facts(named, timings, about).round(2).join(detected)
    return to_csv(table.assign(unit=standing.unit), DECIMALS)


def accuracy_table(
    predictions: pd.DataFrame,
    by_recording: pd.DataFrame,
    about: Mapping[str, Any],
    weights: Mapping[str, str],
    seed: int,
) -> bytes:
    recordings = summarise(by_recording, CONDITION, seed)[[*CONDITION, *BY_RECORDING]]
    table = tables.accuracies(predictions, about, weights, seed)
    return to_csv(table.merge(recordings.rename(columns=BY_RECORDING), "left", CONDITION))


def metrics(standing: ByAP, predictions: pd.DataFrame, seed: int) -> bytes:
    ranked, by_snr = (each.set_index("recipe") for each in (standing.ranked(), standing.by_snr()))
    table = ranked[["score", "ci_low", "ci_high", "false_per_hour"]].rename(columns=RANKED)
    table.insert(3, "clean_ap", by_snr["score"][by_snr["noise"] == CLEAN])
    table = table.join(tables.headlines(predictions, seed).round(2))
    return tables.to_json(dict(zip(table.index, records(table, DECIMALS), strict=True)))
