"""Studies of windows that hold several labels, or none."""

from pathlib import Path

import numpy as np
import pytest
from references.deployed import record, save, soundscape
from sklearn.metrics import average_precision_score

from barkwave.core.truth import PRESENT, SOMEWHERE
from barkwave.deploy import load_model
from barkwave.deploy.build import refitted
from barkwave.errors import BarkwaveError
from barkwave.study.artifact import closure
from barkwave.study.steps import detect
from barkwave.study.store import Store

CALLS = [(0.5, 2.0, "owl"), (1.5, 3.0, "wren"), (4.0, 5.0, "crow")]
LOGISTIC = {"feature": "log-mel", "classifier": "logistic"}


def write_scapes(calls_of, timed=True, count=6):
    rows = ["path,label,start_s,end_s"]
    for take in range(count):
        record(Path(f"data/scapes/{take}.wav"), soundscape(6, calls_of(take), seed=take))
        rows += [f"{take}.wav,{c},{f'{a},{b}' if timed else ','}" for a, b, c in calls_of(take)]
        rows += [f"{take}.wav,background,,"] * (not calls_of(take))
    Path("data/scapes/manifest.csv").write_text("\n".join(rows))


@pytest.fixture
def study(graph_of):
    def make(recipe=LOGISTIC, **changes):
        given = {"corpus": "data/scapes", "paper": None, "split": {"evaluate": "all"}}
        given |= {"noise": {"test": "data/noise", "train": None, "snr_db": [10]}}
        return graph_of(**{"recipes": {"it": recipe}} | given | changes)

    return make


def clean_scores(graph):
    scores = np.empty((len(graph.table), len(graph.labels)))
    for cell in graph.all_cells(graph.recipes, graph.conditions[:1]):
        scores[cell.clips] = Store().get(cell.scores)
    return scores


def test_windows_with_several_labels_or_none_are_kept_and_the_papers_drop_them(study):
    write_scapes(lambda take: CALLS)
    counts = study().table["label"].value_counts().to_dict()
    assert counts == {"background": 30, "owl": 12, "owl;wren": 6, "wren": 12, "crow": 12}
    assert set(study(task="naming").table["label"]) == {"owl", "wren", "crow"}


@pytest.mark.parametrize(
    "recipe",
    [
        LOGISTIC,
        {"feature": "log-mel", "classifier": {"name": "forest", "trees": 30, "candidates": "sqrt"}},
        {"feature": "log-mel", "classifier": "sklearn.svm:LinearSVC"},
    ],
    ids=["one against the rest", "from copies", "outside"],
)
def test_any_classifier_detects_two_animals_at_once_and_its_model_does_too(study, recipe):
    write_scapes(lambda take: CALLS)
    graph = study(recipe)
    present = Store().get(graph.detection.states) == PRESENT
    assert average_precision_score(present, clean_scores(graph)) > 0.95

    model = load_model(save(refitted(graph, "it"), Path("m.barkwave")))
    windows = soundscape(6, CALLS, seed=50).reshape(12, -1)
    named = model.presence(windows)[:, :3] >= model.header.thresholds
    assert named[[0, 3, 8]].tolist() == [[0, 0, 0], [0, 1, 1], [1, 0, 0]]
    assert model.has_heard(graph.sources.recordings[0].sound.digest) and not model.has_heard("0")


def test_a_model_learns_from_bags_which_windows_hold_each_label(study):
    write_scapes(lambda take: np.delete(np.array(CALLS, object), take % 3, 0).tolist(), False, 12)
    graph = study()
    states, scores = Store().get(graph.detection.states), clean_scores(graph)
    assert (states == SOMEWHERE).sum(axis=1).tolist() == [2] * len(states)
    middles = graph.table["start_s"].to_numpy() + 0.25
    for start, end, label in CALLS:
        bagged = states[:, graph.labels.index(label)] == SOMEWHERE
        really = ((middles > start) & (middles < end))[bagged]
        assert average_precision_score(really, scores[bagged, graph.labels.index(label)]) > 0.9
    assert Store().get(graph.all_predictions).empty


