from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from references.listening import listen, scored_season, verdict_on, world

from barkwave.errors import BarkwaveError
from barkwave.survey.measuring.sample import Sampler, row_of
from barkwave.survey.measuring.strata import EDGES, tally_of


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scores_of(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


def drawn_rows(season, label="owl"):
    verdicts = listen(season, np.ones(len(season.scores)), 1000, label=label)
    return sorted(row_of(season, each) for each in verdicts)


def test_every_window_that_can_be_heard_is_drawn_once():
    scores = scores_of(60, 2)
    scores[5:8] = np.nan
    season = scored_season(np.split(scores, 3), slow=[1])
    Path("2.wav").unlink()
    assert drawn_rows(season, "owl") == [*range(5), *range(8, 40)]
    assert drawn_rows(season, "WREN") == [*range(5), *range(8, 20)]


def test_a_season_that_is_all_archived_offers_nothing():
    season = scored_season([scores_of(9)])
    Path("0.wav").unlink()
    assert Sampler(season, "owl").draw([]) is None


def test_strata_are_counted_as_by_a_loop(monkeypatch):
    monkeypatch.setattr("barkwave.survey.measuring.strata.LEAST_BLOCK_ROWS", 7)
    recordings = np.split(scores_of(120) ** 3, [2, 50])
    expected = Counter()
    for channel in (each[side::2] for each in recordings for side in (0, 1)):
        for number, score in enumerate(channel):
            band = sum(score >= EDGES)
            outdone = score < channel[max(0, number - 2) : number + 3].max()
            expected[2 * band + (band > 0 and outdone)] += 1
    season = scored_season(recordings, channels=2)
    counts = tally_of(season, False).counts.sum(axis=0)[0]
    assert Counter(dict(enumerate(counts))) == expected
    assert drawn_rows(season) == list(range(120))


def test_rows_are_drawn_as_often_as_their_chance_says(monkeypatch):
    season = scored_season([np.r_[0.9, 0.92, 0.91, 0, 0, 0.3, 0.6, 0.7, 0]])
    draws = Counter()
    for seed in np.random.default_rng(0).integers(2**32, size=1500):
        monkeypatch.setattr(
            "barkwave.survey.measuring.sample.crc32", lambda _, seed=seed: int(seed)
        )
        draws[Sampler(season, "owl").draw([], skip=[3])] += 1
    assert sorted(row for row, _ in draws) == [0, 1, 2, 4, 5, 6, 7, 8]
    assert sum(chance for _, chance in draws) == pytest.approx(1)
    for (_, chance), count in draws.items():
        assert abs(count - 1500 * chance) < 4 * (1500 * chance) ** 0.5


def test_a_short_sample_visits_the_bands_evenly():
    truth, scores, _ = world("Long bouts", 0, 20_000)
    season = scored_season([scores])
    rows = [row_of(season, each) for each in listen(season, truth, 33)]
    counts = np.bincount(EDGES.searchsorted(scores[rows]), minlength=11)
    assert set(counts) <= {2, 3, 4}


def test_the_next_row_follows_from_the_rows_that_are_taken():
    season = scored_season([scores_of(200, 2)])
    verdicts = listen(season, np.r_[np.ones(100), np.full(100, np.nan)], 10)
    sampler, last = Sampler(season, "owl"), verdicts[-1]
    assert {each.verdict for each in verdicts} == {"yes", "unsure"}
    following = sampler.draw(verdicts)
    assert following == sampler.draw(verdicts[:-1], skip=[row_of(season, last)])
    assert sampler.draw(verdicts[:-1]) == (row_of(season, last), last.chance)  # as after an undo
    others = [
        verdict_on(season, following[0], "owl", "yes", purpose="improve"),
        verdict_on(season, following[0], "wren", "yes", 0.1),
        last._replace(recording="f" * 64),
    ]
    assert sampler.draw(verdicts + others) == following


def test_a_label_that_the_model_lacks_is_named():
    with pytest.raises(BarkwaveError, match="does not score toad"):
        Sampler(scored_season([scores_of(9)]), "toad")
