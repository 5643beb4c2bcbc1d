import csv

import numpy as np
import pytest

from barkwave.audio.read import open_audio, read
from barkwave.corpus.demo import season
from barkwave.corpus.demo.corpora import demo_corpus
from barkwave.errors import BarkwaveError
from barkwave.study.places import files_in

STUDY = {"kind": "animals", "classes": 6, "seed": 0, "sample_rate": 8000}


@pytest.fixture(autouse=True)
def _one_day(monkeypatch):
    monkeypatch.setattr(season, "DAYS", 1)


def test_the_table_tells_where_the_calls_are(tmp_path, monkeypatch):
    monkeypatch.setattr(season.Scene, "score", lambda _: ([], []))
    recordings = season.write_season(tmp_path / "a", **STUDY)
    with (tmp_path / "a" / season.CALLS).open() as file:
        rows = list(csv.DictReader(file))
    assert {row["path"] for row in rows} == {f"recordings/{each}" for each in files_in(recordings)}
    for path in {row["path"] for row in rows}:
        assert open_audio(tmp_path / "a" / path).start.month == 5
        calls, listed = read(tmp_path / "a" / path), np.zeros(80_000, bool)
        for row in (row for row in rows if row["path"] == path and row["start_s"]):
            span = slice(*(round(8000 * float(row[key])) for key in ("start_s", "end_s")))
            listed[span] = True
            assert np.abs(calls[span]).max() > 0.005
        assert np.abs(calls[~listed]).max() < 0.001


def test_it_holds_the_corpus_species_and_one_more(monkeypatch):
    monkeypatch.setattr(season, "DAYS", 3)
    wildlife = season.Wildlife("animals", 2, 0)
    known = {
        each.label
        for each in demo_corpus(
            kind="animals", classes=2, recordings=1, seconds=1, seed=0
        ).recordings
    }
    heard = {call.label for _, take in wildlife.takes() for call in take.calls}
    assert known < heard and heard - known == {call.label for call in wildlife.stranger().calls}


def test_it_is_the_same_each_time_and_whole_or_absent(tmp_path, monkeypatch):
    def written(name):
        season.write_season(tmp_path / name, **STUDY)
        return {each: (tmp_path / name / each).read_bytes() for each in files_in(tmp_path / name)}

    assert written("a") == written("b")
    monkeypatch.setattr(season.Wildlife, "stranger", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        written("c")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a", "b"]
    with pytest.raises(BarkwaveError, match="no season"):
        season.write_season(tmp_path / "d", **STUDY | {"kind": "underwater"})
