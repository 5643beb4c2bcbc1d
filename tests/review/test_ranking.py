from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from references.listening import scored_season, verdict_on
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from barkwave.errors import BarkwaveError
from barkwave.review.likeness import head, order
from barkwave.review.likeness.ranking import Ranking, most_alike
from barkwave.review.likeness.space import Space
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Layer
from barkwave.survey.store.roll import Roll
from barkwave.survey.store.sketch import sketch, unpacked, weigher

KINDS = {
    "amounts": (1024, lambda x: np.maximum(x + 0.5, 0)),
    "signed": (390, lambda x: x),
    "unscaled": (26, lambda x: (x + 30) * np.geomspace(1000, 0.01, 26) * (-1) ** np.arange(26)),
}


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def embedded_season(scores, embeddings, files):
    plain = scored_season(np.array_split(scores, files))
    entries = [each.entry for each in plain.recordings]
    key, pieces = entries[0].scan, np.array_split(np.float32(embeddings), files)
    for name, made in (("whole", np.copy), ("sketched", sketch)):
        with Layer(name + key).adding() as add:
            for entry, piece in zip(entries, pieces, strict=True):
                add(entry.digest, [made(piece)])
    scan = plain.scan._replace(kept=[f"whole{key}"], sketches=f"sketched{key}", embedding=(0, 0))
    return Season("spring", Roll(entries, {key: scan}))


def planted(kind, rows=2500):
    """Calls in 1 window of 25, and a model that scores as many false alarms as highly."""
    rng, (width, shaped) = np.random.default_rng(0), KINDS[kind]
    calls, alarms = np.arange(rows) % 25 == 0, np.arange(rows) % 25 == 12
    sources = np.column_stack([5 * calls, 5 * alarms, rng.normal(size=(rows, 8))])
    values = sources @ rng.normal(size=(10, width)) / 4 + 0.4 * rng.normal(size=(rows, width))
    scores = rng.uniform(0.01, 0.4, rows) + 0.5 * (calls | alarms)
    return embedded_season(scores, shaped(values), 20), calls


def answers(season, rows, truth, purpose="improve"):
    return [verdict_on(season, n, "owl", "yes" if truth[n] else "no", None, purpose) for n in rows]


def rows_of(hits):
    return [row for row, *_ in hits]


@pytest.mark.parametrize("kind", KINDS)
def test_a_short_shortlist_finds_the_exact_best(kind, monkeypatch):
    monkeypatch.setattr(order, "SHORTLIST", 128)
    season, _ = planted(kind)
    space, asked = Space(season), []
    points = space.points(np.arange(2500))
    if kind != "unscaled":
        monkeypatch.setattr(season.embeddings, "runs", None)  # Sketches must be enough.
    for weights in points[:5]:
        exact = points @ weights

        def scored(rows, exact=exact):
            asked.extend(rows)
            return exact[rows]

        asked.clear()
        ranked = order.Order(season, space.estimates(weights), scored)
        assert rows_of(islice(ranked, 4)) == list(np.argsort(-exact)[:4])
        assert len(asked) == 128
        assert sorted(rows_of(ranked)) == list(range(2500))


@pytest.mark.parametrize("kind", KINDS)
def test_an_example_finds_its_kind(kind):
    season, calls = planted(kind)
    hits = most_alike(season, season.embeddings.take([50]), 40)
    assert hits[0][:2] == (50, pytest.approx(1))
    assert calls[rows_of(hits)].mean() > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_verdicts_teach_it_to_pass_over_false_alarms(kind):
    season, calls = planted(kind)
    ranking = Ranking(season, " OWL")
    assert average_precision_score(calls, ranking.scores_in(season)) < 0.65
    verdicts = answers(season, rows_of(ranking.best([], 20)), calls)
    ranking.refit(verdicts)
    exact = ranking.scores_in(season)
    assert average_precision_score(calls, exact) > 0.95
    rows, scores = map(list, zip(*ranking.best(verdicts, 20), strict=True))
    assert calls[rows].all()
    np.testing.assert_allclose(scores, exact[rows], atol=1e-4)
    assert scores == sorted(scores, reverse=True)


def test_only_this_labels_verdicts_to_improve_train():
    season, calls = planted("unscaled")
    ranking, rows = Ranking(season, "owl"), [0, 12, 25, 37]
    others = answers(season, [50, 62, 1], ~calls, "measure")
    others.append(verdict_on(season, 75, "wren", "no", None, "improve"))
    ranking.refit(answers(season, rows, calls))
    expected = ranking.scores_in(season)
    ranking.refit(answers(season, rows, calls) + others)
    np.testing.assert_array_equal(ranking.scores_in(season), expected)
    ranking.refit(others)
    np.testing.assert_array_equal(ranking.scores_in(season), season.scores.between(0, 2500)[:, 0])


