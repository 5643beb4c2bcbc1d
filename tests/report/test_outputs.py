import io
import json
import shutil
import sys

import numpy as np
import pytest
import soundfile
from built import Built
from projects import RATE, call, make_project, snakemake, tiny_params, write_corpus, write_noise

from barkwave.commands.show import show
from barkwave.enhance import STSA
from barkwave.errors import BarkwaveError
from barkwave.features import MFCC
from barkwave.report.about import notes, weights
from barkwave.report.outputs import usual_outputs
from barkwave.report.tables import NO_CLIP, left_out
from barkwave.study.recipe import Recipe
from barkwave.study.store import Store

FOREST = {"name": "forest", "trees": 5}
RECIPES = {
    "mfcc-rf": {"enhancer": "stsa", "feature": "mfcc", "classifier": FOREST},
    "pncc-rf": {"feature": "pncc", "classifier": FOREST},
    "both": {"blend": {"mfcc-rf": 1, "pncc-rf": 1}},
}
DEMO = {"corpus": "demo", "demo": {"classes": 2, "recordings": 3, "seconds": 2}}


def config(**study):
    return tiny_params(**{"recipes": RECIPES, "repeats": 2, "split": {"evaluate": 2}} | study)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    calls = write_corpus(folder / "data/calls", recordings=4)
    (calls / "owl/broken.wav").write_text("not audio")
    write_noise(folder / "data/noise", scenes=("hiss", "white_noise"))
    return folder


@pytest.fixture(autouse=True)
def inside(root, monkeypatch):
    monkeypatch.chdir(root)


@pytest.fixture
def study():
    return Built(config())


def right(study):
    rows = study["animals/predictions.parquet"]
    return rows.assign(right=100.0 * (rows["label"] == rows["predicted"]))


def test_table3_is_the_mean_over_snrs_in_the_papers_order(study):
    table, rows = study.table("table3.csv", index_col="noise"), right(study)
    assert (list(table.columns), list(table.index)) == (
        ["pncc", "mfcc"],
        ["hiss", "white_noise", "mean"],
    )
    for column in table:
        own = rows[(rows["recipe"] == f"{column}-rf") & (rows["noise"] != "clean")]
        expected = [*own.groupby("noise")["right"].mean(), own["right"].mean()]
        assert list(table[column]) == pytest.approx(expected, abs=0.051)


def test_table3_depends_on_no_other_recipe(study):
    more = Built(config(recipes=RECIPES | {"other": {"feature": "mfcc", "classifier": "knn"}}))
    for path in ("table3.csv", "table3.json"):
        assert more.artifact(path) == study.artifact(path)
    assert more.artifact("animals/accuracy.csv") != study.artifact("animals/accuracy.csv")


def test_table3_json_names_what_is_behind_it(study):
    about = json.loads(study["table3.json"])
    assert about["key"] == study.artifact("table3.csv").key
    assert (about["corpus"], about["split"]) == ("data/calls", "group")
    assert not about["synthetic"]
    (note,) = about["notes"]
    assert "are grouped" in note


def test_planning_imports_no_plotting_library(root):
    code = "import sys, barkwave.report.outputs; sys.exit('matplotlib' in sys.modules)"
    assert call(root, sys.executable, "-c", code, check=False).returncode == 0


def test_accuracy_has_a_row_for_each_recipe_and_condition(study):
    table, rows = study.table("animals/accuracy.csv"), right(study)
    fixed = b"corpus,split,recipe,noise,snr_db,accuracy,ci_low,ci_high,in_band_snr_db,"
    assert study["animals/accuracy.csv"].startswith(fixed)
    expected = rows.groupby(["recipe", "noise", "snr_db"], dropna=False, sort=False)["right"].mean()
    assert list(table["accuracy"]) == pytest.approx(list(expected), abs=0.0051)
    assert (table["snr_db"].isna() == (table["noise"] == "clean")).all()
    assert (table["clips"] == (study.table("animals/clips.csv")["fold"] < 2).sum()).all()


def test_leaderboard_ranks_on_the_grid_then_at_each_snr(study):
    table, rows = study.table("animals/leaderboard.csv"), right(study)
    blocks = table[["noise", "snr_db"]].astype(object).fillna("").drop_duplicates().values.tolist()
    assert blocks == [["mean", ""], ["mean", -10], ["mean", 10], ["clean", ""]]
    means = rows[rows["noise"] != "clean"].groupby("recipe")["right"].mean()
    top = table.head(3).set_index("recipe")
    assert top["accuracy"].is_monotonic_decreasing
    assert dict(top["diff"]) == pytest.approx(dict(means - means.max()), abs=0.0051)
    assert "train_seconds" not in table
    metrics = json.loads(study["animals/metrics.json"])
    assert {name: each["accuracy"] for name, each in metrics.items()} == dict(top["accuracy"])


