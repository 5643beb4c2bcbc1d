import csv
import io
import os
import subprocess
import sys
import tracemalloc
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from references.deployed import record, soundscape
from typer.testing import CliRunner

from barkwave.audio.frame import cut
from barkwave.audio.read import open_audio, read
from barkwave.cli import app
from barkwave.corpus.open import open_corpus
from barkwave.corpus.windows import Framing
from barkwave.deploy import load_model, predict, scan
from barkwave.deploy.container import read_contents, to_bytes
from barkwave.deploy.events import events_from
from barkwave.deploy.ledger import open_ledger
from barkwave.deploy.model import Model
from barkwave.deploy.sliding import Sliding
from barkwave.errors import BarkwaveError

CALLS = [(3, 5, "owl"), (31, 33, "wren"), (68, 70, "owl")]  # across a batch's end, and to the end


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"))))


def assert_found(detections, calls):
    assert [each.label for each in detections] == [label for *_, label in calls]
    times = [(each.offset_s, each.offset_s + each.duration_s) for each in detections]
    np.testing.assert_allclose(times, [call[:2] for call in calls], atol=0.51)


@pytest.fixture
def card(tmp_path):
    record(tmp_path / "card" / "20210612_235940.WAV", soundscape(70, CALLS, 22050), 22050)
    return tmp_path / "card"


def test_calls_become_events_with_clock_times_facts_and_a_daily_summary(model, card, tmp_path):
    result = scan(model, card, tmp_path / "out", format="csv", cores=1)
    assert_found(list(result.detections()), CALLS)
    first, second, _ = rows(tmp_path / "out" / "detections.csv")
    assert first["file"] == str(card / "20210612_235940.WAV") and first["channel"] == "1"
    assert (first["Name"], first["Status"], second["Status"]) == ('Tawny; "brown"', "'=1+1", "-5")
    elapsed = datetime.fromisoformat(second["clock_time"]) - datetime(2021, 6, 12, 23, 59, 40)
    assert elapsed.total_seconds() == float(second["offset_s"])
    assert (tmp_path / "out" / "summary.csv").read_text().splitlines() == [
        "date,hours_scanned,detections,crow,owl,wren",
        f"2021-06-12,{20 / 3600:.4f},1,0,1,0",
        f"2021-06-13,{50 / 3600:.4f},2,0,1,1",
    ]


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_crowsetta_and_our_own_readers_read_the_tables_back(model, card, format):
    import crowsetta

    found = list(scan(model, card, card, format=format, cores=1).detections())
    times = [(each.offset_s, each.offset_s + each.duration_s) for each in found]
    (table,) = card.glob("*.txt")
    table.write_bytes(table.read_bytes().replace(b"wren", b"crow"))  # or it would be no corpus
    if format == "raven":
        boxes = crowsetta.formats.bbox.Raven.from_file(table).to_bbox()
        theirs = [(box.onset, box.offset, box.label) for box in boxes]
    else:
        track = crowsetta.formats.seq.AudSeq.from_file(table)
        theirs = list(zip(track.start_times, track.end_times, track.labels, strict=True))
    ours = open_corpus(card, label_column="Annotation").recordings[0].events
    for events in (theirs, ours):
        assert [event[2] for event in events] == ["owl", "crow", "owl"]
        np.testing.assert_allclose([event[:2] for event in events], times)


@pytest.mark.parametrize(("suffix", "rate"), [("wav", 44100), ("flac", 8000), ("mp3", 16000)])
def test_windows_read_from_the_middle_are_those_of_the_whole_file(tmp_path, suffix, rate):
    path = record(tmp_path / f"a.{suffix}", soundscape(20.3, [(0, 21, "owl")], rate), rate)
    sliding = Sliding(open_audio(path), Framing(8000, 800, 400, None, 300))
    (block,) = sliding.blocks(1000)
    batches = sliding.batches(block)
    assert len(batches) > 2
    whole = read(path, 8000)
    starts = np.append(np.arange(0, len(whole) - 800, 400), len(whole) - 800)
    clips = np.concatenate([sliding.clips(batch, 0) for batch in batches])
    np.testing.assert_allclose(clips, cut([whole], starts, 800), atol=1e-5)


def test_neither_block_size_nor_cores_change_the_result(model, card, tmp_path):
    options = [{"cores": 1, "block_seconds": 1000}, {"cores": 2, "block_seconds": 1}]
    results = [
        scan(model, card, tmp_path / str(number), threshold=0.02, **each).recordings[0].events
        for number, each in enumerate(options)
    ]
    assert len(results[0]) > 10
    np.testing.assert_array_equal(*results)


def test_memory_does_not_grow_with_the_recording(model, tmp_path):
    path = record(tmp_path / "long.wav", np.zeros(8000 * 1800, np.int16))  # 58 MB as floats
    load_model(model)
    tracemalloc.start()
    result = scan(model, path, tmp_path / "out", cores=1, block_seconds=10**6)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result.days[0].hours_scanned == 0.5
    assert peak < 20e6


