"""Scanning cards as recorders leave them, one after another."""

import csv
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from references.cards import guano, pcm, quiet_marker, wav
from references.deployed import changed, record, soundscape
from typer.testing import CliRunner

from barkwave.cli import app
from barkwave.core import files
from barkwave.corpus.scan_tables import is_unedited_scan_table
from barkwave.deploy import predict, recordings, scan
from barkwave.deploy.model import Model
from barkwave.errors import BarkwaveError

OWL = soundscape(3, [(1, 2, "owl")])


def rows(path, delimiter="\t"):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.fixture
def exfat(monkeypatch):
    """Files all have the same coarse times, and get a new inode number whenever one looks."""
    numbers = iter(range(10**6))

    def stat(path):
        real = Path(path).stat()
        times = {"st_mtime_ns": 10**18, "st_ctime_ns": 10**18}
        return SimpleNamespace(
            st_size=real.st_size, st_mode=real.st_mode, st_ino=next(numbers), **times
        )

    monkeypatch.setattr(files, "os", SimpleNamespace(stat=stat, fsync=os.fsync))


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_each_card_at_one_path_keeps_its_tables(model, tmp_path, exfat, format):
    path, out = tmp_path / "card" / "a.wav", tmp_path / "out"
    for label, renamed in (("owl", 0), ("wren", 1), ("owl", 0), ("wren", 1)):
        record(path, soundscape(3, [(1, 2, label)]))
        result = scan(model, path.parent, out, format=format, cores=1)
        assert ([each.label for each in result.detections()], result.renamed) == ([label], renamed)
    path.write_text("not audio")
    assert scan(model, path.parent, out, format=format, cores=1).failed
    hashed, plain = (table.read_text(encoding="utf-8") for table in sorted(out.glob("*.txt")))
    assert "\towl" in plain and "\twren" in hashed


def test_a_card_that_is_mounted_again_is_not_read_again(model, tmp_path, exfat, monkeypatch):
    path = record(tmp_path / "a.mp3", OWL)
    first = scan(model, path, tmp_path / "out", cores=1)
    monkeypatch.setattr(recordings, "digest_of", None)
    again = scan(model, path, tmp_path / "out", cores=1)
    assert (again.reused_seconds, again.failed, again.kept, again.renamed) == (3, [], [], 0)
    assert again.recordings[0].audio == first.recordings[0].audio


@pytest.mark.parametrize("same", [True, False])
def test_only_other_contents_count_as_a_change_during_a_scan(model, tmp_path, same):
    path, out = record(tmp_path / "a.wav", OWL), tmp_path / "out"

    def replace(done=0, total=0):
        record(tmp_path / "b.wav", OWL if same else -OWL).replace(path)

    assert bool(scan(model, path, out, cores=1, progress=replace).failed) != same
    replace()
    assert scan(model, path, out, cores=1).reused_seconds == (3 if same else 0)


def test_many_files_come_in_waves_and_do_not_wait_for_the_disk(model, tmp_path, monkeypatch):
    for number in range(7):
        record(tmp_path / "card" / f"{number}.wav", OWL)
    waits, steps = [], []
    monkeypatch.setattr(os, "fsync", waits.append)
    monkeypatch.setattr(recordings, "WAVE_FILES", 3)
    result = scan(
        model, tmp_path / "card", tmp_path / "out", cores=1, progress=lambda *x: steps.append(x)
    )
    assert [Path(each.file).stem for each in result.detections()] == list("0123456")
    assert (len(waits), result.reused_seconds) == (2, 0)  # for the two CSV files
    assert (steps[0], steps[-1]) == ((0, 21), (21, 21))