def test_recipes_are_timed_and_a_blend_adds_up_its_members(monkeypatch):
    monkeypatch.setattr("barkwave.report.timing.LEAST_SECONDS", 0.02)
    field = Built({"studies": {"field": config(timing=True)["studies"]["animals"]}}, "field")
    table = field.table("field/leaderboard.csv").head(3).set_index("recipe")
    cost = 1 / table["audio_seconds_per_second"]
    assert cost["both"] == pytest.approx(cost["mfcc-rf"] + cost["pncc-rf"], rel=1e-3)
    models = [field.graph.model(field.graph.recipes["mfcc-rf"], fold) for fold in (0, 1)]
    seconds = np.mean([Store().get(model.fitted)["seconds"] for model in models])
    assert table["train_seconds"]["mfcc-rf"] == pytest.approx(seconds, abs=0.0051)
    assert "vary between runs" in json.loads(field["field/leaderboard.json"])["notes"][-1]


def test_skipped_lists_unreadable_and_silent_files(tmp_path):
    calls = write_corpus(tmp_path / "calls", recordings=4)
    (calls / "owl/broken.wav").write_text("not audio")
    soundfile.write(calls / "wren/silent.wav", np.zeros(RATE), RATE)
    skipped = Built(config(corpus=str(calls))).table("animals/skipped.csv")
    assert sorted(skipped["path"]) == ["owl/broken.wav", "wren/silent.wav"]
    assert not skipped["reason"].str.contains(str(tmp_path)).any()


def test_skipped_names_a_recording_that_is_in_no_clip(study):
    table = study.graph.table
    listed = left_out(table[table["path"] != "owl/1.wav"], [], list(table["path"]))
    assert listed.values.tolist() == [["owl/1.wav", NO_CLIP]]


def test_wavs_are_the_mixture_and_what_the_enhancer_made_of_it(study):
    clip = study.table("animals/clips.csv").query("fold == 2").iloc[3]  # of an untested fold

    def samples(folder):
        content = study[f"animals/audio/{folder}/{clip['clip']}.wav"]
        audio, rate = soundfile.read(io.BytesIO(content), dtype="float32")
        assert (rate, soundfile.info(io.BytesIO(content)).subtype) == (RATE, "FLOAT")
        return audio

    start = round(clip["start_s"] * RATE)
    source = soundfile.read(f"data/calls/{clip['path']}", start=start, frames=RATE // 2)[0]
    clean, mixed = samples("mixed/clean"), samples("mixed/white_noise_-10")
    assert np.corrcoef(source, clean)[0, 1] > 0.999
    assert 10 * np.log10(np.mean(clean**2) / np.mean((mixed - clean) ** 2)) == pytest.approx(
        -10, abs=0.01
    )
    enhanced = STSA(sample_rate=RATE).transform(mixed[None] / np.abs(mixed).max())[0]
    assert samples("mfcc-rf/white_noise_-10.0") == pytest.approx(enhanced, abs=1e-5)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("animals/acuracy.csv", " accuracy.csv"),
        ("animals/models/mfcc.barkwave", "mfcc-rf"),
        ("animals/audio/both/clean/0.wav", "mixed"),
        ("animals/audio/mixed/hiss_3/0.wav", "<noise>_-10"),
        ("animals/features/both/clean.npz", "mfcc-rf, pncc-rf"),
        ("animals/audio/mixed/clean/-1.wav", "clips 0 to 47"),
    ],
)
def test_an_unknown_path_is_refused_with_what_exists(study, path, message):
    with pytest.raises(BarkwaveError, match=message):
        study.artifact(path)


def test_table3_shows_the_recipes_that_are_listed():
    table = Built(config(paper={"name": "a", "table3": ["both", "mfcc-rf"]})).table("table3.csv")
    assert list(table) == ["noise", "both", "mfcc"]
    with pytest.raises(BarkwaveError, match="table3: unknown recipe 'bath'"):
        Built(config(paper={"name": "a", "table3": ["bath"]})).artifact("table3.csv")
    with pytest.raises(BarkwaveError, match="Table 3 needs"):
        Built(config(noise={"test": None})).artifact("table3.csv")


@pytest.mark.parametrize("condition", ["clean", "white_noise_-10"])
def test_arrays_give_each_rows_clip(study, condition):
    audio, features, scores = (
        study[f"{kind}/mfcc-rf/{condition}.npz"] for kind in ("enhanced", "features", "scores")
    )
    clips = study.table("clips.csv")
    tested = clips["clip"][clips["fold"] < 2]
    assert list(audio["clip"]) == list(clips["clip"] if condition == "clean" else tested)
    assert list(features["clip"]) == list(audio["clip"])
    wav = study[f"audio/mfcc-rf/{condition}/{audio['clip'][-3]}.wav"]
    assert np.array_equal(soundfile.read(io.BytesIO(wav), dtype="float32")[0], audio["audio"][-3])
    expected = MFCC(sample_rate=audio["sample_rate"].item()).transform(audio["audio"])
    assert features["features"] == pytest.approx(expected, abs=1e-4)

    rows = study["predictions.parquet"].query("recipe == 'mfcc-rf' and not snr_db > 0")
    rows = rows[rows["noise"] == condition.removesuffix("_-10")].sort_values(["repeat", "clip"])
    assert list(scores["clip"]) == list(rows["clip"]) == 2 * list(tested)
    assert list(scores["labels"][scores["scores"].argmax(axis=1)]) == list(rows["predicted"])


