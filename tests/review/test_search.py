import contextlib
import csv
import io
from pathlib import Path

import numpy as np
import pytest
from projects import write_call, write_corpus, write_noise
from references.deployed import fold_model, graph_of, record, soundscape
from references.listening import verdict_on
from references.seasons import season_of
from typer.testing import CliRunner

from barkwave.audio.read import read
from barkwave.cli import app
from barkwave.corpus.windows import Framing
from barkwave.errors import BarkwaveError
from barkwave.review.likeness.example import example_clips
from barkwave.review.likeness.ranking import Ranking
from barkwave.survey.store.roll import Roll

FRAMING = Framing(8000, 8000, 8000, None, 100, False)
WRENS = {"=marsh/20240501_060000.wav": 4, "=marsh/archived.wav": 10}


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    with contextlib.chdir(tmp_path_factory.mktemp("search")):
        write_corpus(Path("data/calls"))
        write_noise(Path("data/noise"))
        write_noise(Path("data/training"), seed=1)
        recipe = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 5}}
        model = fold_model(graph_of({"small": recipe}), "small", Path("small.barkwave").resolve())
        for name, at in WRENS.items():
            calls = [(at, at + 3, "wren"), (16, 19, "owl")]
            record(Path(name), soundscape(20, calls, seed=at))
        season = season_of(model, "=marsh")
        entries = [each.entry for each in season.recordings]
        Roll(entries, {entries[0].scan: season.scan}, ["its parts"]).save("spring")
        Path("=marsh/archived.wav").unlink()
        record(Path("my call.flac"), soundscape(9, [(5, 8, "wren")], 22050), 22050)
        yield season


def test_the_command_lists_the_calls_even_in_archived_recordings(season):
    given = ["search", "spring", "my call.flac", "--top", "2", "--label", "a newt", "--start", "1"]
    result = CliRunner().invoke(app, given, catch_exceptions=False)
    rows = list(csv.DictReader(io.StringIO(result.stdout)))
    assert [row["rank"] for row in rows] == ["1", "2"]
    for row in rows:
        middle = float(row["offset_s"]) + float(row["duration_s"]) / 2
        assert 0 <= middle - WRENS[row["file"].removeprefix("'")] <= 3
        assert (row["site"], row["channel"]) == ("'=marsh", "1")
    assert "--like 'my call.flac' --label 'a newt' --start 1.0" in result.stderr


def test_a_species_that_the_model_does_not_know_can_be_reviewed(season):
    ranking = Ranking(season, "newt", Path("my call.flac"))
    for _ in range(2):
        [(row, _)] = ranking.best([], 1)
        recording, _, start_s, end_s = season.window(row)
        assert recording.entry.start.startswith("2024-05-01T06")
        assert 4 <= (start_s + end_s) / 2 <= 7
        ranking.refit([verdict_on(season, 0, "newt", "no", None, "improve")])


def test_the_loudest_call_is_centred_unless_times_choose_another(tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.001, 80_000)
    for at, level in ((20_000, 0.2), (60_000, 0.8)):
        sound[at - 400 : at + 400] += level * np.hanning(800) * np.sin(np.arange(800))
    path = record(tmp_path / "long.wav", sound)
    for times, level in (((), 0.8), ((1, 5), 0.2), ((None, 5), 0.2), ((6, 99), 0.8)):
        clips = example_clips(path, FRAMING, *times)
        np.testing.assert_allclose(clips.max(axis=1), [level] * 3, atol=0.01)
        np.testing.assert_allclose(clips.argmax(axis=1), [4000, 6667, 1333], atol=250)


@pytest.mark.parametrize("loop", [False, True])
def test_a_short_example_is_filled_out_as_in_a_scan(tmp_path, loop):
    write_call(path := tmp_path / "short.wav", 1000, seed=0, seconds=0.4)
    sound = read(path)
    expected = np.resize(sound, 8000) if loop else np.pad(sound, (0, 4800))
    np.testing.assert_array_equal(example_clips(path, FRAMING._replace(loop=loop)), [expected])


@pytest.mark.parametrize(
    ("name", "times", "said"),
    [
        ("absent.wav", (), "cannot be read"),
        ("notes.wav", (), "notes.wav"),
        ("quiet.wav", (), "is silent from 0 to 3.00 s"),
        *(("quiet.wav", each, "lasts 3.00 s") for each in [(3,), (-1,), (2, 1), (np.nan,)]),
        ("quiet.wav", (0, np.nan), "lasts 3.00 s"),
    ],
)
def test_a_useless_example_is_named(tmp_path, name, times, said):
    record(tmp_path / "quiet.wav", np.full(24_000, 0.1))
    (tmp_path / "notes.wav").write_text("not a sound")
    with pytest.raises(BarkwaveError, match=said):
        example_clips(tmp_path / name, FRAMING, *times)
