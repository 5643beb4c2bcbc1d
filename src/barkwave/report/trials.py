"""A detector's scores in all conditions, and the table of measures that all views read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.core.truth import ABSENT
from barkwave.corpus.recording import BACKGROUND
from barkwave.study.sources import CLEAN
from barkwave.study.statistics import Array, mean
from barkwave.study.steps.predictions import Cell, gather

if TYPE_CHECKING:
    from barkwave.study.measures import Judge

#: In place of a scene: the mean over all scenes, at one SNR or, with none, over the whole grid.
MEAN = "mean"


class Trials(NamedTuple):
    """One recipe's test. `states` and `thresholds` have a row for each row of the clip table."""

    table: Any
    labels: tuple[str, ...]
    states: Any
    thresholds: Any
    #: By scene and SNR, then by repeat, then by fold.
    cells: Mapping[tuple[str, float | None], Sequence[Sequence[Cell]]]

    def clean(self) -> Cell:
        """The first repeat on clean audio. Every joined cell has the same clips."""
        return joined(self.cells[CLEAN, None][0])

    def noisy(self) -> list[tuple[str, float | None]]:
        return [each for each in self.cells if each[0] != CLEAN]

    def judge(self, seed: int) -> "Judge":
        from barkwave.study.measures import Judge  # Every plan would wait for numba.

        clips = self.clean().clips
        weights, paths, groups = (
            self.table[each].iloc[clips] for each in ("weight", "path", "group")
        )
        return Judge(self.labels, self.states[clips], weights, paths, groups, seed)


def joined(folds: Iterable[Cell]) -> Cell:
    """The cells of all folds as one."""
    cells = list(folds)
    parts = [(c.clips, c.scores, np.full(len(c.clips), c.in_band_snr_db)) for c in cells]
    clips, scores, in_band = map(np.concatenate, zip(*parts, strict=True))
    return cells[0]._replace(clips=clips, scores=scores, in_band_snr_db=in_band)


def measures(trials: Trials, false_per_hour: Mapping[str, Array], seed: int) -> pd.DataFrame:
    """`Judge.table` for each condition, as the mean over repeats, and for each `MEAN`.

    The rows of the mean over labels also have the `draws` of their AP, and its level by `chance`.
    """
    judge, clips, noisy = trials.judge(seed), trials.clean().clips, trials.noisy()
    thresholds, has_call = trials.thresholds[clips], (trials.states[clips] > ABSENT).any(axis=1)
    in_band = {each: joined(trials.cells[each][0]).in_band_snr_db[has_call] for each in noisy}
    rates, tables = {**false_per_hour, MEAN: mean(false_per_hour.values())}, {}

    def measure(noise: str, snr: float | None) -> Array:
        """Each mean is made of the rows below it, which are tabled on the way."""
        within = [each for each in noisy if noise in (each[0], MEAN) and snr in (each[1], None)]
        if noise != MEAN:
            repeats = (joined(folds).scores for folds in trials.cells[noise, snr])
            measured = mean(judge.measure(scores, scores >= thresholds) for scores in repeats)
        else:
            below = dict.fromkeys((MEAN, db) for _, db in within) if snr is None else within
            measured = mean(measure(*each) for each in below)
        tables[noise, snr] = table = judge.table(measured).assign(noise=noise, snr_db=snr)
        means = table.index[table["label"] == ""]
        table["draws"] = pd.Series(list(judge.mean_ap(measured)[:, 1:]), means, object)
        table["chance"] = pd.Series(judge.chance, means)
        table["false_per_hour"] = table["in_band_snr_db"] = np.nan
        if within:
            table["false_per_hour"] = [rates[noise].sum(), *rates[noise]] * len(means)
            table["in_band_snr_db"] = pd.Series(
                np.ravel([in_band[each] for each in within])
            ).median()
        return measured

    for noise in [CLEAN, MEAN] if noisy else [CLEAN]:
        measure(noise, None)
    in_order = [tables.pop(each) for each in trials.cells]
    whole = pd.concat([*in_order, *tables.values()], ignore_index=True)
    return whole.astype({"snr_db": float}).assign(groups=judge.groups)


def by_recording(recipes: Mapping[str, Trials], classes: tuple[str, ...]) -> pd.DataFrame:
    """Like `gather`, with a row for each recording of one class: its windows' mean scores."""
    first = next(iter(recipes.values()))
    clips = first.clean().clips
    windows = first.table.iloc[clips]
    file_of, weights = pd.factorize(windows["path"])[0], windows["weight"].to_numpy()
    held = pd.DataFrame(first.states[clips] > ABSENT, columns=first.labels).groupby(file_of).any()
    count = held.sum(axis=1)
    known = pd.DataFrame(first.states[clips] >= ABSENT).groupby(file_of).any().all(axis=1)
    labels = np.select([known & (count == 0), count == 1], [BACKGROUND, held.idxmax(axis=1)], "")
    files = windows.drop_duplicates("path", ignore_index=True).assign(label=labels)

    def averaged(cell: Cell) -> Cell:
        sums = np.column_stack([np.bincount(file_of, weights * each) for each in cell.scores.T])
        scores = sums / np.bincount(file_of, weights)[:, None]
        return cell._replace(clips=np.arange(len(files)), scores=scores, in_band_snr_db=np.nan)

    every = (folds for each in recipes.values() for cells in each.cells.values() for folds in cells)
    return gather(files, [averaged(joined(folds)) for folds in every], classes)
