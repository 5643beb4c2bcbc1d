"""The page of a study that names one class a clip. Its template is page_naming.html."""

from typing import Any

import numpy as np
import pandas as pd

from barkwave.report import mistakes
from barkwave.study.statistics import accuracy, confusion, in_noise

MOST_CONFUSED_CLASSES, MOST_CONFUSIONS = 60, 10


def details(predictions: pd.DataFrame, best: str, recipes: list[str]) -> dict[str, Any]:
    own = predictions[predictions["recipe"] == best]
    return {
        "template": "page_naming.html",
        "recall": _recall(predictions, own, recipes),
        "confusions": _confusions(confusion(in_noise(own))),
        "mistaken": mistakes.confusions(own),
    }


def _recall(predictions: pd.DataFrame, best: pd.DataFrame, recipes: list[str]) -> dict[str, Any]:
    """Each with a row for every class, tested or not."""
    labels = list(predictions["label"].cat.categories)
    each = accuracy(in_noise(predictions), ["label", "recipe"]).unstack()
    clean = best[best["snr_db"].isna()]
    return {
        "recipes": each.reindex(index=labels, columns=recipes),
        "clean": accuracy(clean, ["label"]).reindex(labels),
        "clips": clean.groupby("label", observed=False)["clip"].nunique(),
    }


def _confusions(counts: pd.DataFrame) -> dict[str, Any]:
    """Percent of each true class's clips. Of many classes, those most in error are kept."""
    shares = 100 * counts.div(counts.sum(axis=1), axis=0)
    errors = shares.mask(np.eye(len(shares), dtype=bool))
    involved = (errors.sum(axis=0) + errors.sum(axis=1)).to_numpy()
    kept = np.sort(np.argsort(-involved, kind="stable")[:MOST_CONFUSED_CLASSES])
    pairs = errors.stack()
    return {
        "commonest": pairs[pairs > 0].nlargest(MOST_CONFUSIONS),
        "matrix": shares.iloc[kept, kept],
        "numbers": list(kept + 1),
        "classes": len(shares),
    }
