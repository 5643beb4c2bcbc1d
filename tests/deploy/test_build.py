import shutil

import numpy as np
import pytest
from barkwave.deploy.background import all_background, divided_background
from hypothesis import given
from hypothesis import strategies as st
from projects import write_corpus, write_noise
from references.deployed import SCANNER, graph_of, record, save, soundscape
from sklearn.metrics import f1_score

from barkwave.deploy import load_model, predict, thresholds
from barkwave.deploy.build import model_view
from barkwave.errors import BarkwaveError
from barkwave.study.artifact import closure
from barkwave.study.steps import classify
from barkwave.study.store import Store

NO_NOISE = {"test": None, "train": None}


def published(recipes=None, **study):
    graph = graph_of(recipes or {"scanner": SCANNER}, **study)
    return graph, model_view(list(graph.recipes)[-1])(graph)


def noises_behind(*artifacts):
    sounds = (each.arguments.get("sound") for each in closure(artifacts))
    return {sound.path.parent.name for sound in sounds if sound}


def test_the_published_fit_has_all_clips_and_no_test_noise_reaches_it_or_the_thresholds(inside):
    network = {"feature": "log-mel", "classifier": "mel-cnn"}  # which validates in a study
    graph, file = published({"network": network}, split={"by": "clip"})
    fit, calibration = file.arguments["members"][0].learned, file.arguments["calibration"]
    parts = [part for part in fit.arguments["training"] if isinstance(part, classify.Part)]
    assert sum(len(part.rows) for part in parts) == 2 * len(graph.table)  # clean, and in noise
    assert noises_behind(fit) == noises_behind(calibration) == {"rain", "surf", "wind"}

    (trial,) = (each for each in closure([calibration]) if each.step is classify.fit)
    held_noise = noises_behind(calibration.arguments["noise"][0][0].arguments["features"])
    assert held_noise and not held_noise & noises_behind(trial)

    def groups(parts):
        shards = {shard.frames: number for number, shard in enumerate(graph.shards)}
        table = graph.table.set_index(["shard", "row"])["group"]
        return {
            table[shards[frames], row]
            for part in parts
            if isinstance(part, classify.Part)
            for frames in shards.keys() & closure([part.features])
            for row in part.rows
        }

    validated = groups(calibration.arguments["calls"][0][0].arguments["parts"])
    assert len(validated) == 3
    assert groups(trial.arguments["training"]) == set(graph.table["group"]) - validated


def test_without_any_background_there_is_no_such_class(inside, tmp_path):
    _, file = published(noise=NO_NOISE)
    header = load_model(save(file, tmp_path / "m.barkwave")).header
    assert header.classes == ("crow", "owl", "wren")
    assert all(0 < each < 1 for each in header.thresholds)


def test_the_users_background_recordings_are_learned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "data" / "calls")
    hum = soundscape(20, []) + 0.3 * np.sin(2 * np.pi * 2500 * np.arange(160_000) / 8000)
    record(tmp_path / "data/calls/background/pump.wav", hum[:120_000])
    _, file = published(noise=NO_NOISE)
    loaded = load_model(save(file, tmp_path / "m.barkwave"))
    assert predict(loaded, record(tmp_path / "hum.wav", hum[120_000:]))[0].label == "background"
    assert loaded.header.about["validation"]["background_windows"] == 10  # its last third


def test_background_that_is_also_training_noise_is_not_both_heard_and_held(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "data" / "calls")
    write_noise(tmp_path / "data/calls/background", scenes=("rain", "surf", "wind"))
    graph, _ = published(noise={"test": None, "train": "data/calls/background"})
    heard, held = (
        noises_behind(*(audio.clips for audio in side.empty))
        for side in divided_background(graph, np.zeros(len(graph.table), bool))
    )
    assert held and not heard & held
    assert len(all_background(graph).empty) == 1  # as noise, and not again as recordings


