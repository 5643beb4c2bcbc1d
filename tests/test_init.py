import numpy as np
import pytest
import soundfile
import yaml
from references.models import write_perch
from typer import Typer
from typer.testing import CliRunner

from barkwave.commands.init import init
from barkwave.project import TEMPLATE
from barkwave.report.about import about
from barkwave.study.graph import Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store


def write(root, pitches, rate, seconds, call_s, starts):
    """Three recordings a class, with a smooth tone at each of `starts`."""
    random, time = np.random.default_rng(0), np.arange(round(call_s * rate)) / rate
    for hertz in pitches:
        (root / str(hertz)).mkdir(parents=True)
        for take in range(3):
            audio = random.normal(0, 0.003, round(seconds * rate))
            for start in np.round(np.multiply(starts, rate)).astype(int):
                call = np.hanning(len(time)) * np.sin(2 * np.pi * hertz * time)
                audio[start : start + len(time)] += 0.2 * call
            soundfile.write(root / f"{hertz}/{take}.wav", audio, rate)
    return root


def made(folder, corpus, *options):
    """What `init` printed, and the parameters that it wrote."""
    app = Typer()
    app.command()(init)
    result = CliRunner().invoke(app, [str(folder), "--corpus", str(corpus), *options])
    assert result.exit_code == 0, result.output
    return result.output, yaml.safe_load((folder / "params.yaml").read_bytes())


def shipped(corpus):
    field = yaml.safe_load((TEMPLATE / "params.yaml").read_bytes())["studies"]["field"]
    return field | {"corpus": str(corpus)}


@pytest.mark.parametrize(
    ("pitches", "recording", "rate", "clip_s", "clips"),
    [
        ((40_000, 55_000), (250_000, 2, 0.01, [0.2, 0.3, 1.5]), 192_000, 0.5, 2),
        ((110_000, 140_000), (500_000, 0.2, 0.005, [0.05, 0.15]), 384_000, 0.2, 1),
        ((17_000, 20_000), (44_100, 3, 3, [0]), 44_100, 1, 3),
        ((90, 160), (48_000, 12, 0.3, [1, 5, 9]), 1000, 2, 3),
        ((16, 21), (250, 90, 2, [10, 40, 70]), 1000, 8, 3),
        ((150, 3000, 30_000), (96_000, 2, 0.2, [0.3, 1.2]), 96_000, 2, 1),
    ],
    ids=["bats", "short-cuts", "steady-insects", "fish", "whales", "all-at-once"],
)
def test_field_is_fitted_to_the_calls(
    tmp_path, monkeypatch, pitches, recording, rate, clip_s, clips
):
    said, config = made(tmp_path / "new", write(tmp_path / "calls", pitches, *recording))
    field = load_params(config).studies["field"]
    assert (field.sample_rate, field.clips.seconds) == (rate, clip_s)
    assert 0.3 * min(pitches) < field.clips.rumble_hz < 0.6 * min(pitches)
    assert f"{rate} Hz" in said and said.endswith("results/field/leaderboard.csv\n")

    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path / "new")
    graph = Graph("field", field, 0)  # it refuses settings that a recipe cannot run with
    assert set(graph.table.groupby("path").size()) == {clips}
    warnings, deaf = Store().get(about(graph, graph.recipes, [])["checked"])
    assert (warnings, deaf) == ([], [])


def test_birds_keep_the_shipped_settings_even_beside_one_insect(tmp_path):
    pitches = (500, 1500, 2500, 3500, 7000, 18_000)
    calls = write(tmp_path / "calls", pitches, 44_100, 1, 0.2, [0.3])
    said, config = made(tmp_path / "new", calls)
    assert config["studies"]["field"] == shipped(calls)
    assert "keeps its settings" in said and said.endswith("results/table3.csv\n")


@pytest.mark.parametrize(
    ("pitches", "words"), [((), "no usable audio"), ((1, 2), "No call stands")]
)
def test_a_corpus_with_nothing_to_measure_still_gets_a_project(tmp_path, pitches, words):
    (calls := tmp_path / "calls").mkdir()
    said, config = made(tmp_path / "new", write(calls, pitches, 8000, 1, 0, []))
    assert words in said
    assert config["studies"]["field"] == shipped(calls)


@pytest.mark.parametrize(
    ("pitches", "recording"),
    [
        ((40_000, 55_000), (250_000, 1, 0.01, [0.2, 0.6])),
        ((16, 21), (250, 90, 2, [10, 40, 70])),
    ],
    ids=["bats", "whales"],
)
def test_a_pretrained_model_is_played_the_calls_at_a_speed_that_it_hears(
    tmp_path, monkeypatch, pitches, recording
):
    calls = write(tmp_path / "calls", pitches, *recording)
    model = write_perch(tmp_path / "perch.onnx")
    _, config = made(tmp_path / "new", calls, "--pretrained", str(model))
    recipes = config["studies"]["field"]["recipes"]
    speed = recipes["adapted"]["feature"]["speed"]
    assert 250 < speed * min(pitches) < speed * max(pitches) < 15_000

    monkeypatch.chdir(tmp_path / "new")
    unchanged = {"feature": "embedding", "classifier": "logistic"}
    config["studies"]["field"]["recipes"] = {"played": recipes["adapted"], "plain": unchanged}
    graph = Graph("field", load_params(config).studies["field"], 0)
    _, deaf = Store().get(about(graph, graph.recipes, [])["checked"])
    assert deaf == (["plain"] if speed < 1 else [])


def test_a_few_low_callers_do_not_change_the_speed_for_the_birds(tmp_path):
    calls = write(tmp_path / "calls", (80, 1500, 3000), 16_000, 2, 0.5, [0.3])
    _, config = made(tmp_path / "new", calls)
    assert config["studies"]["field"]["recipes"]["pretrained"]["feature"]["speed"] == 1


def test_a_named_model_is_written_by_name_and_its_licence_is_shown(tmp_path):
    (calls := tmp_path / "calls").mkdir()
    said, config = made(tmp_path / "new", calls, "--pretrained", "birdnet-2.4")
    assert config["studies"]["field"]["embedding_model"] == "birdnet-2.4"
    assert "CC BY-NC-SA 4.0" in said and said.endswith("results/field/leaderboard.csv\n")
