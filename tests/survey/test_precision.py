from pathlib import Path

import numpy as np
import pytest
from references.listening import listen, scored_season, true_precision, verdict_on, world
from scipy.special import expit
from scipy.stats import binomtest

from barkwave.deploy.events import events_from
from barkwave.survey.measuring.precision import measure
from barkwave.survey.measuring.sample import row_of
from barkwave.survey.measuring.smoothing import plausible_curves


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measured(season, verdicts):
    return measure(season, verdicts, 0.9)["owl"]


def census(season, answers):
    """Verdicts that all weigh 1."""
    return [
        verdict_on(season, row, "owl", answer, 1 / (row + 1)) for row, answer in enumerate(answers)
    ]


def spaced(scores):
    """No two of these lie in one detection."""
    return np.column_stack([scores, np.zeros((len(scores), 2))]).ravel()


def test_only_measuring_verdicts_count_and_without_them_no_score_is_read():
    season = scored_season([np.ones(9)])
    verdicts = [
        verdict_on(season, 0, "owl", "yes", purpose="improve"),
        verdict_on(season, 0, "toad", "yes", 0.1),
    ]
    for file in Path().rglob("*.bin"):
        file.unlink()
    assert measure(season, verdicts, 0.9) == {}


@pytest.mark.parametrize("channels", [1, 2])
def test_a_census_counts_the_detections_that_a_scan_gives(channels):
    rng = np.random.default_rng(0)
    scores = rng.random(240) ** 2
    scores[rng.random(240) < 0.05] = np.nan
    season = scored_season(np.split(scores, [2, 120]), channels=channels)
    found = measured(season, census(season, ["yes"] * 240))
    assert len(found.curve) > 50
    for point in found.curve[::6]:
        threshold = np.array([point.threshold])
        events = [events_from(e.scores(), threshold, e.sliding) for e in season.recordings]
        count = sum(map(len, events))
        assert point.detections == pytest.approx(count)
        assert point.low == pytest.approx(binomtest(count, count).proportion_ci().low)


def test_a_long_bout_counts_no_more_than_a_stray_window():
    scores = np.r_[np.full(30, 0.8), 0, 0, spaced([0.8] * 3)]
    season = scored_season([scores])
    found = measured(season, census(season, ["yes"] * 30 + ["no"] * 11))
    assert found.at(0.5)[1:5] == pytest.approx((0.25, *binomtest(1, 4).proportion_ci(), 4))
    assert found.at(0.9) is None


def test_intervals_and_thresholds_hold_in_simulated_seasons():
    covered, reals = {"first": [], "second": []}, []
    for seed in range(16):
        truth, first, second = world(("Long bouts", "Short calls")[seed % 2], seed, 15_000)
        verdicts = listen(old := scored_season([first]), truth, 100)
        for name, season, scores in (
            ("first", old, first),
            ("second", scored_season([second]), second),
        ):
            found = measured(season, verdicts)
            for point in found.curve[::8]:
                real = true_precision(scores, truth, point.threshold)
                covered[name].append((point.low <= real <= point.high, point.precision - real))
            if found.chosen:
                reals.append(true_precision(scores, truth, found.threshold))
                low, high = found.threshold_interval
                assert low < found.threshold <= high
    for within, errors in (np.transpose(each) for each in covered.values()):
        assert within.mean() > 0.93
        assert abs(errors.mean()) < 0.04
    assert len(reals) >= 16
    assert np.mean(reals) > 0.9


def test_thresholds_for_rare_species_hold_beyond_the_detections_that_set_them():
    """Some 15 detections are right, and a score is the chance of it, so precision is their mean."""
    rng, kept = np.random.default_rng(0), []
    for _ in range(30):
        scores, others = expit(rng.normal(-3, 4, (2, 60)))
        answers = np.where(spaced(rng.random(60) < scores), "yes", "no")
        season = scored_season([spaced(scores)])
        if threshold := measured(season, census(season, answers)).threshold:
            kept.append(others[others >= threshold])
    assert len(kept) >= 20
    assert 0.9 < np.concatenate(kept).mean() < 0.98


def test_mistakes_just_under_a_run_of_right_answers_raise_the_threshold():
    scores = spaced(np.r_[np.linspace(0.99, 0.5, 12), np.linspace(0.49, 0.4, 48)])
    season = scored_season([scores])
    found = measured(season, census(season, np.where(scores >= 0.5, "yes", "no")))
    assert found.at(0.5).precision == 1
    assert found.threshold > 0.6