def test_a_teammate_elsewhere_has_the_same_keys_and_bytes(root, tmp_path, monkeypatch):
    outcomes = []
    for home in (tmp_path / "ann", tmp_path / "bo"):
        data = shutil.copytree(root / "data", home / "disk")
        (home / "project").mkdir()
        monkeypatch.chdir(home / "project")
        noise = {"test": str(data / "noise"), "snr_db": [0], "scenes": ["hiss"]}
        own = Built(tiny_params(corpus=str(data / "calls"), noise=noise))
        paths = [*usual_outputs(own.graph.study), "animals/audio/mixed/hiss_0/1.wav"]
        outcomes.append({path: (own.artifact(path).key, repr(own[path])) for path in paths})
        assert json.loads(own["table3.json"])["corpus"] == "calls"
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("study", "words"),
    [
        (DEMO, "Synthetic demo data (corpus)"),
        ({"noise": {"test": "demo"}}, "Synthetic demo data (test noise)"),
        ({"recipes": {"a": RECIPES["mfcc-rf"] | {"augment": {"copies": 1}}}}, "(training noise)"),
        ({"split": {"by": "clip"}}, "Split by clip"),
        ({"noise": {"test": "data/noise", "snr_band": [20, 2000]}}, "within 20 to 2000 Hz"),
    ],
)
def test_notes_name_demo_data_and_unusual_protocols(study, words):
    graph = Built(config(**study)).graph
    (note,) = set(notes(graph)).difference(graph.sources.notes)
    assert words in note


def test_notes_name_outside_weights(study):
    probe = Recipe(feature="embedding", classifier="logistic")
    tuned = Recipe(feature="log-mel", classifier={"name": "transfer", "hub": "some/model"})
    scratch = Recipe(feature="log-mel", classifier={"name": "transfer", "pretrained": False})
    recipes = {"probe": probe, "tuned": tuned, "new": scratch, "own": study.graph.recipes["both"]}
    assert list(map(weights, recipes.values())) == ["pretrained", "pretrained", "scratch", ""]
    _grouping, heard, fine_tuned, fresh = notes(study.graph, recipes)
    assert heard.startswith("probe:") and "public recordings" in heard
    assert fine_tuned.startswith("tuned: fine-tuned")
    assert fresh.startswith("new: trained from scratch")


def test_show_prints_a_table_with_its_own_notes_only(tmp_path, capsys):
    demo = Built(config(**DEMO, split={"by": "clip"}))
    for name in ("table3.csv", "table3.json"):
        (tmp_path / name).write_bytes(demo[name])
    show(tmp_path / "table3.csv")
    printed = capsys.readouterr().out
    assert demo["table3.csv"].decode().split()[3].split(",") in map(str.split, printed.splitlines())
    assert "Synthetic demo data" in printed and "Split by clip" in printed

    (tmp_path / "table3.csv").write_text("noise,mfcc\n[b]\x1b[2J,1.5\n")
    show(tmp_path / "table3.csv")
    printed = capsys.readouterr().out
    assert "of another run" in printed and "Synthetic" not in printed
    assert "[b]" in printed and "\x1b" not in printed


def test_show_ends_a_leaderboard_with_its_answer(tmp_path, capsys):
    demo = Built(config(**DEMO))
    (tmp_path / "leaderboard.csv").write_bytes(demo["animals/leaderboard.csv"])
    show(tmp_path / "leaderboard.csv")
    by_snr, whole, _ = (each.splitlines()[3:] for each in capsys.readouterr().out.split("\n\n"))
    table = demo.table("animals/leaderboard.csv")
    assert [line.split()[1] for line in whole] == list(table["recipe"][: len(RECIPES)])
    for line, overall in zip(by_snr, whole, strict=True):
        recipe, *values = line.split()
        expected = table["accuracy"][table["recipe"] == recipe]
        assert list(map(float, [overall.split()[2], *values])) == list(expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.csv", None, "builds it"), ("a.png", b"", "not a CSV"), ("a.csv", b"", "cannot be read")],
)
def test_show_refuses_what_is_no_table(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(BarkwaveError, match=message):
        show(tmp_path / name)


def test_snakemake_reports_current_results_only(tmp_path):
    make_project(tmp_path, tiny_params(split={"by": "clip"}))
    snakemake(tmp_path, "results/table3.csv", cores=1)
    snakemake(tmp_path, "results/table3.csv", "--report", "out.html")
    report = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "The paper (split by clip)" in report and "What was left out, and why." in report

    (tmp_path / "results/table3.csv").write_text("edited")
    refused = snakemake(tmp_path, "results/table3.csv", "--report", "out.html", check=False)
    assert refused.returncode and "table3.csv is out of date" in refused.stdout
