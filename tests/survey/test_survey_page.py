import base64
import html
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from references.deployed import PITCHES, record, soundscape
from references.listening import listen
from references.scored import header_of, history_of, season_with

from barkwave.corpus.recording import Skipped
from barkwave.study.places import STORE, files_in
from barkwave.survey.measuring.precision import measure
from barkwave.survey.summary import showcase
from barkwave.survey.summary.examples import Examples
from barkwave.survey.summary.page import page

HEADER = header_of({"owl": 650, "wren": 1000, "bat": 3900, "crow": 800})
OWL, WREN = 0, 1


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def card(path, calls=(), seconds=36):
    audio = soundscape(seconds, calls, 4000, seed=list(path.encode()))
    return str(record(Path(path), audio, 4000))


@pytest.fixture
def season():
    scores = {
        card("bog/20240501_050000.wav", [(9, 10, "owl")]): [
            ((9, 0, OWL), 0.9),
            ((20, 0, OWL), 0.8),
        ],
        card("bog/20240504_050000.wav"): [((3, 0, OWL), 0.6)],
        card("bog/20240504_220000.wav", seconds=9): [((3, 0, OWL), 0.7)],
        card("fen/20240502_120000.wav", [(5, 6, "wren")]): [((5, 0, WREN), 0.75)],
    }
    return season_with(HEADER, scores)


def built(season, threshold=0.5, **given):
    thresholds = dict.fromkeys(season.header.labels, threshold)
    given = {"measured": {}, "notes": [], "skipped": [], "example": Examples()} | given
    return page(season, history_of(season, threshold), thresholds=thresholds, **given).decode()


def part(markup, name):
    return re.search(rf'(?s)<(\w+)[^>]* id="{name}"[^>]*>(.*?)</\1>', markup)[2]


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", markup.replace("<td", " <td"))).split())


def sounds(markup):
    found = re.findall('"data:audio/mpeg;base64,([^"]+)"', markup)
    return [soundfile.read(io.BytesIO(base64.b64decode(each))) for each in found]


def test_it_says_what_was_heard_where_and_when(season):
    markup = built(season)
    answer = text_of(part(markup, "answer"))
    assert answer.startswith(
        "2 of 4 species were detected, 5 times in all. owl (4 times, at 1 site)"
    )
    assert "unchecked" in answer and "barkwave review spring" in answer
    assert "bog fen owl 4 4 0 wren 1 0 1" in text_of(part(markup, "by-site").replace("<th", " <th"))
    assert text_of(part(markup, "absent")).endswith("crow.")
    assert text_of(part(markup, "unheard")).endswith("bat.")
    assert "2 May to 3 May" in text_of(part(markup, "sites"))
    # At 5, three calls in 72 s are 150 an hour. At 22, one in 9 s is 400.
    by_hour, by_date = re.findall(r'<path d="([^"]*)"', part(markup, "activity"))[:2]
    assert (by_hour, by_date) == ("M5 0v-8M22 0v-20", "M0 0v-20M3 0v-16")


def test_examples_hold_the_call_and_come_from_different_recordings(season):
    markup = built(season)
    assert re.findall(r"scores ([\d.]+)", markup) == ["0.90", "0.70", "0.60", "0.75"]
    for (samples, rate), label in zip(sounds(markup)[::3], ["owl", "wren"], strict=True):
        peak_hz = np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)
        assert peak_hz == pytest.approx(PITCHES[label], abs=40)


def test_a_new_threshold_decodes_nothing_and_archived_recordings_keep_their_examples(season):
    assert len(sounds(built(season, 0.85, example=(first := Examples())))) == 1
    stored = {name for name in files_in(STORE) if name.startswith("examples/")}
    lower = built(season, example=(second := Examples()))
    assert first.cut and not second.cut and first.used == second.used == stored
    shutil.rmtree("bog")
    assert built(season) == lower


def test_damaged_examples_are_cut_again_or_left_out(season):
    whole = built(season, example=(examples := Examples()))
    for archived in (False, True):
        for name in examples.used:
            (STORE / name).write_text("{")
        if archived:
            shutil.rmtree("bog")
        assert len(sounds(built(season))) == 1 if archived else built(season) == whole


def test_each_species_gets_one_example_before_any_gets_two(season, monkeypatch):
    sizes = [len(each) for each in re.findall(r'base64,([^"]+)"', built(season))]
    monkeypatch.setattr(showcase, "MOST_BYTES", sum(sizes[:2] + sizes[-2:]))
    assert re.findall(r"scores ([\d.]+)", built(season)) == ["0.90", "0.75"]


def test_a_measured_species_has_its_precision_and_curve():
    scores = np.random.default_rng(0).random(60)
    given = {card("bog/20240501_050000.wav", seconds=60): [((slice(None), 0, OWL), scores)]}
    season = season_with(HEADER, given)
    measured = measure(season, listen(season, scores > 0.6, 60), 0.9)
    markup, point = built(season, measured=measured), measured["owl"].at(0.5)
    expected = f"{point.precision:.0%} ({point.low:.0%} to {point.high:.0%})"
    owl, *others = map(text_of, part(markup, "precision").split("<tr>")[2:])
    assert expected in owl and all("unchecked" in each for each in others)
    assert markup.count("<polyline") == 1
    assert (f"about {point.precision:.0%} are right" in markup) == (
        measured["owl"].state != "too few"
    )
    line = re.search('<polyline points="([^"]*)"', markup)[1]
    across, down = np.array([each.split(",") for each in line.split()], float).T
    assert 1 - np.interp(50, across, down) / 100 == pytest.approx(point.precision, abs=0.04)


def test_names_stay_text_and_the_project_is_not_named():
    path = card("<i>bog/<i>.wav")
    season = season_with(header_of({"<i>owl": 650}), {path: [((1, 0, 0), 0.9)]})
    skipped = [Skipped(str(Path("<i>bad.wav").absolute()), "<i>empty")]
    markup = built(season, notes=["<i>note"], skipped=skipped)
    assert "<i>" not in markup and str(Path.cwd()) not in markup
    assert "<i>bad.wav <i>empty" in text_of(markup) and "“unknown”" in markup
    assert not re.search(r'(src|href)="(?!#|data:)', markup)


@pytest.mark.parametrize(("score", "said"), [(0, "Nothing was detected"), (np.nan, "no sound")])
def test_no_detections_is_told_apart_from_no_sound(score, said):
    season = season_with(HEADER, {card("bog/20240501_050000.wav"): [(slice(None), score)]})
    assert said in part(built(season), "answer")
