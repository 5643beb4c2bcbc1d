"""The recipes that start from a pretrained model's own scores, with stand-in graphs."""

import hashlib
from collections import Counter

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from projects import tiny_params, write_corpus, write_noise
from references.deployed import fold_model
from references.models import logits_of, write_birdnet_2, write_perch
from scipy.special import expit

from barkwave.audio.prepare import prepare
from barkwave.deploy import load_model
from barkwave.errors import BarkwaveError
from barkwave.features import Embedding
from barkwave.project import TEMPLATE
from barkwave.report.about import notes
from barkwave.report.answer import answer
from barkwave.report.views import standing
from barkwave.runner.studies import Studies
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Jobs, Needs
from barkwave.study.params import load_params
from barkwave.study.store import Store

SHIPPED = yaml.safe_load((TEMPLATE / "params.yaml").read_bytes())["studies"]["field"]["recipes"]
PEER = {"pretrained": SHIPPED["pretrained"]}
ADAPTED = SHIPPED["adapted"] | {"augment": {"copies": 1}}


def params_of(recipes, **study):
    defaults = {
        "paper": None,
        "embedding_model": "perch.onnx",
        "clips": {"seconds": 0.5, "per_recording": 2},
        "noise": {"test": "data/noise", "train": "data/training", "snr_db": [0]},
    }
    return tiny_params(recipes=recipes, **defaults | study)


def graph_of(recipes, **study):
    return Graph("animals", load_params(params_of(recipes, **study)).studies["animals"], 0)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The corpus has a crow, an owl and a wren. The model spells the last otherwise."""
    monkeypatch.chdir(tmp_path)
    write_corpus(tmp_path / "data" / "calls")
    write_noise(tmp_path / "data" / "noise")
    write_noise(tmp_path / "data" / "training", ("rain", "wind"), seed=1)
    write_perch(tmp_path / "perch.onnx", classes=4)
    (tmp_path / "labels.csv").write_text("inat2024_fsd50k\nOwl\nDog\nWrenny\nCrow\n")
    # Noise alone is most of what so small a study would embed.
    monkeypatch.setattr("barkwave.study.detectors.CALIBRATION_WINDOWS", 12)


@pytest.mark.parametrize("task", ["detection", "naming"])
def test_the_peer_gives_the_models_own_scores_and_none_for_a_label_that_it_lacks(task):
    graph = graph_of(PEER, task=task, sample_rate=32_000)
    tested, model = graph.in_fold(0), graph.model(graph.recipes["pretrained"], 0)
    scores = Store().get(graph.scores(model, tested, Condition()))
    clips = np.concatenate([Store().get(a.clips)[r] for a, r in graph.audio(tested, Condition())])
    windows = np.pad(prepare(clips, 32_000, 32_000, True), ((0, 0), (0, 144_000)))
    windows -= windows.mean(axis=1, keepdims=True)
    own = np.array([logits_of(0.25 * each / abs(each).max(), 4)[[3, 0]] for each in windows])
    odds = np.exp(own)
    expected = expit(own) if task == "detection" else odds / odds.sum(axis=1, keepdims=True)
    assert_allclose(scores[:, :2], expected, atol=1e-4)
    assert not scores[:, 2].any()


def test_unmatched_labels_are_told_at_the_start_and_in_the_notes(tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("inat2024_fsd50k\nOwl\nDog\nWren one\nCrow\n")
    (tmp_path / "facts.csv").write_text("label,name\nwren,Wren ones\n")
    studies = Studies(params_of(PEER, facts="facts.csv"))
    studies._note("animals")
    graph = studies.graph("animals")
    for said in capsys.readouterr().err, " ".join(notes(graph)):
        assert "no class for wren (near: Wren one)." in said
    assert "labels.csv" in {path.name for path in graph.sources.watched}


def test_a_name_in_the_facts_matches_the_label_and_starts_its_jobs_again(tmp_path):
    write_birdnet_2(tmp_path / "birdnet.tflite")
    (tmp_path / "en_us.txt").write_text("A b_Owl\nC d_Crow\nE f_Eurasian Wren\n")
    (tmp_path / "facts.csv").write_text("label,name\nwren,Eurasian Wren\n")
    graphs = [
        graph_of(PEER, embedding_model="birdnet.tflite", facts=f) for f in (None, "facts.csv")
    ]
    assert [len(each.unmatched(each.recipes.values())) for each in graphs] == [1, 0]

    def keys(stage):
        return [{j.key for j in Jobs(g).needed(Needs(stage, ["pretrained"]))} for g in graphs]

    assert set.isdisjoint(*keys("classify"))
    assert keys("features")[0] == keys("features")[1]


def test_each_sound_is_embedded_once_however_many_recipes_use_it(monkeypatch):
    embedded, transform = Counter(), Embedding._transform

    def counting(self, clips):
        embedded.update(hashlib.sha256(clip.tobytes()).digest() for clip in clips)
        return transform(self, clips)

    monkeypatch.setattr(Embedding, "_transform", counting)
    recipes = PEER | {
        "adapted": ADAPTED,
        "more-copies": ADAPTED | {"augment": {"copies": 2}},
        "loose": ADAPTED | {"classifier": {"name": "adapted", "penalty": 0.1}},
        "both": {"blend": {"adapted": 1, "pretrained": 1}},
    }
    graph = graph_of(recipes, split={"folds": 3, "evaluate": "all"})
    jobs = Jobs(graph)
    jobs.needed(Needs("classify", list(recipes)))
    for job in jobs.known.values():
        store = Store()
        for each in job.artifacts(job.goals(), []):
            store.make(each)
    # Two ways to listen, to clips that are clean, in the test noise and in unheard noise.
    assert len(embedded) > 2 * 3 * len(graph.table)
    assert Counter(embedded.values()).keys() == {1}


def test_the_answer_gives_the_lead_over_the_peer_and_a_saved_blend_scores_as_in_the_study(tmp_path):
    forest = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 20}}
    recipes = PEER | {"adapted": ADAPTED, "forest": forest}
    recipes["both"] = {"blend": {"adapted": 1, "forest": 1}}
    graph = graph_of(recipes, split={"folds": 3, "evaluate": "all"})
    found = Store()._resolve(standing(graph))
    lead = -found.ranked().set_index("recipe").loc["pretrained", "diff"]
    said = " ".join(answer(found, []).sentences)
    assert f"Its lead over pretrained, the model as it ships, is {lead:.3f} (" in said

    loaded = load_model(fold_model(graph, "both", tmp_path / "both.barkwave"))
    (cell,) = graph.cells("both", graph.recipes["both"], 0, [Condition()])
    pieces = graph.audio(graph.in_fold(0), Condition())
    clips = np.concatenate([Store().get(audio.clips)[rows] for audio, rows in pieces])
    assert_allclose(loaded.presence(clips)[:, :3], Store().get(cell.scores), atol=1e-5)
    assert [loaded.header.hop(overlap) for overlap in (0, 0.5, 0.75)] == [4000, 3000, 1500]


def test_the_models_scores_need_its_feature():
    with pytest.raises(BarkwaveError, match=r"recipes\.odd: .* needs `embedding`"):
        graph_of({"odd": {"feature": "mfcc", "classifier": "adapted"}})
