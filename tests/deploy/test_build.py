import shutil

import numpy as np
import pytest
from projects import write_corpus, write_noise
from references.deployed import SCANNER, graph_of, record, save, soundscape

from barkwave.deploy import load_model, predict
from barkwave.deploy.build import model_view
from barkwave.errors import BarkwaveError
from barkwave.study.artifact import closure
from barkwave.study.steps import detect
from barkwave.study.store import Store

NO_NOISE = {"test": None, "train": None}


def published(recipes=None, **study):
    graph = graph_of(recipes or {"scanner": SCANNER}, **study)
    return graph, model_view(list(graph.recipes)[-1])(graph)


def noises_behind(*artifacts):
    sounds = (each.arguments.get("sound") for each in closure(artifacts))
    return {sound.path.parent.name for sound in sounds if sound}


def fits_behind(*artifacts):
    return [each for each in closure(artifacts) if each.step is detect.fit]


def test_thresholds_come_from_the_studys_own_folds_and_from_noise_that_those_did_not_hear(inside):
    graph, file = published(paper=None, split={"evaluate": "all"})
    refit, calibration = file.arguments["members"][0].learned, file.arguments["calibration"]
    assert set(fits_behind(calibration)) == set(fits_behind(graph.all_predictions))
    assert len(fits_behind(file)) == 4
    assert noises_behind(refit) == noises_behind(calibration) == {"rain", "surf", "wind"}
    assert sum(len(Store().get(each)[0]) for each in refit.arguments["training"][1]) > 2 * 60

    for fold in calibration.arguments["folds"]:
        for scores in (fold.noise, fold.versions[1]):
            (scored,) = scores.arguments["scores"]
            heard = noises_behind(*(part.features for part in scored.arguments["parts"]))
            assert len(heard) == 1 and not heard & noises_behind(*fits_behind(scored))


def test_a_papers_study_by_clip_still_takes_thresholds_from_whole_groups(inside):
    graph, file = published(split={"by": "clip"})
    table = Store().get(file.arguments["calibration"].arguments["table"])
    assert graph.table.groupby("group")["fold"].nunique().max() > 1
    assert table.groupby("group")["fold"].nunique().max() == 1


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


def test_background_that_is_also_training_noise_counts_only_as_noise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "data" / "calls")
    write_noise(tmp_path / "data/calls/background", scenes=("rain", "surf", "wind"))
    graph, _ = published(paper=None, noise={"test": None, "train": "data/calls/background"})
    assert "background" not in set(graph.table["label"])


def test_a_blend_is_published_with_one_noise_file(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(project / "data" / "calls", tmp_path / "data" / "calls")
    write_noise(tmp_path / "data" / "training")
    lda = {"feature": "band-energy", "classifier": "lda"}
    recipes = {"forest": SCANNER, "lda": lda, "both": {"blend": {"forest": 1, "lda": 1}}}
    graph, file = published(recipes, paper=None, noise={"test": None, "train": "data/training"})
    loaded = load_model(save(file, tmp_path / "m.barkwave"))
    assert len(loaded.header.members) == 2
    assert predict(loaded, "data/calls/wren/0.wav")[0].label == "wren"

    pieces = [Store().get(part) for (part,) in graph.training.noise_parts]
    np.testing.assert_array_equal(np.concatenate(pieces), Store().get(graph.training.noises[0]))


def test_the_gaps_between_annotations_are_background(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calls = [(1, 3, "owl"), (6, 8, "wren")]
    for take in range(4):
        record(tmp_path / f"data/calls/{take}.wav", soundscape(10, calls, seed=take))
        track = "".join(f"{start}\t{end}\t{label}\n" for start, end, label in calls)
        (tmp_path / f"data/calls/{take}.txt").write_text(track)
    _, file = published(noise=NO_NOISE)
    loaded = load_model(save(file, tmp_path / "m.barkwave"))
    gap = record(tmp_path / "gap.wav", soundscape(3, [], seed=9))
    assert predict(loaded, gap)[0].label == "background"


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
