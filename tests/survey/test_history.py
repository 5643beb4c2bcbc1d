import csv
import io
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from references.cards import RATE, pcm, quiet_marker, wav
from references.deployed import record
from references.scored import header_of, history_of, season_with

from barkwave.audio.read import open_audio
from barkwave.survey.summary.best import KEPT

HEADER = header_of({"owl": 600, "wren": 3000})
OWL, WREN, ALL = 0, 1, slice(None)


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hiss(path, seconds=36, rate=1000, channels=1):
    samples = np.random.default_rng(list(path.encode())).normal(0, 0.1, (seconds * rate, channels))
    return str(record(Path(path), samples, rate))


def table(scores, header=HEADER, labels=("owl",)):
    text = "".join(history_of(season_with(header, scores)).csv(labels))
    head, *rows = csv.reader(io.StringIO(text))
    assert head == ["site", "date", "label", "detections", "hours_scanned"]
    return [",".join(row) for row in rows]


def test_a_day_without_audio_and_a_species_out_of_reach_are_never_zero():
    scores = {
        hiss("bog/20240501_050000.wav", rate=8000): [((3, 0, OWL), 0.9)],
        hiss("bog/20240503_050000.wav", rate=8000): [((3, 0, WREN), 0.9)],
        hiss("bog/20240503_060000.wav", rate=2000): [((3, 0, WREN), 0.9)],
        hiss("bog/20240504_050000.wav", rate=2000): [],
    }
    assert table(scores, labels=["owl", "wren"]) == [
        *("bog,2024-05-01,owl,1,0.0100", "bog,2024-05-01,wren,0,0.0100"),
        *("bog,2024-05-02,owl,,0", "bog,2024-05-02,wren,,0"),
        *("bog,2024-05-03,owl,0,0.0200", "bog,2024-05-03,wren,1,0.0100"),
        *("bog,2024-05-04,owl,0,0.0100", "bog,2024-05-04,wren,,0"),
    ]


def test_a_clock_that_was_reset_or_is_unknown_adds_one_row():
    names = "19700101_000000", "20000101_000000", "20240501_050000", "tape"
    dates = [row.split(",")[1] for row in table({hiss(f"bog/{n}.wav"): [] for n in names})]
    assert dates == ["1970-01-01", "2000-01-01", "2024-05-01", "unknown"]


def test_digital_silence_is_no_effort():
    scores = {
        hiss("bog/20240501_235924.wav", 108, 2000): [(slice(36, 72), np.nan)],
        hiss("bog/20240503_050000.wav", 36, 2000): [(ALL, np.nan)],
        hiss("bog/20240504_050000.wav", 36, 2000, 2): [((ALL, 1), np.nan)],
    }
    assert [row.split(",", 3)[3] for row in table(scores)] == [
        *("0,0.0100", "0,0.0100", ",0", "0,0.0100")
    ]


def test_a_triggered_recorder_listens_while_it_keeps_nothing():
    sound = pcm(np.random.default_rng(0).normal(0, 0.1, RATE * 4))
    Path("bog").mkdir()
    path = Path("bog/20240501_050000T.WAV")
    path.write_bytes(wav(sound[: 512 * 63 - 44] + quiet_marker(1000) + sound[: 512 * 62]))
    assert table({str(path): [(slice(2, 34), np.nan)]}) == ["bog,2024-05-01,owl,0,0.0100"]


def test_damage_is_no_effort():
    path = Path(hiss("bog/20240501_050000.flac", 36, 8000))
    data = bytearray(path.read_bytes())
    data[len(data) // 4 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 4)
    path.write_bytes(data)
    silenced = np.mean(np.hstack(list(open_audio(path).blocks())) == 0)
    hours = history_of(season_with(HEADER, {str(path): []})).sites["bog"].hours("owl")
    assert silenced > 0.2 and hours == pytest.approx(0.01 * (1 - silenced), rel=0.1)


def test_a_detection_is_never_on_a_day_without_effort():
    path = hiss("bog/20240501_235959.99.wav", rate=2000)
    assert table({path: [((0, 0, OWL), 0.9)]})[0] == "bog,2024-05-01,owl,1,0.0001"


def test_two_channels_count_once_and_two_recorders_add_up():
    calls = [((slice(3, 9), 0, OWL), 0.9), ((4, 1, OWL), 0.9), ((7, 1, OWL), 0.9)]
    calls.append(((20, 1, OWL), 0.9))
    stereo = hiss("bog/20240501_050000.wav", 36, 2000, 2)
    scores = {stereo: calls}
    scores |= {hiss(f"fen/{n}_20240501_050000.wav", 36, 2000): calls[:1] for n in "ab"}
    assert table(scores) == ["bog,2024-05-01,owl,2,0.0100", "fen,2024-05-01,owl,2,0.0200"]
    assert history_of(season_with(HEADER, scores)).overlapping() == ["fen"]


def test_names_stay_text():
    header = header_of({'=A1,"x"': 100})
    rows = table({hiss("@bog/20240501_050000.wav"): []}, header, header.labels)
    assert rows == ["'@bog,2024-05-01,'=A1,\"x\",0,0.0100"]


def test_hours_and_days_equal_a_count_second_by_second():
    rng, scores, effort, calls, peaks = np.random.default_rng(0), {}, Counter(), Counter(), []
    for number in range(20):
        start = datetime(2024, 5, 1, 22) + timedelta(hours=number % 4, seconds=-3 * number)
        path = hiss(f"bog/{start:%Y%m%d_%H%M%S}.wav", 60, 2000)
        values = rng.choice([np.nan, 0, 0.5], 60) * rng.uniform(1, 2, 60).astype(np.float32)
        scores[path] = [((ALL, 0, OWL), values)]
        peaks.append((np.nanmax(values), path, np.nanargmax(values)))
        for second, value in enumerate(values):
            now = start + timedelta(seconds=second)
            for key in (now.hour, now.toordinal()):
                effort[key] += not np.isnan(value)
                calls[key] += value >= 0.5 and not (second and values[second - 1] >= 0.5)
    history = history_of(season_with(HEADER, scores))
    tallies = dict(enumerate(history.times_of_day)) | history.site_days["bog"]
    for key in tallies.keys() | effort.keys():
        assert tallies[key].hours("owl") * 3600 == pytest.approx(effort[key])
        assert tallies[key].detections["owl"] == calls[key]
    best = [hit.window for hit in history.best["scores"].hits["owl"]]
    expected = [each[1:] for each in sorted(peaks, reverse=True)[:KEPT]]
    assert [(each.recording.entry.path, each.start_s) for each in best] == expected
