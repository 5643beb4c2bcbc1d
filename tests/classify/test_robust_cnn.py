import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import average_precision_score

from barkwave.classify.robust_cnn import RobustCNN
from barkwave.core.truth import PRESENT, SOMEWHERE, Truth
from barkwave.errors import BarkwaveError
from barkwave.features.mel_power import MelPower

RATE = 8000
TIME = np.arange(RATE // 2) / RATE
FEATURE = MelPower(sample_rate=RATE, bands=24)
SHAPE = FEATURE.shape(len(TIME))
LABELS = ["chirper", "hooter", "steady-high", "steady-low"]


def call(label, rng):
    """Two animals that call briefly, and two choruses: bands of noise that never pause."""
    pitch = rng.uniform(0.96, 1.04)
    if label.startswith("steady"):
        hertz = (2800 if label == "steady-high" else 1100) * pitch * rng.uniform(0.9, 1.1, (60, 1))
        wave = np.sin(2 * np.pi * (hertz * TIME + rng.random((60, 1)))).sum(axis=0)
    else:
        since = TIME - rng.uniform(0.1, 0.4)
        phase = 400 * since if label == "hooter" else 1900 * since + 4000 * since**2
        wave = np.sin(2 * np.pi * pitch * phase) * np.exp(-((since / 0.04) ** 2))
    return wave / wave.std()


def hiss(count, rng):
    return rng.standard_normal((count, len(TIME)))


def heard(labels, snr_db, seed):
    rng = np.random.default_rng(seed)
    waves = np.array([call(label, rng) for label in labels])
    return FEATURE.transform(waves + hiss(len(labels), rng) * 10 ** (-snr_db / 20))


def small(**settings):
    return RobustCNN(input_shape=SHAPE, filters=(8, 16, 16, 32), shift=0.5, **settings)


def trained(**settings):
    noise = FEATURE.transform(hiss(20, np.random.default_rng(0)))
    return small(**settings).fit(heard(LABELS * 8, 50, seed=1), LABELS * 8, noise=noise)


@pytest.fixture(scope="module")
def model():
    return trained(steps=250)


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("snr_db", [40, -3])
def test_hears_brief_and_steady_callers_in_noise(model, label, snr_db):
    assert model.score(heard([label] * 20, snr_db, seed=2), [label] * 20) >= 0.9


def test_the_second_view_keeps_a_tone_that_the_floor_removes(model):
    import torch

    power = FEATURE.transform([np.sin(2 * np.pi * 1000 * TIME)]).reshape(1, *SHAPE)
    events, steady = model._module[0](torch.tensor(power))[0, :, power[0, :, 0].argmax()]
    assert events.max() == 0
    assert steady.min() > 0.99


def test_presence_names_two_animals_at_once(model):
    rng = np.random.default_rng(3)
    both = [call("chirper", rng) + call("hooter", rng) for _ in range(20)] + 0.1 * hiss(20, rng)
    presence = np.median(model.presence(FEATURE.transform(both)), axis=0)
    assert (presence > 0.5).tolist() == [True, True, False, False]
    alone = np.median(model.presence(heard(["hooter"] * 20, 20, seed=4)), axis=0)
    assert (alone > 0.5).tolist() == [False, True, False, False]


def test_scores_depend_on_the_clip_alone_and_not_on_its_level(model):
    X = heard(LABELS, 0, seed=5)
    scores = model.predict_proba(X)
    np.testing.assert_array_equal(clone(model).restore(model.learned()).predict_proba(X), scores)
    np.testing.assert_allclose(model.predict_proba(1e-6 * X[2:3]), scores[2:3], atol=1e-4)
    assert np.isfinite(model.presence(np.zeros_like(X))).all()


def test_same_seed_same_weights_even_with_silence_and_no_noise():
    X = heard(LABELS, 20, seed=6)
    X[0] = 0
    first, again = (small(steps=5).fit(X, LABELS).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert np.isfinite(first).all()


def test_refuses_features_that_are_not_power():
    with pytest.raises(BarkwaveError, match="mel-power"):
        small().fit(np.log(heard(LABELS, 50, seed=7)), LABELS)


def test_muon_steps_towards_the_nearest_orthogonal_matrix():
    import torch

    from barkwave.classify.neural.muon import orthogonal

    matrix = torch.randn(60, 12, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonal(matrix) - left @ right, ord=2) < 0.35


def test_a_piece_holds_a_label_exactly_when_it_holds_its_sound():
    import torch

    from barkwave.classify.neural.calls import Calls

    power, truth = np.zeros((1, 2, 64), np.float32), Truth.empty(1, 2)
    power[0, 0, 4:8] = power[0, 1, 40:44] = 1  # Each label has a band, and two cells.
    truth.state[:], truth.when[:] = PRESENT, [0b11 << 2, 0b11 << 20]
    torch.manual_seed(0)
    pieces = Calls(power, truth).draw(200, length=32, shift=0, stretch=0, strange=0)
    assert torch.equal(pieces.moments > 0, pieces.power[..., ::4].mT > 0)
    assert 0.4 < pieces.heard.mean() < 0.7 and pieces.heard.any(1).all()


def test_bags_teach_which_windows_hold_a_label():
    """Each recording has two of three callers, and one window of hiss."""
    callers = np.array(LABELS[:3])
    states = np.tile(SOMEWHERE * (1 - np.eye(3, dtype=np.int8)), (6, 1))
    X = heard([name for row in states for name in [*callers[row > 0], "steady-low"]], 20, seed=8)
    X[2::3] = FEATURE.transform(hiss(len(states), np.random.default_rng(1)))
    noise = FEATURE.transform(hiss(10, np.random.default_rng(0)))
    bags = Truth.empty(len(X), 3)._replace(state=states.repeat(3, 0), bag=np.arange(len(X)) // 3)
    model = small(steps=250).fit(np.vstack([X, noise]), Truth.joined([bags, Truth.empty(10, 3)]))
    scores = model.presence(heard(callers.repeat(10), 20, seed=9))[:, :3]
    assert average_precision_score(np.eye(3).repeat(10, 0), scores) > 0.95
