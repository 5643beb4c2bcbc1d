"""Arithmetic that several classifiers share."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from barkwave.hints import Floats, Ints

Doubles = NDArray[np.float64]
#: Classes are equally likely (`uniform`), or as likely as they are in training (`empirical`).
Priors = Literal["empirical", "uniform"]

#: Standardised values are clipped to this, so that their squares stay finite.
FARTHEST = 1e9


def fit_scaler(table: Floats) -> dict[str, NDArray[Any]]:
    """Each column's `centre` and `gain`: its mean, and 1 / its deviation (0 if it is constant)."""
    deviation = table.std(axis=0, dtype=np.float64)
    varies = table.min(axis=0) < table.max(axis=0)
    gain = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
    return {"centre": table.mean(axis=0, dtype=np.float64), "gain": gain}


def standardise(model: dict[str, NDArray[Any]], table: Floats) -> Doubles:
    # The reshape fails for a damaged scaler of the wrong width, which might otherwise broadcast.
    scaled = np.subtract(table, model["centre"].reshape(table.shape[1]), dtype=np.float64)
    scaled *= model["gain"]
    return scaled.clip(-FARTHEST, FARTHEST, out=scaled)


def linear_scores(fitted: Any) -> tuple[Doubles, Doubles]:
    """A fitted scikit-learn linear model's weights `(classes, values)` and biases `(classes,)`."""
    # With two classes it holds one row: the second class, against a first that is fixed at zero.
    first = len(fitted.classes_) - len(fitted.coef_)
    return np.pad(fitted.coef_, ((first, 0), (0, 0))), np.pad(fitted.intercept_, (first, 0))


def log_priors(codes: Ints, priors: Priors) -> Doubles:
    counts = np.bincount(codes)
    return np.log(counts / len(codes)) if priors == "empirical" else np.zeros(len(counts))


def class_weight(priors: Priors) -> str | None:
    """The same choice, as scikit-learn spells it."""
    return None if priors == "empirical" else "balanced"


def chunks(table: Floats, values_per_row: int) -> list[Floats]:
    """Split a table's rows, so that working on `values_per_row` for each takes a few megabytes."""
    step = max(64, (1 << 19) // max(1, values_per_row))
    return [table[start : start + step] for start in range(0, len(table), step)]
