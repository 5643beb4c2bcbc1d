import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from barkwave.classify import Adapted, Pretrained
from barkwave.classify.adapted import ABSENT_LOGIT, LOOSER
from barkwave.classify.blend import blend, trusted
from barkwave.core.truth import SOMEWHERE, UNKNOWN, Truth

VALUES = 16
#: The model looks for label 0 in value 0, for label 1 in value 1, and lacks label 2.
START = (
    np.array([True, True, False]),
    np.eye(3, VALUES, dtype=np.float32) * np.float32([[3], [3], [0]]),
    np.float32([-8, -8, 0]),
)


def recordings(count, places=(0, 1, 2), seed=0):
    """`count` windows of each label and of none. A label raises the value at its place."""
    state = np.repeat(np.eye(4, 3, dtype=np.int8), count, axis=0)
    rows = np.random.default_rng(seed).standard_normal((len(state), VALUES), np.float32)
    rows[:, list(places)] += 3 * state
    return rows, Truth.empty(*state.shape)._replace(state=state)


def auc(model, label, places=(0, 1, 2)):
    rows, truth = recordings(200, places, seed=9)
    return roc_auc_score(truth.state[:, label], model.presence(rows)[:, label])


def test_two_recordings_lean_on_the_model_and_two_hundred_on_the_user():
    dialect = (0, 5, 2)
    few, many = (Adapted().fit(*recordings(count, dialect), START) for count in (2, 200))
    peer = Pretrained().fit(*recordings(2), START)
    assert auc(few, 1) > auc(peer, 1) - 0.01 > 0.95
    assert auc(few, 1, dialect) < 0.7
    assert auc(many, 1, dialect) > 0.95
    assert few.trust_[0] > 3 * many.trust_[0] > 3 * many.trust_[2] == 3 * few.trust_[2]


def test_a_label_that_the_model_lacks_is_a_penalised_logistic_regression():
    rows, truth = recordings(30)
    scores = Adapted(penalty=2, iterations=500).fit(rows, truth, START).presence(rows)[:, 2]
    table = rows - rows.mean(axis=0)
    table /= np.sqrt(table.var(axis=0).sum())
    # At the optimum, the penalty's pull on the weights balances that of the errors.
    weights = np.linalg.lstsq(table, logit(scores.astype(float)) - ABSENT_LOGIT)[0]
    assert_allclose(2 * LOOSER * weights, table.T @ (truth.state[:, 2] - scores), atol=0.02)
    plain = LogisticRegression().fit(table, truth.state[:, 2]).coef_[0]
    assert np.corrcoef(weights, plain)[0, 1] > 0.9


def test_the_level_of_a_models_logits_does_not_matter():
    rows, truth = recordings(5)
    raised = (*START[:2], START[2] + 12 * START[0])
    scores = [Adapted().fit(rows, truth, each).presence(rows) for each in (START, raised)]
    assert_allclose(*scores, atol=1e-3)


def test_unknown_windows_teach_nothing():
    rows, truth = recordings(50)
    truth.state[:50, 2] = UNKNOWN
    rows[:50, 2] += 3
    masked = Adapted().fit(rows, truth, START).presence(rows)[:50, 2].mean()
    truth.state[:50, 2] = 0
    assert masked > 2 * Adapted().fit(rows, truth, START).presence(rows)[:50, 2].mean()


def test_a_bag_teaches_from_its_best_windows():
    rows, truth = recordings(40)
    truth.bag[120:], truth.state[80:, 2] = truth.bag[80:120], SOMEWHERE
    bagged = Adapted().fit(rows, truth, START)
    truth.state[80:, 2] = 1
    everywhere = Adapted().fit(rows, truth, START)
    assert auc(bagged, 2) > 0.9
    assert bagged.presence(rows[120:])[:, 2].mean() < everywhere.presence(rows[120:])[:, 2].mean()


@pytest.mark.parametrize("method", [Pretrained, Adapted])
def test_names_classes_and_restores_exactly(method):
    rows, truth = recordings(20)
    rows, names = rows[:60], np.array(["crow", "owl", "wren"])[truth.state[:60].argmax(axis=1)]
    model = method().fit(rows, names, START)
    assert model.score(rows[:40], names[:40]) > 0.85
    assert_allclose(model.predict_proba(rows).sum(axis=1), 1, atol=1e-5)
    assert np.array_equal(method().restore(model.learned()).presence(rows), model.presence(rows))


def test_a_blend_weighs_each_class_by_its_trust():
    scores = [expit(np.float32([[1, 2]])), expit(np.float32([[-1, -3]]))]
    weights = [trusted(2, {"trust_": np.array([1.5, 0.5, 9])}), trusted(1, {})]
    expected = scores[0] ** [0.75, 0.5] * scores[1] ** [0.25, 0.5]
    assert_allclose(blend(scores, weights, presence=True), expected, rtol=1e-5)