def test_the_curves_find_a_known_one():
    rng = np.random.default_rng(0)
    odds = rng.uniform(-5, 6, 1000)
    chances = 0.85 * expit(1.5 * (odds - 1))
    curves = plausible_curves(expit(odds), rng.random(1000) < chances, np.ones(1000))
    assert curves.mean(axis=0) == pytest.approx(chances, abs=0.07)


def test_a_new_models_unsampled_mistakes_widen_the_interval_until_they_are_judged():
    truth, first, second = world("Long bouts", 0, 40_000)
    second[np.flatnonzero(first < 0.01)[::150]] = 0.97
    verdicts = listen(scored_season([first]), truth, 150)
    new, real = scored_season([second]), true_precision(second, truth, 0.9)
    before = measured(new, verdicts)
    assert before.at(0.9).precision > 0.8
    assert before.at(0.9).low < real < 0.55
    assert before.threshold is None or before.threshold > 0.97
    after = measured(new, listen(new, truth, 200, verdicts)).at(0.9)
    assert after.low < real < after.high < 0.8


def test_the_states_are_told_apart():
    scores = spaced(np.linspace(0.01, 0.98, 600))
    season = scored_season([scores])
    good = listen(season, scores > 0.5, 100)
    found = measured(season, good)
    assert (found.state, found.yes + found.no, found.unsure) == ("found", 100, 0)
    # No curve is as steep as this step, so it takes more verdicts to come down to it.
    assert 0.44 < measured(season, listen(season, scores > 0.5, 200, good)).threshold < 0.52
    assert 0.5 < found.threshold < 0.7
    assert found.sentence.startswith(f"From a score of {found.threshold:g}, ")
    assert measured(season, good[:79]).state == "too few"
    poor = listen(season, np.arange(len(scores)) % 9 == 0, 150)
    assert measured(season, poor[:8]).state == "too few"
    found = measured(season, poor)
    assert (found.state, found.threshold, found.threshold_interval) == ("out of reach", None, None)
    assert "no threshold gives owl a precision of 0.9" in found.sentence


def test_a_rare_species_that_is_always_right_is_not_given_up():
    scores = spaced(np.r_[np.full(300, 0.05), 0.8, 0.85, 0.9])
    season = scored_season([scores])
    assert measured(season, listen(season, scores > 0.5, 60)).state == "too few"


def test_unsure_windows_are_like_the_rest_of_their_band():
    scores = spaced([0.9] * 10 + [0.3] * 10)
    answers = ["no"] * 60
    answers[:30:3], answers[36::3] = ["yes"] * 10, ["unsure"] * 8
    found = measured(season := scored_season([scores]), census(season, answers))
    assert (found.at(0.2).precision, found.unsure) == (pytest.approx(0.5), 8)


@pytest.mark.parametrize(
    "change", [{"chance": None}, {"chance": -1.0}, {"recording": "f" * 64}, {"verdict": "unsure"}]
)
def test_verdicts_that_cannot_be_weighed_set_no_threshold(change):
    season = scored_season([spaced([0.9] * 30)])
    found = measured(season, [each._replace(**change) for each in census(season, ["yes"] * 90)])
    assert (found.state, found.curve, found.at(0.5)) == ("too few", [], None)
    assert found.sentence.startswith("90 verdicts on owl cannot yet tell")


def test_recordings_too_slow_for_the_label_are_left_out():
    scores = np.column_stack([spaced([0.9] * 10)] * 2)
    season = scored_season([scores, scores], slow=[1])
    verdicts = [each._replace(label="Wren") for each in census(season, ["yes"] * 30 + ["no"] * 30)]
    point = measure(season, verdicts, 0.9)["wren"].at(0.5)
    assert (point.precision, point.detections) == pytest.approx((1, 10))


def test_a_threshold_outlives_archiving_and_says_when_the_season_has_outgrown_it():
    truth, scores, _ = world("Long bouts", 0, 60_000)
    cards = np.split(scores, 3)
    before = measured(small := scored_season(cards[:1]), verdicts := listen(small, truth, 100))
    grown = scored_season(cards)
    Path("0.wav").unlink()
    after = measured(grown, [each._replace(model=grown.model_id) for each in verdicts])
    assert after.threshold == pytest.approx(before.threshold, abs=0.05)
    assert "drawn from only" in after.sentence
    assert "drawn from only" not in before.sentence
    assert all(row_of(grown, each) >= 20_000 for each in listen(grown, truth, 9, verdicts)[100:])