def test_raven_is_told_where_the_sound_is_and_formulas_stay_text(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(Path("two  words/=a.wav"), OWL)
    formulas = changed(model, Path("m.barkwave"), labels=["crow", "=1+1", "wren"])
    scan(formulas, "two  words", "out", cores=1)
    (row,) = rows(Path("out/=a.wav.barkwave.selections.txt"))
    assert (row["Begin File"], row["Annotation"]) == ("'=a.wav", "'=1+1")
    assert row["Begin Path"] == str(tmp_path / "two  words" / "=a.wav")
    assert row["File Offset (s)"] == row["Begin Time (s)"]


def test_detections_have_their_true_times_and_zones(model, tmp_path):
    card, out = tmp_path / "card", tmp_path / "out"
    card.mkdir()
    hiss = pcm(soundscape(2, []))[: 32 * 512 - 44]
    triggered = wav(hiss + quiet_marker(1875) + pcm(OWL))  # a minute is left out
    (card / "20240903_235930T.WAV").write_bytes(triggered)
    fields = guano("TE: 10", "Timestamp: 2024-09-05T22:00:00-05:00")
    (card / "slow.wav").write_bytes(wav(pcm(OWL), rate=800, after=fields))
    scan(model, card, out, cores=1)
    found = [row for row in rows(out / "detections.csv", ",") if row["label"] == "owl"]
    assert [float(row["offset_s"]) for row in found] == pytest.approx([62, 1], abs=0.5)
    assert found[0]["clock_time"].startswith("2024-09-04T00:00:3")
    assert found[1]["clock_time"].endswith("-05:00")
    days = [(row["date"], row["owl"]) for row in rows(out / "summary.csv", ",")]
    assert days == [("2024-09-03", "0"), ("2024-09-04", "1"), ("2024-09-05", "1")]
    (row,) = rows(out / "slow.wav.barkwave.selections.txt")
    assert float(row["File Offset (s)"]) == 10 * float(row["Begin Time (s)"])


def test_a_stretch_in_doubt_is_named_by_both_commands(model, tmp_path):
    path = record(tmp_path / "a.flac", soundscape(20, [(17, 18, "owl")]))
    path.write_bytes(path.read_bytes()[:50000] + bytes(20000) + path.read_bytes()[70000:])
    for command in (["predict"], ["scan", "--cores", "1", "--out", str(tmp_path / "out")]):
        result = CliRunner().invoke(app, [*command, str(model), str(path)])
        assert result.exit_code == 0
        assert f"{path}: " in result.stderr and " s: damaged, and read as silence" in result.stderr


@pytest.mark.parametrize(
    ("rate", "known", "named", "note"),
    [
        (8000, True, ["crow", "wren"], None),
        (2000, True, ["crow"], "above that: wren"),
        (2000, False, ["crow", "wren"], "does not know its labels' bands"),
    ],
)
def test_a_label_above_a_files_reach_is_not_named(
    model, tmp_path, monkeypatch, rate, known, named, note
):
    for method in ("presence", "predict_proba"):
        monkeypatch.setattr(Model, method, lambda _, x: np.tile([0.3, 0, 0.7, 0], (len(x), 1)))
    bands = [(500, 800, 1200), (500, 650, 800), (900, 3000, 3500)]
    other = changed(model, tmp_path / "m.barkwave", bands_hz=bands if known else None)
    path = record(tmp_path / "a.wav", soundscape(3, [], rate), rate)
    result = scan(other, path, tmp_path / "out", threshold=0.2, cores=1)
    assert [each.label for each in result.detections()] == named
    assert [note in text for _, text in result.notes] == [True] * bool(note)
    warned = []
    best = predict(other, path, top=9, warn=warned.append)
    assert best[0].label == ("wren" if "wren" in named else "background")
    assert sum(each.score for each in best) == pytest.approx(1)
    assert warned == [f"{path}: {text}" for _, text in result.notes]


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_a_table_is_known_as_unedited_wherever_it_is_copied(model, tmp_path, format):
    path = record(tmp_path / "a.wav", soundscape(7, [(1, 2, "owl"), (5, 6, "wren")]))
    scan(model, path, tmp_path / "out", format=format, cores=1)
    (table,) = (tmp_path / "out").glob("*.txt")
    content = table.read_bytes()
    lines = content.splitlines(keepends=True)
    edits = [content.replace(b"wren", b"crow"), b"".join(lines[:-1])]
    edits.append(b"".join([*lines[:-2], lines[-1]]))
    for place in (table, tmp_path / table.name, tmp_path / "a.txt"):
        for text in (content, content.replace(b"\n", b"\r\n"), *edits):
            place.write_bytes(text)
            assert is_unedited_scan_table(place) == (text not in edits)


def test_a_table_without_a_checksum_is_judged_by_the_ledger_or_its_form(model, tmp_path):
    record(tmp_path / "card" / "site" / "a.wav", soundscape(3, []))
    for format in ("raven", "audacity"):
        scan(model, tmp_path / "card", tmp_path / "out", format=format, cores=1)
    track, table = sorted((tmp_path / "out" / "site").iterdir())
    assert is_unedited_scan_table(Path(shutil.copy(table, tmp_path / "empty.txt")))
    track.write_text("1.000000\t2.000000\towl\n")
    assert not is_unedited_scan_table(track)
    assert is_unedited_scan_table(Path(shutil.copy(track, tmp_path)))
    assert not is_unedited_scan_table(Path(shutil.copy(track, tmp_path / "a.txt")))

    heading = table.read_text().replace("Begin Path\tFile Offset (s)\t", "")  # as in barkwave 0.1
    row = "{}\tSpectrogram 1\t1\t{}\t2.250000\t0.0\t4000.0\ta.wav\towl\t0.9\t\t\n"
    for number, begin, unedited in [
        (1, "0.750000", True),
        (2, "0.750000", False),
        (1, 0.75, False),
    ]:
        (old := tmp_path / "old.txt").write_text(heading + row.format(number, begin))
        assert is_unedited_scan_table(old) == unedited


def test_kaleidoscope_finds_each_call_in_the_file_as_it_is_stored(model, tmp_path):
    card, out = tmp_path / "card", tmp_path / "out"
    record(card / "=bog" / "+two.wav", np.transpose([soundscape(3, []), OWL]))
    hiss = pcm(soundscape(1, []))[: 512 * 31 - 44]
    (card / "20240903_235930T.WAV").write_bytes(wav(hiss + quiet_marker(1875) + pcm(OWL)))
    scan(model, card, out, format="kaleidoscope", labels="owl", cores=1)
    found = rows(out / "kaleidoscope.csv", ",")
    assert [row["CHANNEL"] for row in found] == ["0", "1"]
    for row in found:
        assert row["TOP1MATCH"] == "owl" and not any(
            cell[:1] in "=+" for cell in row.values() if cell
        )
        samples, rate = soundfile.read(
            Path(row["INDIR"], row["FOLDER"], row["IN FILE"]), always_2d=True
        )
        start, length = (round(float(row[key]) * rate) for key in ("OFFSET", "DURATION"))
        energy = samples[:, int(row["CHANNEL"])] ** 2
        assert length <= 2 * rate and energy[start : start + length].sum() > 0.95 * energy.sum()

    record(tmp_path / "next" / "a.wav", OWL)
    scan(model, tmp_path / "next", out, format="csv", cores=1)
    assert rows(out / "kaleidoscope.1.csv", ",") == found
    (out / "kaleidoscope.csv").write_text("checked by ear")
    with pytest.raises(BarkwaveError, match=r"kaleidoscope\.csv was edited"):
        scan(model, card, out, format="kaleidoscope", cores=1)
