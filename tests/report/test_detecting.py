"""The outputs of studies that detect."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from built import Built
from projects import tiny_params, write_noise
from references.deployed import record, soundscape
from sklearn.metrics import average_precision_score, f1_score

from barkwave.commands.show import show
from barkwave.core.truth import ABSENT, PRESENT
from barkwave.errors import BarkwaveError
from barkwave.report.mistakes import false_alarms_and_misses
from barkwave.report.outputs import usual_outputs
from barkwave.report.tables import NO_ACCURACY
from barkwave.report.views import trials
from barkwave.study.store import Store

CALLS = [(0.5, 2.0, "owl"), (1.5, 3.0, "wren"), (4.0, 5.0, "crow")]
RECIPES = {
    "nearest": {"feature": "mfcc", "classifier": "knn"},
    "linear": {"feature": "mfcc", "classifier": "logistic"},
}
#: The calls of each recording: one, two or none.
HELD = [[0], [1], [2], [0, 1], [1, 2], [0, 2]] * 2 + [[]] * 2


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detecting")
    timed, bags = ["path,label,start_s,end_s"], ["path,label"]
    for take, held in enumerate(HELD):
        calls = [CALLS[each] for each in held]
        record(folder / f"data/{take}.wav", soundscape(6, calls, seed=take))
        timed += [f"{take}.wav,{c},{a},{b}" for a, b, c in calls] or [f"{take}.wav,background,,"]
        bags += [f"{take}.wav,{';'.join(c for *_, c in calls)}"] * (len(calls) > 1)
    (folder / "data/timed.csv").write_text("\n".join(timed))
    (folder / "data/bags.csv").write_text("\n".join(bags))
    write_noise(folder / "noise", scenes=("hiss", "rain"))
    return folder


@pytest.fixture(autouse=True)
def inside(root, monkeypatch):
    monkeypatch.chdir(root)


def built(**changes):
    given = {"corpus": "data/timed.csv", "paper": None, "split": {"evaluate": "all"}}
    given |= {"noise": {"test": "noise", "train": None, "snr_db": [-20, 10]}, "recipes": RECIPES}
    return Built(tiny_params(**given | {"clips": {"seconds": 0.5, "per_recording": 2}} | changes))


@pytest.fixture
def study():
    return built()


def means(study, unit="window"):
    table = study.table("detection.csv")
    return table[table["label"].isna() & (table["unit"] == unit)]


def words(study):
    return " ".join(
        re.sub("<[^>]+>", "", study["report.html"].decode().replace("<td", " <td")).split()
    )


def test_detection_csv_follows_from_the_published_scores(study):
    table, clips = study.table("detection.csv"), study.table("clips.csv")
    fixed = "recipe noise snr_db unit label positives ap auc precision recall"
    assert list(table.columns[:10]) == fixed.split() and len(table) == 2 * 5 * 2 * 4
    rows = table.query("recipe == 'linear' and noise == 'rain' and snr_db == -20")
    rows = rows.fillna({"label": ""}).set_index(["unit", "label"])
    arrays = study["scores/linear/rain_-20.npz"]
    scores, truth, clips = arrays["scores"], arrays["truth"], clips.loc[arrays["clip"]]
    assert clips["weight"].max() > 1
    for at, label in enumerate(arrays["labels"]):
        known = np.isin(truth[:, at], [ABSENT, PRESENT])
        given = truth[known, at], scores[known, at]
        ap = average_precision_score(*given, sample_weight=clips["weight"][known])
        assert rows["ap"]["window", label] == pytest.approx(ap, abs=1e-4)

    detection, recipe = study.graph.detection, study.graph.recipes["linear"]
    named = scores >= Store().get(detection.thresholds(recipe))
    by_file = (pd.DataFrame(each).groupby(clips["path"]).any() for each in (truth > 0, named))
    assert rows["f1"]["recording", ""] == pytest.approx(
        f1_score(*by_file, average="micro"), abs=1e-4
    )
    rates = Store().get(detection.false_per_hour(recipe, "rain"))
    assert list(rows["false_per_hour"]["window"]) == pytest.approx([sum(rates), *rates], abs=1e-4)


def test_recipes_rank_by_mean_ap_and_keep_their_accuracy(study):
    board, rows = study.table("leaderboard.csv"), study["predictions.parquet"]
    assert list(board["snr_db"].astype(object).fillna(board["noise"])[::2]) == [
        "mean",
        -20,
        10,
        "clean",
    ]
    grid = means(study).query("noise != 'clean'").groupby("recipe")["ap"].mean()
    best, second = board.head(2).itertuples()
    assert [best.mean_ap, second.mean_ap] == pytest.approx(grid.nlargest(2).tolist(), abs=2e-4)
    assert (best.recipe, second.rank) == (grid.idxmax(), 2)
    assert second.ap_diff == pytest.approx(grid.min() - grid.max(), abs=2e-4)
    assert second.ap_diff_ci_low < second.ap_diff < second.ap_diff_ci_high
    own = rows[(rows["recipe"] == best.recipe) & (rows["noise"] != "clean")]
    assert best.accuracy == round(100 * (own["label"] == own["predicted"]).mean(), 2)
    assert json.loads(study["metrics.json"])[best.recipe]["mean_ap"] == best.mean_ap
    for name in ("leaderboard", "accuracy", "detection"):
        said = json.loads(study[f"{name}.json"])["answer"]
        assert said.startswith(
            f"{best.recipe} is the best recipe: a mean AP of {best.mean_ap:.2f}"[:-1]
        )


def test_accuracy_by_recording_takes_the_mean_scores_of_files_of_one_label(study):
    arrays, clips = study["scores/nearest/hiss_-20.npz"], study.table("clips.csv")
    scores = pd.DataFrame(arrays["scores"], columns=arrays["labels"]).mul(clips["weight"], axis=0)
    said = scores.groupby(clips["path"]).sum().idxmax(axis=1)
    right = [said[f"{n}.wav"] == CALLS[held[0]][2] for n, held in enumerate(HELD) if len(held) == 1]
    table = study.table("accuracy.csv").set_index(["recipe", "noise", "snr_db"])
    row = table.loc["nearest", "hiss", -20]
    assert (row.recordings, row.recording_accuracy) == (6, round(100 * np.mean(right), 2))


def test_the_page_opens_with_the_model(study):
    best, text = study.table("leaderboard.csv")["recipe"][0], words(study)
    assert f"results/animals/models/{best}.barkwave" in text[: text.index("The recipes")]
    rows = study.table("detection.csv").query("noise == 'clean' and unit == 'recording'")
    calibration = Store().get(study.graph.detection.calibration(study.graph.recipes[best]))
    labels = rows[rows["recipe"] == best].dropna(subset="label").itertuples()
    for row, threshold in zip(labels, calibration.thresholds, strict=True):
        said = f"Finds {row.recall:.0%} of 6 recordings; {1 - row.precision:.0%} of its alarms"
        assert re.search(rf"{row.label} (weak )?{said}[^A-Z]+ {threshold:.3f} ", text)
    assert study["report.html"].count(b"<polyline") == 2 * 3


def test_the_mistakes_to_hear_are_real(study):
    tried = Store()._resolve(trials(study.graph, "nearest"))
    tried = tried._replace(thresholds=tried.thresholds / 10)  # Its own give no false alarm.
    rows = false_alarms_and_misses(tried)
    assert set(rows["kind"]) == {"Missed", "False alarm"}
    for row in rows.itertuples():
        condition = "clean" if row.noise == "clean" else f"{row.noise}_{row.snr_db}"
        arrays, at = (
            study[f"scores/nearest/{condition}.npz"],
            (row.clip, tried.labels.index(row.label)),
        )
        is_named = arrays["scores"][at] >= tried.thresholds[at]
        expected = (PRESENT, False) if row.kind == "Missed" else (ABSENT, True)
        assert (arrays["truth"][at], is_named) == expected


def test_show_shortens_the_long_tables(study, capsys):
    for name in ("detection.csv", "detection.json", "leaderboard.csv"):
        Path(name).write_bytes(study[name])
    show(Path("detection.csv"))
    labels, mean, notes = (each.splitlines() for each in capsys.readouterr().out.split("\n\n"))
    assert (len(labels), len(mean)) == (3 + 2 * 3, 3 + 2 * 5 * 2) and "mean AP" in notes[0]
    show(Path("leaderboard.csv"))
    by_snr = capsys.readouterr().out.splitlines()[3].split()
    board = study.table("leaderboard.csv")
    assert list(map(float, by_snr[1:])) == list(board["mean_ap"][board["recipe"] == by_snr[0]][1:])


def test_repeats_are_averaged_in_a_blend_that_is_split_by_clip():
    forest = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 3}}
    recipes = {
        name: each | {"enabled": False} for name, each in (RECIPES | {"forest": forest}).items()
    }
    recipes["both"] = {"blend": {"forest": 3, "nearest": 1}}
    noise = {"test": "noise", "train": None, "scenes": "hiss", "snr_db": 10}
    study = built(recipes=recipes, repeats=2, split={"by": "clip"}, noise=noise)
    arrays, aps = study["scores/both/hiss_10.npz"], []
    weights = study.table("clips.csv")["weight"].to_numpy()[arrays["clip"]]
    for repeat in (0, 1):
        rows = (arrays["repeat"] == repeat) & (arrays["truth"][:, 1] >= 0)
        given = arrays["truth"][rows, 1], arrays["scores"][rows, 1]
        aps.append(average_precision_score(*given, sample_weight=weights[rows]))
    ours = study.table("detection.csv").query("label == 'owl' and unit == 'window'")["ap"].iloc[-1]
    assert aps[0] != aps[1] and ours == pytest.approx(np.mean(aps), abs=1e-4)
    assert "thresholds from folds of its own" in words(study)


def test_bags_alone_give_every_output_and_rank_by_recording():
    bags = built(corpus=["data/bags.csv"], noise={"test": None, "train": "noise"})
    made = {name: bags[name] for name in usual_outputs(bags.graph.study)}
    assert pd.read_csv(io.BytesIO(made["accuracy.csv"])).empty
    assert NO_ACCURACY in json.loads(made["accuracy.json"])["notes"]
    board = bags.table("leaderboard.csv")
    assert list(board["mean_ap"]) == list(means(bags, "recording")["ap"])
    assert board["accuracy"].isna().all() and means(bags)["ap"].isna().all()
    assert "ranked by recording" in words(bags)


def test_one_species_makes_a_page_and_guessing_is_at_chance():
    guess = {"guess": {"feature": "mfcc", "classifier": "sklearn.dummy:DummyClassifier"}}
    one = built(labels=["owl"], noise={"test": None, "train": None}, recipes=guess)
    assert json.loads(one["accuracy.json"])["at_chance"]
    assert "has 1 label," in words(one) and "This study is at chance" in words(one)


def test_a_study_that_names_says_what_it_dropped_and_why_it_has_no_detection_csv():
    naming = built(task="naming", noise={"test": None})
    with pytest.raises(BarkwaveError, match="names one class a clip"):
        naming["detection.csv"]
    # Of twelve windows a recording, two recordings have one where the owl and the wren overlap.
    top = words(naming).partition("Figures in brackets")[0]
    assert "of the 144 windows" in top and ": 2 hold several" in top
    assert "2 background recordings" in top
