import numpy as np
import pytest
from references.listening import listen, scored_season

from barkwave.survey.precision import measure
from barkwave.survey.sample import row_of


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_every_window_is_drawn_once():
    scores = np.random.default_rng(0).random(60)
    season = scored_season([scores[:25], scores[25:]])
    verdicts = listen(season, scores > 0.3, 100)
    assert sorted(row_of(season, each) for each in verdicts) == list(range(60))
    assert measure(season, verdicts, 0.9)["owl"].state == "found"
