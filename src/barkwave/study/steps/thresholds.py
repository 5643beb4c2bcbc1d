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
#: A label that is in this many groups gets the mean of its own threshold and the common one.
PRIOR_GROUPS = 30
#: A label's precision is lowered by that of all labels, which counts as this many further windows.
PRIOR_WINDOWS = 10
#: A label whose F1 is below this is of no use.
USEFUL_F1 = 0.25
#: Thresholds lie in this range, and those for a precision are among this many in it.
LOWEST, HIGHEST, LEVELS = 1e-3, 1 - 1e-6, 400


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

    @property
    def is_weak(self) -> Mask:
        return 2 * self.precision * self.recall <= USEFUL_F1 * (self.precision + self.recall)

    def summary(self, labels: Sequence[str]) -> dict[str, Any]:
        """How the thresholds do on the windows that chose them, in percent."""
        precision, recall = 100 * self.precision, 100 * self.recall
        each = zip(labels, precision.round(2).tolist(), recall.round(2).tolist(), strict=True)
        return {
            "precision": round(float(precision.mean()), 2),
            "recall": round(float(recall.mean()), 2),
            "labels": {label: {"precision": p, "recall": r} for label, p, r in each},
        }


def calibrate_all(table: pd.DataFrame, states: States, folds: Sequence[Fold]) -> Calibration:
    evidence = _joined([_evidence(table, states, fold) for fold in folds])
    thresholds = choose(evidence)
    weights = evidence.weights[:, None] * (evidence.states != UNKNOWN)
    named, present = weights * (evidence.scores >= thresholds), evidence.states == PRESENT
    found = (named * present).sum(axis=0)
    precision, recall = (
        found / np.maximum(each.sum(axis=0), 1e-9) for each in (named, weights * present)
    )
    return Calibration(thresholds, for_precisions(evidence), precision, recall)


def crossed(table: pd.DataFrame, states: States, folds: Sequence[Fold]) -> Floats:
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
        thresholds[own[own >= 0]] = choose(evidence.take(parts != part))
    return thresholds


def row(rows: Floats, at: int) -> Floats:
    return rows[at]


def choose(evidence: Evidence) -> Doubles:
    """Each label's threshold for the best F1, drawn towards that of all labels together."""
    scores, present = evidence.scores, evidence.states == PRESENT
    weights = evidence.weights[:, None] * (evidence.states != UNKNOWN)
    common = logit(best_f1(scores.ravel(), present.ravel(), weights.ravel()))
    own = logit([best_f1(*each) for each in zip(scores.T, present.T, weights.T, strict=True)])
    groups = np.array([len(np.unique(evidence.groups[rows])) for rows in present.T])
    return _rounded_up(expit(common + (own - common) * groups / (groups + PRIOR_GROUPS)))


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
    levels = _rounded_up(expit(np.linspace(logit(LOWEST), logit(HIGHEST), LEVELS)))
    weights = evidence.weights[:, None] * (evidence.states != UNKNOWN)
    reached = np.searchsorted(levels, evidence.scores, side="right")

    def at_or_above(counted: Doubles) -> Doubles:
        columns = zip(reached.T, counted.T, strict=True)
        counts = np.array([np.bincount(*each, minlength=LEVELS + 1)[1:] for each in columns])
        return counts[:, ::-1].cumsum(axis=1)[:, ::-1]

    right, said = at_or_above(weights * (evidence.states == PRESENT)), at_or_above(weights)
    pooled = right.sum(axis=0) / np.maximum(said.sum(axis=0), 1e-9)
    drawn_in = (right + PRIOR_WINDOWS * pooled) / (said + PRIOR_WINDOWS)
    precisions = np.minimum(drawn_in, right / np.maximum(said, 1e-9))
    return [
        [next(iter(levels[own >= wanted].tolist()), None) for wanted in PRECISIONS]
        for own in precisions
    ]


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


def _rounded_up(thresholds: Doubles) -> Doubles:
    return np.minimum(np.ceil(thresholds * 1e6) / 1e6, 1)
