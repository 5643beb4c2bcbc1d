"""A threshold for each label, from the scores of windows that the models did not learn from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from barkwave.core.seeds import seed_for
from barkwave.core.truth import (
    ABSENT,
    PRECISIONS,
    PRESENT,
    SOMEWHERE,
    UNKNOWN,
    States,
    best_of_bags,
)
from barkwave.hints import Floats, Ints

Doubles = NDArray[np.float64]
Mask = NDArray[np.bool_]

#: Field audio is taken to hold this many windows of noise for each one with a call.
NOISE_PER_CALL = 4.0
#: For a label that is in this many groups, its own counts weigh as much as the average label's.
PRIOR_GROUPS = 30
#: A label's precision is lowered by that of all labels, which counts as this many further windows.
PRIOR_WINDOWS = 10
#: A label is of no use unless its F1 goes this share of the way from a guess's to 1.
USEFUL_GAIN = 0.25
#: Of the false alarms in noise that count against a label, at least this share are its own.
OWN_NOISE = 0.3
#: A threshold lies amid those that reach this share of the best F1.
NEAR_BEST = 0.95
#: Thresholds are among these levels.
LOWEST, HIGHEST = 1e-3, 1 - 1e-5
LEVELS = expit(np.linspace(logit(LOWEST), logit(HIGHEST), 400)).round(7)


class Fold(NamedTuple):
    """One model's scores `(windows, labels)`."""

    clips: Ints  # rows of the clip table
    #: Of those clips: clean, and in training noise.
    versions: Any
    #: Of training noise alone, or None.
    noise: Any


class Evidence(NamedTuple):
    """Scored windows. Those of noise alone have the clip −1."""

    scores: Floats
    states: States
    weights: Doubles
    clips: Ints
    groups: Ints

    def take(self, rows: Mask) -> "Evidence":
        return Evidence._make(each[rows] for each in self)


class Calibration(NamedTuple):
    """Each field has an entry for each label."""

    thresholds: Doubles
    precision_thresholds: list[list[float | None]]
    precision: Doubles
    recall: Doubles
    #: The share of windows that hold it, which is the precision of naming them all.
    prevalence: Doubles

    @property
    def is_weak(self) -> Mask:
        f1 = 2 * self.precision * self.recall / np.maximum(self.precision + self.recall, 1e-9)
        guess = 2 * self.prevalence / (1 + self.prevalence)
        return f1 <= guess + USEFUL_GAIN * (1 - guess)

    def summary(self, labels: Sequence[str]) -> dict[str, Any]:
        """How the thresholds do on the windows that chose them, in percent."""
        precision, recall = 100 * self.precision, 100 * self.recall
        each = zip(labels, precision.round(2).tolist(), recall.round(2).tolist(), strict=True)
        return {
            "precision": round(float(precision.mean()), 2),
            "recall": round(float(recall.mean()), 2),
            "labels": {label: {"precision": p, "recall": r} for label, p, r in each},
        }


def calibrate_all(
    table: pd.DataFrame, states: States, folds: Sequence[Fold], judged: Sequence[int] = ()
) -> Calibration:
    evidence = _joined([_evidence(table, states, fold) for fold in folds])
    thresholds = choose(evidence, judged)
    weights = evidence.weights[:, None] * (evidence.states >= ABSENT)
    named, present = weights * (evidence.scores >= thresholds), evidence.states == PRESENT
    found = (named * present).sum(axis=0)
    precision, recall = (
        found / np.maximum(each.sum(axis=0), 1e-9) for each in (named, weights * present)
    )
    prevalence = (weights * present).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    return Calibration(thresholds, for_precisions(evidence), precision, recall, prevalence)


def crossed(
    table: pd.DataFrame, states: States, folds: Sequence[Fold], judged: Sequence[int] = ()
) -> Floats:
    """`(clips, labels)`: the thresholds that the other folds choose for each tested clip.

    Where only one fold is tested, each half of its groups chooses for the other half.
    """
    evidence = _joined(each := [_evidence(table, states, fold) for fold in folds])
    if len(each) > 1:
        parts = np.repeat(np.arange(len(each)), [len(one.clips) for one in each])
    else:
        lots = table["sound"].groupby(table["group"]).transform("min").map(seed_for).to_numpy()
        is_clip = evidence.clips >= 0
        parts = np.full(len(is_clip), -1)
        parts[is_clip] = np.unique(lots[evidence.clips[is_clip]], return_inverse=True)[1] % 2
    thresholds = np.full(states.shape, np.nan, np.float32)
    for part in range(parts.max() + 1):
        own = evidence.clips[parts == part]
        thresholds[own[own >= 0]] = choose(evidence.take(parts != part), judged)
    return thresholds