def test_a_blend_that_never_heard_background_gives_a_model_that_opens(study):
    write_scapes(lambda take: CALLS[: take % 3] + CALLS[take % 3 + 1 :], timed=False)
    forest = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 3}}
    graph = study(recipes={"a": LOGISTIC, "b": forest, "it": {"blend": {"a": 1, "b": 1}}})
    model = load_model(save(refitted(graph, "it"), Path("m.barkwave")))
    assert model.predict_proba(soundscape(0.5, [])[None]).shape == (1, 3)


def test_a_label_that_is_never_absent_is_refused(study):
    write_scapes(lambda take: [CALLS[0], CALLS[1 + take % 2]], timed=False)
    with pytest.raises(BarkwaveError, match="needs sound without it"):
        clean_scores(study())


def test_long_background_does_not_lengthen_whole_clips(study):
    record(Path("data/calls/background/a.wav"), soundscape(12, []))
    graph = study(corpus="data/calls", clips={"seconds": "whole"})
    assert graph.framing.seconds == 3 and (graph.table["label"] == "background").sum() == 4
    with pytest.raises(BarkwaveError, match=r"clips\.hop"):
        study(corpus="data/calls", clips={"seconds": "whole", "hop": 1e-9})


def test_a_table_among_the_noise_is_named(study):
    Path("data/noise/hiss/take.txt").write_text("1\t2\towl\n")
    with pytest.raises(BarkwaveError, match=r"noise\.test: hiss/take\.wav has a table"):
        study(corpus="data/calls")


def test_one_species_and_background_make_a_study(study):
    write_scapes(lambda take: [(0, 6, "owl")] * (take % 2), timed=False)
    graph = study()
    rows = Store().get(graph.all_predictions)
    assert graph.labels == ["owl"] and set(rows["label"]) == {"owl", "background"}
    assert (rows["label"] == rows["predicted"])[rows["noise"] == "clean"].mean() > 0.9
    assert graph.table.groupby("label")["fold"].nunique().tolist() == [3, 3]
    with pytest.raises(BarkwaveError, match="at least two classes"):
        study(task="naming")


def test_no_fit_hears_its_test_clips_or_the_test_noise(study):
    write_scapes(lambda take: CALLS)
    recipe = LOGISTIC | {"more_clips": {"per_recording": 8, "hop": 0.25}}
    graph = study(recipe, noise={"test": "data/noise", "snr_db": [0]})
    for fold in graph.folds:
        behind = closure([graph.model(graph.recipes["it"], fold).fitted])
        assert not set(behind) & set(graph.scenes["hiss"])
        learned = set()
        for truth in (each for each in behind if each.step is detect.shard_truth):
            frames = truth.arguments["shard"]
            sources = Store().get(frames)["source"][Store().get(truth)[0]]
            learned |= {frames.arguments["sounds"][source].sound.digest for source in sources}
        assert learned == set(graph.table["sound"][~graph.in_fold(fold)])


@pytest.mark.parametrize("evaluate", ["all", 1])
def test_no_clip_has_a_say_in_its_own_thresholds(study, evaluate):
    write_scapes(lambda take: CALLS)
    graph = study(split={"evaluate": evaluate})
    chosen = graph.detection.thresholds(graph.recipes["it"])
    given = {name: Store()._resolve(each) for name, each in chosen.arguments.items()}
    own = (graph.table["path"] == graph.table["path"][graph.in_fold(0)].iloc[0]).to_numpy()
    before = chosen.step(**given)
    after = chosen.step(**given | {"states": np.where(own[:, None], 1, given["states"])})
    np.testing.assert_array_equal(before[own], after[own])
    assert np.nanmax(np.abs(before - after)) > 0.01


def test_false_detections_are_events_an_hour(study):
    write_scapes(lambda take: CALLS)
    record(Path("data/owls/owls/a.wav"), soundscape(36, [(2, 5, "owl"), (20, 21, "owl")], seed=9))
    graph = study(noise={"test": "data/owls", "train": None, "snr_db": [0]})
    rates = Store().get(graph.detection.false_per_hour(graph.recipes["it"], "owls"))
    assert rates.tolist() == pytest.approx([0, 200, 0])