def test_the_head_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    points, votes = np.float32(rng.normal(size=(60, 5))), rng.normal(size=60)
    ours = head.learned(points, np.zeros(60, np.float32), votes)
    peer = LogisticRegression(C=1 / head.PENALTY, fit_intercept=False, tol=1e-8)
    peer.fit(np.column_stack([points, np.ones(60)]), votes > 0, np.abs(votes))
    np.testing.assert_allclose([*ours.weights, ours.bias], peer.coef_[0], atol=2e-3)


def test_a_misleading_score_loses_its_weight():
    odds = np.float32(np.random.default_rng(0).normal(0, 4, 200))
    assert head.learned(np.zeros((200, 3), np.float32), odds, -np.sign(odds) * 1.0).trust < 0


def test_counted_bits_stand_in_for_the_weighted_sum():
    rng = np.random.default_rng(0)
    values, weights = (
        np.float32(rng.normal(size=(1500, 200))),
        np.float32(rng.normal(size=(3, 200))),
    )
    values[7] = np.nan
    scaled = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    bits = np.stack([scaled > level for level in (-0.8, 0, 0.8)], axis=1)
    np.testing.assert_array_equal(unpacked(sketch(values), 200), bits)
    np.testing.assert_array_equal(sketch(values[5:6]), sketch(values)[5:6])
    sums = weigher(weights)(sketch(values))
    assert list(np.flatnonzero(np.isnan(sums))) == [7]
    assert np.corrcoef(sums[8:], np.tensordot(bits[8:], weights))[0, 1] > 0.95


@pytest.mark.parametrize("kind", ["signed", "unscaled"])
def test_silence_is_neither_offered_nor_learned_from(kind):
    rng = np.random.default_rng(0)
    scores, values = rng.random(9000), rng.normal(size=(9000, KINDS[kind][0]))
    silent = np.arange(9000) % 1000 > 0
    scores[silent] = values[silent] = np.nan
    season = embedded_season(scores, values, 2)
    ranking, sounding = Ranking(season, "owl"), list(range(0, 9000, 1000))
    assert sorted(rows_of(ranking.best([], 50))) == sounding
    ranking.refit(answers(season, [0, 500], ~silent))
    assert sorted(rows_of(ranking.best([], 50))) == sounding
    assert sorted(rows_of(most_alike(season, np.float32(values[:1]), 50))) == sounding


def test_a_season_of_silence_is_named():
    season = embedded_season(np.full(5, np.nan), np.full((5, 3), np.nan), 1)
    assert Ranking(season, "owl").best([], 5) == []
    with pytest.raises(BarkwaveError, match="spring holds no sound"):
        most_alike(season, np.ones((1, 3), np.float32), 5)


def test_no_call_is_offered_twice():
    season = scored_season([np.linspace(0.9, 0.1, 12)])
    ranking = Ranking(season, "owl")
    assert rows_of(ranking.best([], 20)) == [0, 2, 4, 6, 8, 10]
    by_path = verdict_on(season, 4, "Owl", "unsure")._replace(recording="")
    verdicts = [verdict_on(season, 0, "owl", "no"), by_path, verdict_on(season, 2, "wren", "yes")]
    assert rows_of(ranking.best(verdicts, 20, skip=[8])) == [2, 6, 10]
    assert rows_of(ranking.best([], 1)) == [0]


def test_one_bout_does_not_take_all_the_verdicts():
    season = scored_season([np.linspace(0.99, 0.9, 200), *np.linspace(0.8, 0.5, 30)[:, None]])
    ranking, verdicts, rows = Ranking(season, "owl"), [], []
    for _ in range(20):
        rows += rows_of(ranking.best(verdicts, 1))
        verdicts.append(verdict_on(season, rows[-1], "owl", "yes"))
    assert rows[:3] == [0, 2, 4]
    for offered in (rows, rows_of(ranking.best([], 20))):
        others = [row for row in offered if row >= 200]
        assert len(others) >= 12
        assert all(a + 1 == b for a, b in pairwise([199, *others]))


def test_only_recordings_that_can_be_heard_are_offered():
    season = scored_season(np.full((4, 1, 2), 0.5), slow=[3])
    Path("0.wav").unlink()
    Path("1.wav").write_bytes(b"another file")
    assert sorted(rows_of(Ranking(season, "owl").best([], 9))) == [2, 3]
    assert rows_of(Ranking(season, "wren").best([], 9)) == [2]
    with pytest.raises(BarkwaveError, match=r"does not know 'newt'.*--like"):
        Ranking(season, "newt")