def row(rows: Floats, at: int) -> Floats:
    return rows[at]


def choose(evidence: Evidence, judged: Sequence[int] = ()) -> Doubles:
    """Each label's threshold for the best F1, from its own counts and the average label's.

    The `judged` labels have learned from verdicts.
    """
    present, is_noise = evidence.states == PRESENT, (evidence.clips < 0)[:, None]
    groups = np.array([len(np.unique(evidence.groups[rows])) for rows in present.T])
    own = (groups / (groups + PRIOR_GROUPS))[:, None]

    def counts(marked: Mask, share: Doubles, apart: Sequence[int] = ()) -> Doubles:
        each = _at_or_above(evidence, marked)
        is_apart = np.isin(range(len(each)), apart)[:, None]
        rest = each.mean(axis=0, where=~is_apart | is_apart.all())
        return share * each + (1 - share) * np.where(is_apart, each.mean(axis=0), rest)

    right, wrong = counts(present, own), counts(~present & ~is_noise, own)
    # Noise that sounds like one label should raise that label's threshold most. Verdicts teach a
    # label its sites' noise too, which says nothing of the labels that have none.
    wrong += counts(~present & is_noise, np.maximum(own, OWN_NOISE), judged)
    f1 = right / np.maximum(right + wrong + right[:, :1], 1e-9)
    # F1 is flat about its top, so the very best level is mostly chance.
    plateau = (f1 >= NEAR_BEST * f1.max(axis=1, keepdims=True))[:, 1:]
    return LEVELS[(plateau.cumsum(axis=1) < plateau.sum(axis=1, keepdims=True) / 2).sum(axis=1)]


def best_f1(scores: Floats, present: Mask, weights: Doubles) -> float:
    """Midway between the lowest score that the best F1 takes in and the next one down."""
    if not present.any():
        return 0.5
    levels, level_of = np.unique(-scores.astype(float), return_inverse=True)
    right = np.bincount(level_of, weights * present).cumsum()
    said = np.bincount(level_of, weights).cumsum()
    best = np.argmax(right / (said + right[-1]))
    return float(np.clip(-np.append(levels, 0)[best : best + 2].mean(), LOWEST, HIGHEST))


def for_precisions(evidence: Evidence) -> list[list[float | None]]:
    """For each label and each of `PRECISIONS`, the lowest threshold that reaches it, if any."""
    present = evidence.states == PRESENT
    right, said = (_at_or_above(evidence, each)[:, 1:] for each in (present, np.True_))
    pooled = right.sum(axis=0) / np.maximum(said.sum(axis=0), 1e-9)
    drawn_in = (right + PRIOR_WINDOWS * pooled) / (said + PRIOR_WINDOWS)
    precisions = np.minimum(drawn_in, right / np.maximum(said, 1e-9))
    return [
        [next(iter(LEVELS[own >= wanted].tolist()), None) for wanted in PRECISIONS]
        for own in precisions
    ]


def _at_or_above(evidence: Evidence, marked: Any) -> Doubles:
    """`(labels, 1 + levels)`: the weight of the marked windows in all, and at each of `LEVELS`."""
    weights = evidence.weights[:, None] * (marked & (evidence.states >= ABSENT))
    columns = zip(np.searchsorted(LEVELS, evidence.scores, side="right").T, weights.T, strict=True)
    counts = np.array([np.bincount(*each, minlength=len(LEVELS) + 1) for each in columns])
    return counts[:, ::-1].cumsum(axis=1)[:, ::-1]


def _evidence(table: pd.DataFrame, states: States, fold: Fold) -> Evidence:
    groups, recordings = (pd.factorize(table[name])[0][fold.clips] for name in ("group", "path"))
    weights, known = table["weight"].to_numpy()[fold.clips] / len(fold.versions), states[fold.clips]
    pieces = []
    for scores in fold.versions:
        # Of the windows of a bag, the best one stands for it.
        best = np.where(scores == best_of_bags(scores, recordings), PRESENT, UNKNOWN)
        settled = np.where(known == SOMEWHERE, best, known).astype(np.int8)
        pieces.append(Evidence(scores, settled, weights, fold.clips, groups))
    if (noise := fold.noise) is not None:
        calls = table["weight"].to_numpy()[fold.clips] @ (known > ABSENT).any(axis=1)
        weights, none = (
            np.full(len(noise), NOISE_PER_CALL * calls / len(noise)),
            -np.ones(len(noise), int),
        )
        pieces.append(Evidence(noise, np.zeros(noise.shape, np.int8), weights, none, none))
    return _joined(pieces)


def _joined(pieces: Sequence[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*pieces, strict=True)))