def test_overlapping_labels_are_separate_events_and_gaps_divide_them(tmp_path):
    path = record(tmp_path / "a.wav", np.zeros(80_000))
    sliding = Sliding(open_audio(path), Framing(8000, 8000, 4000, None, 300))
    scores = np.zeros((19, 2, 2), np.float32)
    scores[[0, 2, 1, 5, 18], [0, 0, 0, 0, 1], [0, 0, 1, 0, 0]] = 0.5, 0.75, 0.5, 1, 0.25
    runs = [(run, scores[run]) for run in (range(2), range(2, 8), range(8, 9), range(9, 19))]
    assert events_from(runs, np.array([0.25, 0.5]), sliding).tolist() == [
        (0, 2, 0, 0, 0.75),
        (0.5, 1.5, 0, 1, 0.5),
        (2.5, 3.5, 0, 0, 1),
        (9, 10, 1, 0, 0.25),
    ]


def test_two_animals_in_one_window_are_both_named(model, tmp_path, monkeypatch):
    monkeypatch.setattr(Model, "presence", lambda _, x: np.tile([1.0, 0, 1, 0], (len(x), 1)))
    path = record(tmp_path / "a.wav", soundscape(0.5, []))
    found = scan(model, path, tmp_path / "out", cores=1).detections()
    assert [each.label for each in found] == ["crow", "wren"]


def test_digital_silence_detects_nothing(model, tmp_path):
    record(tmp_path / "in" / "zero.wav", np.zeros(44100), 44100)
    record(tmp_path / "in" / "offset.wav", np.full(44100, 0.25), 44100)
    record(tmp_path / "in" / "short.wav", np.full(1000, 0.25))
    call = np.pad(soundscape(1, [(0, 1, "owl")], 44100), 2 * 44100)
    record(tmp_path / "in" / "gated.wav", call, 44100)
    found = list(
        scan(model, tmp_path / "in", tmp_path / "out", threshold=1e-9, cores=1).detections()
    )
    assert {Path(each.file).name for each in found} == {"gated.wav"}
    assert all(each.offset_s > 1.5 and each.offset_s + each.duration_s < 3.5 for each in found)


def test_channels_are_scanned_apart_mixed_or_chosen(model, tmp_path):
    pair = [soundscape(6, [(1, 2, "owl")]), soundscape(6, [(4, 5, "wren")], seed=1)]
    path = record(tmp_path / "stereo.wav", np.transpose(pair))

    def heard(channel):
        result = scan(model, path, tmp_path / "out", channel=channel, cores=1)
        return [(each.channel, each.label) for each in result.detections()] or result.failed

    assert heard("each") == [(1, "owl"), (2, "wren")]
    assert heard("mix") == [("mix", "owl"), ("mix", "wren")]
    assert heard("2") == [(2, "wren")]
    assert "no channel 3" in heard(3)[0].reason
    assert list((tmp_path / "out").glob("*.txt"))  # a slip of the finger costs no table


