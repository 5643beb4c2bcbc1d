"""Detection measures, against scikit-learn's."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from barkwave.core.truth import ABSENT, PRESENT, SOMEWHERE, UNKNOWN
from barkwave.study.measures import MEASURES, RECALLS, Judge
from barkwave.study.statistics import interval, mean, resamples

LABELS = ["crow", "owl", "wren"]


def windows(seed, count=90):
    """Few distinct scores, so that there are many ties."""
    random = np.random.default_rng(seed)
    kinds, shares = [UNKNOWN, ABSENT, PRESENT, SOMEWHERE], [0.1, 0.73, 0.14, 0.03]
    states = random.choice(kinds, (count, len(LABELS)), p=shares).astype(np.int8)
    scores = (random.random(states.shape) + 0.3 * (states > 0)).round(1 + seed % 3)
    files = random.permutation(count) % 24
    return states, scores, random.choice([1, 1, 2.5, 7], count), files, files // 2


def peers(present, scores, weights):
    weighed, named = {"sample_weight": weights}, scores >= 0.8
    decided = metrics.precision_recall_fscore_support(
        present, named, average="binary", zero_division=np.nan, **weighed
    )
    ranked = metrics.average_precision_score, metrics.roc_auc_score
    return [*(each(present, scores, **weighed) for each in ranked), *decided[:3]]


@pytest.mark.parametrize("seed", range(4))
def test_each_unit_and_resample_has_scikit_learns_figures(seed):
    states, scores, weights, files, groups = windows(seed)
    judge = Judge(LABELS, states, weights, files, groups, seed)
    measured = judge.measure(scores, scores >= 0.8)
    held, best = (pd.DataFrame(each).groupby(files).max().to_numpy() for each in (states, scores))
    for draw, counts in [(0, np.ones(12)), (8, next(resamples(12, seed))[:, 7])]:
        known = (weights * counts[groups])[:, None] * np.isin(states, [ABSENT, PRESENT])
        by_file = np.tile(counts.repeat(2)[:, None], 3)
        units = (states == PRESENT, scores, known), (held > 0, best, by_file)
        for ours, unit in zip(measured[..., draw], units, strict=True):
            each = np.array([peers(*(part[:, at] for part in unit)) for at in range(3)])
            np.testing.assert_allclose(ours[:, 1:], each.T, atol=1e-12)
            pooled = peers(*(part.ravel() for part in unit))[-1]
            np.testing.assert_allclose(ours[:, 0], [*np.nanmean(each, axis=0)[:-1], pooled])

    table = judge.table(measured).set_index(["unit", "label"])
    assert table["positives"]["recording"].tolist() == [(held > 0).sum(), *(held > 0).sum(axis=0)]
    assert table["ap"]["window", ""] == judge.mean_ap(measured)[0, 0]
    np.testing.assert_allclose(
        table.loc[("recording", "owl"), ["auc_ci_low", "auc_ci_high"]].astype(float),
        np.nanpercentile(measured[1, MEASURES.index("auc"), 2, 1:], [2.5, 97.5]),
    )


def test_a_curve_is_on_scikit_learns():
    states, scores, weights, files, groups = windows(1)
    ours = Judge(LABELS, states, weights, files, groups, 0).curves(scores)[0, 1]
    known = np.isin(states[:, 1], [ABSENT, PRESENT])
    precision, recall, _ = metrics.precision_recall_curve(
        states[known, 1], scores[known, 1], sample_weight=weights[known]
    )
    reached = [precision[recall >= max(each - 1e-9, 1e-9)][-1] for each in RECALLS]
    np.testing.assert_allclose(ours, reached)


def test_chance_is_the_mean_ap_of_all_orders():
    states = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0], [0, 1, 0]], np.int8)
    judge = Judge(LABELS, states, np.ones(5), range(5), np.zeros(5), 0)
    orders = (np.tile(each, (3, 1)).T for each in permutations(range(5)))
    every = [judge.mean_ap(judge.measure(each, each > 2))[:, 0] for each in orders]
    np.testing.assert_allclose(judge.chance, np.mean(every, axis=0))


def test_the_interval_of_mean_ap_over_rare_labels_holds_what_other_samples_give():
    def sample(seed):
        random = np.random.default_rng(seed)
        states = (random.random((150, 100)) < 0.03).astype(np.int8)
        scores, items = random.normal(size=states.shape) + 1.5 * states, np.arange(150)
        judge = Judge(list(map(str, range(100))), states, np.ones(150), items, items, 0)
        return judge.table(judge.measure(scores, scores > 2)).iloc[0]

    rows = pd.DataFrame(map(sample, range(8)))
    assert (
        (rows["ap_ci_low"] < rows["ap"].mean()) & (rows["ap"].mean() < rows["ap_ci_high"])
    ).sum() >= 7
    np.testing.assert_allclose(
        rows["ap"] - rows["ap_ci_low"], rows["ap_ci_high"] - rows["ap"], atol=0.01
    )


def test_what_is_undefined_is_blank_and_stays_out_of_the_mean():
    states = np.array([[PRESENT, ABSENT, SOMEWHERE], [ABSENT, ABSENT, ABSENT]], np.int8)
    scores = np.array([[0.2, 0.9, 0.1], [0.4, 0.1, 0.9]])
    judge = Judge(LABELS, states, [1, 1], ["a.wav", "b.wav"], ["one", "one"], 0)
    table = judge.table(judge.measure(scores, scores > 0.5))
    blank = np.nan
    expected = [[0.5, 0, blank, 0, 0], [0.5, 0, blank, 0, 0], [blank, blank, 0, blank, 0]]
    np.testing.assert_array_equal(table[list(MEASURES)][:4], [*expected, [blank] * 5])
    assert table.filter(like="_ci_").isna().all(axis=None)
    np.testing.assert_array_equal(mean(np.array([[1, blank, blank], [3, 4, blank]])), [2, 4, blank])


def test_an_interval_leaves_out_the_undefined_resamples():
    draws = np.random.default_rng(0).random((20, 50))
    draws[draws < np.linspace(0, 1, 20)[:, None]] = np.nan
    np.testing.assert_array_equal(interval(draws), pd.DataFrame(draws.T).quantile([0.025, 0.975]))
