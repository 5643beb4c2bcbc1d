import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import typer
from references.recordings import record
from typer.testing import CliRunner

from barkwave.commands.check import check as command
from barkwave.corpus.check import check


def make(root, label, count=3, rate=16000, hertz=1000):
    record(root, *(f"{label}/{n}.wav" for n in range(count)), seconds=1, rate=rate, hertz=hertz)


def warnings(root, **options):
    return dict(check(root, **options).warnings)


@pytest.fixture
def root(tmp_path):
    make(tmp_path, "owl")
    make(tmp_path, "fox")
    return tmp_path


def test_a_sound_corpus_is_described_and_has_no_warnings(root):
    make(root, "background", 1, rate=4000)
    result = check(root)
    assert (result.recordings, result.groups, result.seconds, result.warnings) == (7, 7, 7, ())
    assert "7 by file" in result.grouping
    assert result.classes[2] == ("owl", 3, 3, 0, 3, 1, 1, (16000,))


def test_duplicates_do_not_count_as_groups(root):
    shutil.copy(root / "owl/0.wav", root / "owl/1.wav")
    found = warnings(root)
    assert "(owl/0.wav, owl/1.wav)" in found["duplicates"]
    assert "3 folds: owl (2)." in found["groups"]
    assert "groups" not in warnings(root, folds=2)


def test_an_empty_class_is_a_warning_beside_the_rest(root):
    (root / "bat").mkdir()
    (root / "bat/0.wav").touch()
    result = check(root)
    assert [each.label for each in result.classes] == ["fox", "owl"]
    assert "'bat'" in dict(result.warnings)["classes"]
    assert result.skipped == (("bat/0.wav", "an empty file"),)


def test_a_rate_that_gives_the_class_away(root):
    make(root, "owl", rate=4000)
    assert "100% of owl's" in warnings(root)["rate"]
    assert "harmless" not in warnings(root)["rate"]
    assert "harmless" in warnings(root, sample_rate=4000)["rate"]


def test_calls_above_nyquist_pulsed_or_steady_but_not_hiss(root):
    make(root, "wren", hertz=6000)
    make(root, "hiss", hertz=None)
    (root / "cricket").mkdir()
    soundfile.write(root / "cricket/0.wav", 0.1 * np.sin(2.5 * np.arange(16000)), 16000)
    message = warnings(root)["nyquist"]
    named = {name for name in ["wren", "cricket", "hiss", "owl", "fox"] if name in message}
    assert named == {"wren", "cricket"}
    assert message.endswith("to 16000.")
    assert "nyquist" not in warnings(root, sample_rate=16000)


def test_annotated_classes_are_judged_within_their_events(tmp_path):
    time = np.arange(32000) / 16000
    sound = 0.1 * np.sin(2 * np.pi * np.where(time < 1, 500, 6000) * time)
    soundfile.write(tmp_path / "a.wav", sound, 16000)
    (tmp_path / "a.txt").write_text("0\t0.5\towl\n1.25\t2\twren\n5\t6\twren\n")
    result = check(tmp_path)
    assert [(each.events, each.seconds) for each in result.classes] == [(1, 0.5), (1, 0.75)]
    assert "in: wren (5.96 kHz)." in dict(result.warnings)["nyquist"]
    assert "1 of 3 rows are past the end" in result.skipped[0].reason


def test_the_command_prints_users_text_as_it_is(root):
    make(root, "[red]:bird:", 1)
    (root / "owl/[bold]\x1b[2J.wav").touch()
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, [str(root), "--folds", "2"])
    assert result.exit_code == 0
    assert result.output.count("[red]:bird:") == 2
    assert "owl/[bold]\ufffd[2J.wav: an empty file" in result.output


def test_the_command_imports_nothing_heavy_until_it_runs():
    code = "import sys, barkwave.commands.check; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_calls_below_the_rumble(root):
    record(root, *(f"toadfish/{n}.wav" for n in range(3)), seconds=2, rate=16000, hertz=200)
    said = re.search(r"below 300 Hz in: toadfish \((\d+) Hz\)\.", warnings(root)["rumble"])
    assert int(said[1]) == pytest.approx(200, rel=0.1)
    assert "rumble" not in warnings(root, rumble_hz=100)
