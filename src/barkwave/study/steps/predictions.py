"""Scores gathered into the one table that every view reads."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.hints import Ints


class Cell(NamedTuple):
    """One fitted model's scores for its test clips under one condition."""

    recipe: str
    noise: str
    snr_db: float | None
    repeat: int
    clips: Ints  # rows of the clip table
    scores: Any
    in_band_snr_db: Any


def in_band_snr(mixtures: Sequence[tuple[Mapping[str, Any], Ints]]) -> np.ndarray:
    return np.concatenate([mixture["in_band_snr_db"][rows] for mixture, rows in mixtures])


def gather(table: pd.DataFrame, cells: Sequence[Cell], classes: tuple[str, ...]) -> pd.DataFrame:
    """A row for each recipe, condition, repeat and test clip that holds one of the `classes` alone.

    Text columns are categorical.
    """
    heads, columns, is_plain = [], [], table["label"].isin(classes).to_numpy()
    for cell in cells:
        heads.append((cell.recipe, cell.noise, cell.snr_db, cell.repeat))
        in_band = np.full(len(cell.clips), cell.in_band_snr_db, dtype=np.float32)
        # A detector of one label scores only that, and its second class is the background.
        scores = np.c_[cell.scores, 1 - cell.scores] if cell.scores.shape[1] == 1 else cell.scores
        column = cell.clips, scores.argmax(axis=1), scores.max(axis=1), in_band
        columns.append([each[is_plain[cell.clips]] for each in column])
    clips, predicted, scores, in_band = map(np.concatenate, zip(*columns, strict=True))

    conditions = pd.DataFrame(heads, columns=["recipe", "noise", "snr_db", "repeat"])
    conditions["snr_db"] = conditions["snr_db"].astype(float)
    for name in ("recipe", "noise"):
        conditions[name] = pd.Categorical(conditions[name], conditions[name].unique())
    facts = table[["fold", "path", "start_s", "group"]].astype(
        dict.fromkeys(["path", "group"], "category")
    )
    facts["label"] = pd.Categorical(table["label"].where(is_plain), classes)
    sizes = [len(column[0]) for column in columns]
    return pd.concat(
        [
            conditions.take(np.repeat(conditions.index, sizes)).reset_index(drop=True),
            facts.take(clips).reset_index(names="clip"),
        ],
        axis=1,
    ).assign(
        predicted=pd.Categorical.from_codes(predicted, dtype=facts["label"].dtype),
        score=scores,
        in_band_snr_db=in_band,
    )
