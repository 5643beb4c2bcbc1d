"""Choosing a few mistaken clips, and fetching their sound."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.core.truth import ABSENT, PRESENT, SOMEWHERE, best_of_bags
from barkwave.hints import Floats, Ints
from barkwave.report.sound import playable_wav, slowing, spectrogram_png, ticks
from barkwave.report.trials import Trials, joined
from barkwave.study.sources import CLEAN

SHOWN, CLEAN_SHOWN = 9, 3
#: The page holds this much of a clip.
MOST_SECONDS, MOST_SAMPLES = 10, 200_000


class Piece(NamedTuple):
    """Some clips under one condition: their numbers, and their rows in `audio[0]`."""

    clips: Ints
    rows: Ints
    audio: Sequence[Any]  # a list of one, so that it is made only if it is read


Sounds = Mapping[tuple[str, float | None], Sequence[Piece]]


def confusions(predictions: pd.DataFrame) -> pd.DataFrame:
    """One recipe's most telling mistakes, spread over classes and scenes.

    These are its surest ones on clean audio, then clips that it gets right until noise comes,
    in the faintest noise that misleads it.
    """
    rows = predictions[predictions["repeat"] == 0]
    wrong = rows[rows["label"] != rows["predicted"]]
    wrong = wrong.sort_values(["snr_db", "score"], ascending=False, kind="stable")
    clean = wrong[wrong["snr_db"].isna()]
    noisy = wrong[~wrong["clip"].isin(clean["clip"])].drop_duplicates("clip")
    return _spread(_in_turn(clean, "label"), _in_turn(_in_turn(noisy, "label"), "noise"))


def false_alarms_and_misses(trials: Trials) -> pd.DataFrame:
    """The same for a detector. A bag is missed in its best window, if that is not named."""
    clips = trials.clean().clips
    windows = trials.table.iloc[clips].rename(columns={"label": "holds"}).assign(clip=clips)
    states, thresholds = trials.states[clips], trials.thresholds[clips]
    files, in_bag = pd.factorize(windows["path"])[0], states == SOMEWHERE
    found, wrong_when_clean = [], np.zeros(states.shape, bool)
    for (noise, snr), repeats in trials.cells.items():
        cell = joined(repeats[0])
        best = best_of_bags(cell.scores, files)
        missed = (states == PRESENT) & (cell.scores < thresholds) | in_bag & (best < thresholds)
        false = (states == ABSENT) & (cell.scores >= thresholds)
        shown = ~wrong_when_clean & ~(in_bag & (cell.scores < best))
        if noise == CLEAN:
            wrong_when_clean = missed | false
        for kind, wrong in (("False alarm", false & shown), ("Missed", missed & shown)):
            margins, labels = wrong * (1 + abs(cell.scores - thresholds)), wrong.any(axis=0)
            surest = margins.argmax(axis=0)[labels], np.flatnonzero(labels)
            facts = {"kind": kind, "noise": noise, "snr_db": np.nan if snr is None else snr}
            found.append(
                windows.iloc[surest[0]].assign(
                    **facts,
                    label=np.array(trials.labels)[labels],
                    score=cell.scores[surest],
                    threshold=thresholds[surest],
                    margin=margins[surest],
                    in_bag=in_bag[surest],
                    in_band_snr_db=cell.in_band_snr_db[surest[0]],
                )
            )
    rows = pd.concat(found).sort_values(["snr_db", "margin"], ascending=False, na_position="first")
    rows = rows.drop_duplicates("clip")
    clean, noisy = rows[rows["noise"] == CLEAN], rows[rows["noise"] != CLEAN]
    noisy = _in_turn(_in_turn(noisy, "label"), "noise")
    return _spread(_in_turn(clean, "kind"), _in_turn(noisy, "kind"))


def cards(mistaken: pd.DataFrame, sounds: Sounds, sample_rate: int) -> list[dict[str, Any]]:
    """Each mistake's row, with `takes`: the clip as it was heard, and without the noise."""
    clean, chosen = (CLEAN, None), mistaken.to_dict("records")
    for row in chosen:
        heard = [clean] if pd.isna(row["snr_db"]) else [(row["noise"], row["snr_db"]), clean]
        row["takes"] = [_take(_clip(sounds[each], row["clip"]), sample_rate) for each in heard]
    return chosen


def _spread(clean: pd.DataFrame, noisy: pd.DataFrame) -> pd.DataFrame:
    noisy = noisy.head(SHOWN - min(len(clean), CLEAN_SHOWN))
    return pd.concat([clean.head(SHOWN - len(noisy)), noisy])


def _in_turn(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """Each value's first row, then each one's second, and so on."""
    return rows.iloc[np.argsort(rows.groupby(column).cumcount().to_numpy(), kind="stable")]


def _clip(pieces: Sequence[Piece], number: int) -> Floats:
    piece = next(each for each in pieces if number in each.clips)
    return np.array(piece.audio[0][piece.rows[piece.clips == number][0]])


def _take(clip: Floats, sample_rate: int) -> dict[str, Any]:
    shown = clip[: min(MOST_SECONDS * sample_rate, MOST_SAMPLES)]
    return {
        "wav": playable_wav(shown, sample_rate),
        "png": spectrogram_png(shown),
        "seconds": len(shown) / sample_rate,
        "times": ticks(0, len(shown) / sample_rate),
        "kilohertz": ticks(0, sample_rate / 2000),
        "is_cut": len(shown) < len(clip),
        "slowing": slowing(sample_rate),
    }
