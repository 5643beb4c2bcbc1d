"""A linear head for one label, learned from a few verdicts."""

import numpy as np

from barkwave.hints import Floats


def learned(yes: Floats, no: Floats, unjudged: Floats) -> tuple[Floats, float]:
    """Weights and a bias. Most windows hold no call, so unjudged ones are weak negatives."""
    from sklearn.linear_model import LogisticRegression

    groups = yes, no, unjudged
    weights = np.repeat([1, 1, 0.1], list(map(len, groups)))
    truth = np.arange(len(weights)) < len(yes)
    head = LogisticRegression(C=10).fit(np.concatenate(groups), truth, weights)
    return head.coef_[0].astype(np.float32), float(head.intercept_[0])
