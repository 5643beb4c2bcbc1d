import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import f1_score

from barkwave.core.truth import PRECISIONS, UNKNOWN
from barkwave.study.steps.thresholds import Calibration, Evidence, best_f1, choose, for_precisions


def evidence(scores, states, groups=None):
    rows = np.arange(len(scores))
    groups = rows if groups is None else groups
    return Evidence(np.float32(scores), np.int8(states), np.ones(len(rows)), rows, groups)


@given(st.integers(0, 1000))
def test_no_threshold_has_a_better_f1(seed):
    random = np.random.default_rng(seed)
    scores, weights = random.integers(1, 6, 30) / 5, random.uniform(1, 3, 30)
    truth = np.append(random.random(29) < scores[:29], True)
    found = best_f1(scores, truth, weights)
    f1 = [f1_score(truth, scores >= t, sample_weight=weights) for t in [found, *set(scores)]]
    assert f1[0] == pytest.approx(max(f1))


def test_a_label_in_few_groups_leans_on_the_others():
    def second_labels_threshold(groups):
        scores = [[0.6, 0]] * 9000 + [[0.4, 0]] * 9000 + [[0, 0.2]] * 3000
        states = [[1, 0]] * 9000 + [[0, 0]] * 9000 + [[0, 1]] * 3000
        return choose(evidence(scores, states, np.arange(21_000) % groups))[1]

    assert second_labels_threshold(1) == pytest.approx(0.5, abs=0.03)
    assert second_labels_threshold(3000) < 0.2


def test_noise_that_sounds_like_one_label_leaves_the_others_thresholds_low():
    states = np.vstack([np.eye(5).repeat(40, 0), np.zeros((1000, 5))])
    scores = 0.5 * states
    scores[-20:, 0] = 0.99
    assert choose(evidence(scores, states))[1:].max() < 0.5


def test_noise_that_verdicts_taught_one_label_raises_only_its_own_threshold():
    states, rows = np.vstack([np.eye(3).repeat(40, 0), np.zeros((500, 3))]), np.arange(620)
    scores = states * np.linspace(0.2, 0.9, 40)[rows % 40, None]
    quiet = evidence(scores, states, rows % 3)._replace(clips=np.where(rows < 120, rows, -1))
    noisy = quiet._replace(scores=np.float32(scores + np.outer(rows >= 120, [0.6, 0, 0])))
    assert choose(noisy).min() > 0.6 and choose(noisy, [0])[0] == choose(noisy)[0]
    assert choose(noisy, [0])[1:].tolist() == choose(quiet)[1:].tolist()
    assert choose(noisy, [0, 1, 2]).tolist() == choose(noisy).tolist()


def test_unknown_windows_have_no_say():
    scores, states = [[0.4]] * 10 + [[0.1]] * 10 + [[0.9]] * 99, [[1]] * 10 + [[0]] * 10
    assert choose(evidence(scores, states + [[UNKNOWN]] * 99)) == pytest.approx(0.21, abs=0.01)


def test_a_wanted_precision_holds_on_new_windows_and_a_guess_reaches_none():
    def draw(seed):
        random = np.random.default_rng(seed)
        present = random.random((20_000, 3)) < 0.1
        return expit(random.normal(size=present.shape) + present * [3, 2, 0] - 2), present

    good, fair, guess = for_precisions(evidence(*draw(0)))
    scores, present = draw(1)
    for label, thresholds in enumerate([good, fair]):
        for wanted, threshold in zip(PRECISIONS[:9], thresholds, strict=False):
            named = scores[:, label] >= threshold
            assert present[named, label].mean() == pytest.approx(wanted, abs=0.05)
    assert guess[4:] == [None] * 8


def test_a_label_that_is_never_found_mostly_wrong_or_only_guessed_is_weak():
    precision, recall = np.array([[0.8, 0, 0.1, 1, 0.5], [0.5, 0, 0.9, 0.1, 1]])
    found = Calibration(precision, [], precision, recall, np.array([0.01] * 4 + [0.5]))
    assert found.is_weak.tolist() == [0, 1, 1, 1, 1]
