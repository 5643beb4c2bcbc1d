"""The tables that every study has."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from barkwave.report.answer import answer
from barkwave.report.spreadsheet import to_csv
from barkwave.report.standing import ByAP, Standing
from barkwave.study.statistics import accuracy, compare, in_noise, records, summarise

NO_CLIP = "gave no clip: it is silent, or has no annotated call"
NO_ACCURACY = "There is no accuracy, as no test window holds exactly one label."
OF_ONE_LABEL = "Accuracy counts only the test windows that hold exactly one label."
TIMING_NOTE = "train_seconds and audio_seconds_per_second are timings, and vary between runs."
COMPARISON = ["accuracy", "ci_low", "ci_high", "diff", "diff_ci_low", "diff_ci_high"]
LEADERBOARD = ["noise", "snr_db", "rank", "recipe", *COMPARISON]
LEADERBOARD += ["balanced_accuracy", "in_band_snr_db"]


def table3(predictions: pd.DataFrame) -> bytes:
    table = accuracy(predictions, ["noise", "recipe"]).unstack()
    table = table.rename(index=str, columns=str)
    table.index = pd.Index(list(table.index), name="noise")
    table.loc["mean"] = table.mean()
    return to_csv(table.reset_index(), decimals=1)


def accuracy_table(
    predictions: pd.DataFrame, about: Mapping[str, Any], weights: Mapping[str, str], seed: int
) -> bytes:
    return to_csv(accuracies(predictions, about, weights, seed))


def accuracies(
    predictions: pd.DataFrame, about: Mapping[str, Any], weights: Mapping[str, str], seed: int
) -> pd.DataFrame:
    table = summarise(predictions, ["recipe", "noise", "snr_db"], seed)
    table.insert(0, "corpus", about["corpus"])
    table.insert(1, "split", about["split"])
    table["weights"] = [weights[recipe] for recipe in table["recipe"]]
    return table.assign(synthetic=about["synthetic"])


def ranking(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Recipes ranked on the whole grid, then at each SNR over all scenes, then on clean audio."""
    table = compare(predictions, ["snr_db"], seed).sort_values("snr_db", kind="stable")
    table["noise"] = np.where(table["snr_db"].isna(), "clean", "mean")
    if table["snr_db"].notna().any():
        whole = compare(in_noise(predictions), [], seed).assign(noise="mean", snr_db=np.nan)
        table = pd.concat([whole, table])
    return table.reset_index(drop=True).astype({"recipe": str})


def leaderboard(
    predictions: pd.DataFrame,
    timings: Mapping[str, tuple[float, float]],
    seed: int,
    about: Mapping[str, Any],
) -> bytes:
    return to_csv(with_recipe_facts(ranking(predictions, seed), timings, about))


def with_recipe_facts(
    ranked: pd.DataFrame, timings: Mapping[str, tuple[float, float]], about: Mapping[str, Any]
) -> pd.DataFrame:
    table = ranked[LEADERBOARD]
    if timings:
        columns = ["train_seconds", "audio_seconds_per_second"]
        table = table.join(pd.DataFrame(timings, index=columns).T, on="recipe")
    return table.assign(hears_calls=~table["recipe"].isin(about["checked"].deaf))


def metrics(predictions: pd.DataFrame, seed: int) -> bytes:
    table = headlines(predictions, seed)
    return to_json(dict(zip(table.index, records(table), strict=True)))


def headlines(predictions: pd.DataFrame, seed: int) -> pd.DataFrame:
    table = summarise(in_noise(predictions), ["recipe"], seed).set_index("recipe")
    table["clean"] = accuracy(predictions[predictions["snr_db"].isna()], ["recipe"])
    return table[["accuracy", "ci_low", "ci_high", "balanced_accuracy", "clean"]]


def clips(table: pd.DataFrame, weighed: bool) -> bytes:
    listed = table[["path", "start_s", "label", "group", "fold"]].assign(clip=table.index)
    return to_csv(listed.join(table["weight"]) if weighed else listed, decimals=6)


def left_out(
    table: pd.DataFrame, skipped: Sequence[tuple[str, str]], recordings: Sequence[str]
) -> pd.DataFrame:
    empty = [(path, NO_CLIP) for path in sorted(set(recordings) - set(table["path"]))]
    return pd.DataFrame([*skipped, *empty], columns=["path", "reason"])


def csv(table: pd.DataFrame) -> bytes:
    return to_csv(table)


def parquet(table: pd.DataFrame) -> pd.DataFrame:
    return table


def sidecar(
    content: bytes,
    key: str,
    about: Mapping[str, Any],
    standing: Standing | None,
    predictions: pd.DataFrame | None,
) -> bytes:
    """What lies beside a CSV. The checksum tells whether the two still belong together.

    A table that ranks recipes gives their `standing`, and so gets an answer. One that shows
    accuracy gives its `predictions`.
    """
    facts = dict(about)
    warnings, deaf = facts.pop("checked")
    if isinstance(standing, ByAP) and predictions is not None:
        warnings = [*warnings, NO_ACCURACY if predictions.empty else OF_ONE_LABEL]
    if standing is not None:
        found = answer(standing, deaf)
        facts |= {"answer": " ".join(found.sentences), "at_chance": found.at_chance}
        warnings = [*found.warnings, *warnings]
    facts |= {"notes": [*warnings, *about["notes"]], "cannot_hear": deaf}
    return to_json({**facts, "key": key, "sha256": hashlib.sha256(content).hexdigest()})


def to_json(data: Any) -> bytes:
    return (json.dumps(data, indent=2, ensure_ascii=False, allow_nan=False) + "\n").encode()