def test_a_blend_is_published_with_one_noise_file(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(project / "data" / "calls", tmp_path / "data" / "calls")
    write_noise(tmp_path / "data" / "training")
    lda = {"feature": "band-energy", "classifier": "lda"}
    recipes = {"forest": SCANNER, "lda": lda, "both": {"blend": {"forest": 1, "lda": 1}}}
    graph, file = published(recipes, noise={"test": None, "train": "data/training"})
    loaded = load_model(save(file, tmp_path / "m.barkwave"))
    assert len(loaded.header.members) == 2
    assert predict(loaded, "data/calls/wren/0.wav")[0].label == "wren"

    heard, held = divided_background(graph, np.zeros(len(graph.table), bool))
    pieces = [Store().get(each.noises[0]) for each in (heard, held)]
    np.testing.assert_array_equal(np.concatenate(pieces), Store().get(graph.training.noises[0]))


def test_the_gaps_between_annotations_are_background(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = [(1, 3, "owl"), (6, 8, "wren")]
    for take in range(4):
        record(tmp_path / f"data/calls/{take}.wav", soundscape(10, calls, seed=take))
        track = "".join(f"{start}\t{end}\t{label}\n" for start, end, label in calls)
        (tmp_path / f"data/calls/{take}.txt").write_text(track)
    graph, file = published(noise=NO_NOISE)
    assert load_model(save(file, tmp_path / "m.barkwave")).header.background
    assert np.abs(Store().get(all_background(graph).gaps[0].clips)).max() < 0.1

    validation = graph.table["path"].to_numpy() == "2.wav"
    heard, held = (
        Store().get(each.gaps[0].clips) for each in divided_background(graph, validation)
    )
    assert len(held) == 12  # 6 s of that recording
    assert not {row.tobytes() for row in heard} & {row.tobytes() for row in held}


def test_facts_are_watched_and_keyed_by_content(inside, tmp_path):
    keys = []
    for name, text in [("a", "Tawny"), ("b", "Tawny"), ("a", "Barn")]:
        (path := tmp_path / f"{name}.csv").write_text(f"label,name\nowl,{text}\n")
        graph, file = published(facts=str(path))
        assert path in graph.sources.watched
        keys.append(file.key)
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "cannot be read"),
        ("species,name\nowl,Tawny\n", "column named 'label'"),
        ("label\nowl\n", "columns beside"),
        ("label,Score\nowl,1\n", "Rename"),
        ("label,name\nowl,Tawny\nowl,Barn\n", "line 3.*two rows"),
        ("label,name\nwolf,Wolf\n", "none of the corpus's labels"),
    ],
)
def test_bad_facts_are_refused_before_any_work(inside, tmp_path, text, message):
    path = tmp_path / "facts.csv"
    if text:
        path.write_text(text)
    with pytest.raises(BarkwaveError, match=f"facts: .*{message}"):
        graph_of({"scanner": SCANNER}, facts=str(path))


@given(st.integers(0, 1000))
def test_no_threshold_has_a_better_f1(seed):
    random = np.random.default_rng(seed)
    scores, weights = random.integers(1, 6, 30) / 5, random.uniform(1, 3, 30)
    truth = np.append(random.random(29) < scores[:29], True)
    found = thresholds.best_f1(scores, truth, weights)
    f1 = [f1_score(truth, scores >= t, sample_weight=weights) for t in [found, *set(scores)]]
    assert f1[0] == pytest.approx(max(f1))


def test_a_label_with_few_clips_leans_on_the_pooled_threshold():
    def second_labels_threshold(clips):
        calls = np.array([[0.9, 0.0]] * 5000 + [[0.6, 0.0]] * 5000 + [[0.0, 0.2]] * clips)
        codes, none = np.repeat([0, 1], [10_000, clips]), np.empty((0, 2))
        gaps = np.array([[0.4, 0.0]] * 10)
        return thresholds.choose(calls, codes, none, gaps)["thresholds"][1]

    assert second_labels_threshold(1) == pytest.approx(0.5, abs=0.02)  # pooled
    assert second_labels_threshold(1000) == pytest.approx(0.1, abs=0.02)  # its own


def test_noise_sets_a_floor_under_the_thresholds_and_gaps_do_not():
    calls, codes, none = np.eye(2).repeat(50, 0) * 0.5, np.repeat([0, 1], 50), np.empty((0, 2))
    empty = np.zeros((1000, 2))
    empty[:20, 0] = np.linspace(0.6, 0.9, 20)
    as_noise = np.array(thresholds.choose(calls, codes, empty, none)["thresholds"])
    assert (empty >= as_noise).any(axis=1).mean() == thresholds.FALSE_SHARE
    assert max(thresholds.choose(calls, codes, none, empty)["thresholds"]) < 0.5
