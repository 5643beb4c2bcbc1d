"""Predictions made from our plain arrays equal scikit-learn's own."""

import numpy as np
import pytest
from references.blobs import blobs
from scipy.spatial.distance import pdist
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from barkwave.classify import (
    KNN,
    SVM,
    LinearDiscriminant,
    Logistic,
    NaiveBayes,
    SubspaceDiscriminant,
    svm,
)
from barkwave.classify.lda import pca_lda

KERNELS = {
    "linear": {"kernel": "poly", "degree": 1},
    "quadratic": {"kernel": "poly", "degree": 2, "coef0": 1},
    "rbf": {"kernel": "rbf"},
}


def standardised(peer, X, y):
    return make_pipeline(StandardScaler(), peer).fit(X.astype(float), y)


@pytest.mark.parametrize("most_gram_rows", [0, 1000])
@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("kernel", KERNELS)
def test_svm(kernel, classes, most_gram_rows, monkeypatch):
    monkeypatch.setattr(svm, "MOST_GRAM_ROWS", most_gram_rows)
    X, y, tests, _ = blobs(classes, spread=0.4)
    peer = standardised(SVC(C=10, gamma="auto", break_ties=True, **KERNELS[kernel]), X, y)
    ours = SVM(kernel=kernel).fit(X, y)
    assert np.array_equal(ours.predict(tests), peer.predict(tests.astype(float)))


def test_pca_lda():
    X, y, _, _ = blobs(5, width=20)
    X = StandardScaler().fit_transform(X.astype(float))
    ours = pdist(X @ pca_lda(X, y, 0.8))
    peer = pdist(make_pipeline(PCA(0.8), LinearDiscriminantAnalysis()).fit_transform(X, y))
    np.testing.assert_allclose(ours / ours.mean(), peer / peer.mean(), rtol=0.01)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("ours", "peer", "tolerance"),
    [
        (KNN(), KNeighborsClassifier(), 1e-3),
        (NaiveBayes(), GaussianNB(), 1e-5),
        (Logistic(c=0.1), LogisticRegression(C=0.1), 1e-3),
        (LinearDiscriminant(shrinkage=1e-9), LinearDiscriminantAnalysis(), 1e-2),
    ],
    ids=repr,
)
def test_scores(ours, peer, tolerance, classes):
    X, y, tests, _ = blobs(classes, train=303)
    expected = standardised(peer, X, y).predict_proba(tests)
    np.testing.assert_allclose(ours.fit(X, y).predict_proba(tests), expected, atol=tolerance)


def test_nearest_clip_settles_a_tied_vote():
    knn = KNN(neighbours=2, scale=False).fit([[0], [1], [9]], ["a", "b", "c"])
    assert list(knn.predict([[0.4], [0.6]])) == ["a", "b"]


def test_equally_near_clips_all_vote_whatever_their_order():
    knn = KNN(neighbours=1).fit(np.zeros((4, 2)), ["a", "b", "b", "b"])
    np.testing.assert_allclose(knn.predict_proba([[0, 0]]), [[0.25, 0.75]])


@pytest.mark.parametrize("method", [LinearDiscriminant(), SVM(reduce="pca-lda")], ids=repr)
def test_classes_with_no_spread_are_told_apart(method):
    X, y = np.eye(3).repeat(4, axis=0), np.arange(3).repeat(4)
    assert method.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("clips", [30, 300], ids=["fewer clips than values", "more"])
def test_discriminant_equals_the_textbook_at_wild_scales(clips):
    X, y, tests, truth = blobs(3, width=128, spread=0.5, train=clips)
    means = np.stack([X[y == code].mean(axis=0) for code in range(3)])
    covariance = np.cov((X - means[y]).T, ddof=3)
    weights = np.linalg.solve(0.99 * covariance + 0.01 * np.diag(np.diag(covariance)), means.T)
    literal = softmax(tests @ weights - np.diag(means @ weights) / 2, axis=1)
    units = np.logspace(-15, 5, 128)
    ours = LinearDiscriminant().fit(X * units, y)
    np.testing.assert_allclose(ours.predict_proba(tests * units), literal, atol=1e-3)
    assert ours.score(tests * units, truth) > 0.95


def test_subspace_averages_discriminants_on_distinct_draws():
    X, y, tests, _ = blobs(3, width=128, spread=0.2)
    ours = SubspaceDiscriminant().fit(X, y)
    draws = ours.learned()["models_/0.columns"]
    assert [len(set(draw)) for draw in draws] == [64] * 30
    assert len({frozenset(draw) for draw in draws}) == 30
    each = [LinearDiscriminant().fit(X[:, d], y).predict_proba(tests[:, d]) for d in draws]
    np.testing.assert_allclose(ours.predict_proba(tests), np.mean(each, axis=0), atol=1e-5)


@pytest.mark.parametrize(
    "method", [LinearDiscriminant, SubspaceDiscriminant, NaiveBayes, Logistic, SVM]
)
def test_uniform_priors_find_the_rare_class(method):
    X, y, tests, truth = blobs(2, width=2, spread=0, train=800)
    X, tests = X + y[:, None], tests + truth[:, None]
    kept = (y == 0) | (np.arange(800) < 40)
    empirical, uniform = (
        balanced_accuracy_score(truth, method(priors=priors).fit(X[kept], y[kept]).predict(tests))
        for priors in ("empirical", "uniform")
    )
    assert uniform > empirical + 0.03