def test_an_interrupted_scan_resumes_inside_a_recording(model, card, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    out, options = tmp_path / "out", {"cores": 1, "block_seconds": 1}
    with pytest.raises(KeyboardInterrupt):
        scan(model, card, out, progress=interrupt, **options)
    assert [path.name for path in out.iterdir()] == [".barkwave-scan.sqlite"]
    resumed = scan(model, card, out, **options)
    assert resumed.reused_seconds == pytest.approx(32, abs=0.5)
    assert_found(list(resumed.detections()), CALLS)

    (table,) = out.glob("*.txt")
    text = table.read_text(encoding="utf-8")
    table.unlink()
    assert scan(model, card, out, **options).reused_seconds == pytest.approx(70)
    assert table.read_text(encoding="utf-8") == text


def test_nothing_is_reused_for_another_model_setting_or_recording(model, tmp_path):
    path, out = record(tmp_path / "a.wav", soundscape(4, [(1, 2, "owl")])), tmp_path / "out"
    scan(model, path, out, cores=1)
    header, arrays, _ = read_contents(model)
    renamed = header.model_dump() | {"labels": ["crow", "hooter", "wren"]}
    (other := tmp_path / "other.barkwave").write_bytes(to_bytes(renamed, arrays))
    assert not scan(other, path, out, cores=1).reused_seconds
    assert not scan(model, path, out, overlap=0, cores=1).reused_seconds
    assert scan(model, path, out, format="audacity", cores=1).reused_seconds == 4

    before = path.stat()
    record(path, soundscape(4, [(2, 3, "wren")]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_found(list(scan(model, path, out, cores=1).detections()), [(2, 3, "wren")])


def test_recordings_of_one_name_keep_their_own_tables(model, tmp_path):
    for site, label in [("north", "owl"), ("south", "wren")]:
        record(tmp_path / site / "a.wav", soundscape(3, [(1, 2, label)]))
        scan(model, tmp_path / site, tmp_path / "apart", format="audacity", cores=1)
    sites = [tmp_path / "north", tmp_path / "south", tmp_path / "south" / "a.wav"]
    result = scan(model, sites, tmp_path / "together", format="audacity", cores=1)
    assert len(result.recordings) == 2
    assert (tmp_path / "together" / "north" / "a.wav.barkwave.labels.txt").exists()
    for out in ("apart", "together"):
        tables = (tmp_path / out).rglob("*.txt")
        assert sorted(table.read_text().split()[-1] for table in tables) == ["owl", "wren"]


def test_the_users_tables_and_edits_are_never_written_over(model, card, tmp_path):
    (own := card / "detections.csv").write_text("mine")
    with pytest.raises(BarkwaveError, match=r"detections\.csv.*left alone"):
        scan(model, card, card, cores=1)
    assert own.read_text() == "mine"

    scan(model, card, tmp_path / "out", cores=1)
    (table,) = (tmp_path / "out").glob("*.txt")
    table.write_bytes(corrected := table.read_bytes().replace(b"wren", b"crow"))
    (failure,) = scan(model, card, tmp_path / "out", cores=1).failed
    assert "was edited" in failure.reason
    assert table.read_bytes() == corrected


def test_a_second_card_does_not_cost_the_first_its_detections(model, tmp_path):
    out = tmp_path / "out"
    for label in ("owl", "wren", "crow"):
        record(tmp_path / "card" / "a.wav", soundscape(3, [(1, 2, label)]))
        scan(model, tmp_path / "card", out, cores=1)
    record(tmp_path / "card" / "b.wav", soundscape(3, []))
    assert not scan(model, tmp_path / "card", out, cores=1).kept  # it holds all that the last did
    labels = [rows(out / f"detections{number}.csv")[0]["label"] for number in (".1", ".2", "")]
    assert labels == ["owl", "wren", "crow"]


def test_the_kept_files_of_one_scan_share_a_number(model, tmp_path):
    out = tmp_path / "out"
    for label in ("owl", "wren", "crow"):
        (out / "summary.1.csv").unlink(missing_ok=True)
        record(tmp_path / "a.wav", soundscape(3, [(1, 2, label)]))
        kept = scan(model, tmp_path / "a.wav", out, cores=1).kept
    assert [path.name for path in kept] == ["detections.2.csv", "summary.2.csv"]


def test_predict_writes_utf8_in_any_locale(model, tmp_path):
    path = record(tmp_path / "a.wav", soundscape(1, [(0, 1, "wren")]))
    result = CliRunner(charset="cp1252").invoke(app, ["predict", str(model), str(path)])
    assert "鷦鷯".encode() in result.stdout_bytes


def test_two_scans_do_not_share_a_folder(model, card, tmp_path):
    with open_ledger(tmp_path / "out"), pytest.raises(BarkwaveError, match="Another scan"):
        scan(model, card, tmp_path / "out", cores=1)


@pytest.mark.parametrize("option", [{"overlap": 1}, {"channel": "left"}, {"threshold": 2}])
def test_bad_options_are_refused(model, card, tmp_path, option):
    with pytest.raises(BarkwaveError, match=next(iter(option))):
        scan(model, card, tmp_path / "out", **option)


def test_a_bad_file_stops_nothing_else_but_shows_in_the_exit_status(model, card, tmp_path):
    command = ["scan", str(model), str(card), "--out", str(tmp_path / "out"), "--cores", "1"]
    assert CliRunner().invoke(app, command).exit_code == 0
    (card / "0 broken.wav").write_text("not audio")
    os.mkfifo(card / "pipe.wav")
    result = CliRunner().invoke(app, [*command, str(tmp_path / "absent")])
    assert result.exit_code == 1
    assert "0 broken.wav: cannot be decoded" in result.stderr and "absent" in result.stderr
    assert len(rows(tmp_path / "out" / "detections.csv")) == 3


def test_predict_takes_any_rate_and_length_and_goes_on_past_a_bad_file(model, tmp_path):
    files = [
        record(tmp_path / "long, one.flac", soundscape(20, [(9, 12, "owl")], 48000), 48000),
        tmp_path / "absent.wav",
        record(tmp_path / "short.wav", soundscape(0.4, [(0, 1, "wren")])),
    ]
    result = CliRunner().invoke(app, ["predict", str(model), *map(str, files), "--top", "2"])
    assert result.exit_code == 1 and "absent.wav" in result.stderr
    header, *lines = csv.reader(io.StringIO(result.stdout))
    assert header == ["path", "label", "score", "Name", "Status"]
    assert [line[:2] for line in lines[::2]] == [[str(files[0]), "owl"], [str(files[2]), "wren"]]
    assert len(lines) == 4 and float(lines[0][2]) > float(lines[1][2])

    assert sum(each.score for each in predict(model, files[0], top=9)) == pytest.approx(1)
    for audio in (soundscape(2, []), np.zeros(8000)):
        assert predict(model, record(tmp_path / "empty.wav", audio))[0].label == "background"


def test_help_and_the_start_of_a_scan_import_nothing_heavy():
    script = (
        "import sys, barkwave.cli; assert 'numpy' not in sys.modules;"
        "import barkwave.deploy.scanning;"
        "assert not {'pandas', 'snakemake', 'sklearn', 'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
