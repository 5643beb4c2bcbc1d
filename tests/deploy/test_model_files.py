import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from references.deployed import SCANNER, fold_model, graph_of
from safetensors import safe_open

from barkwave.deploy import load_model
from barkwave.deploy.build import model_view
from barkwave.deploy.container import read_contents, to_bytes
from barkwave.errors import BarkwaveError
from barkwave.features.mfcc import MFCC
from barkwave.study.store import Store

RECIPES = {
    "forest": SCANNER | {"enhancer": "stsa"},
    "lda": {"feature": "band-energy", "classifier": "lda", "sample_rate": 4000, "normalise": False},
    "network": {"feature": "log-mel", "classifier": {"name": "mel-cnn", "epochs": 1}},
    "blend": {"blend": {"forest": 2, "lda": 1}},
}


def assert_predicts_as_recorded(graph, name, loaded):
    for condition in graph.conditions:
        recorded = Store().get(graph.predictions({name: graph.recipes[name]}, [condition]))
        pieces = graph.audio(graph.in_fold(0), condition)
        scores = np.concatenate(
            [loaded.predict_proba(Store().get(audio.clips)[rows]) for audio, rows in pieces]
        )
        assert np.take(loaded.header.classes, scores.argmax(1)).tolist() == list(recorded.predicted)
        np.testing.assert_array_equal(scores.max(axis=1), recorded.score)


@pytest.mark.parametrize("name", RECIPES)
def test_a_folds_model_predicts_exactly_what_the_study_recorded(inside, tmp_path, name):
    graph = graph_of(RECIPES)
    loaded = load_model(fold_model(graph, name, tmp_path / "fold.barkwave"))
    assert_predicts_as_recorded(graph, name, loaded)


def test_an_embedding_model_travels_inside(inside, tmp_path):
    from onnx import TensorProto, helper, numpy_helper

    weights = np.random.default_rng(0).standard_normal((4000, 8), dtype=np.float32)
    network = helper.make_graph(
        [helper.make_node("MatMul", ["wave", "weights"], ["out"])],
        "probe",
        [helper.make_tensor_value_info("wave", TensorProto.FLOAT, [1, 4000])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [1, 8])],
        [numpy_helper.from_array(weights, "weights")],
    )
    onnx = helper.make_model(network, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (file := tmp_path / "private name.onnx").write_bytes(onnx.SerializeToString())
    recipe = {"feature": {"name": "embedding", "model_rate": 8000}, "classifier": "logistic"}
    graph = graph_of({"probe": recipe}, embedding_model=str(file))
    path = fold_model(graph, "probe", tmp_path / "probe.barkwave")
    assert b"private name" not in path.read_bytes()

    file.rename(tmp_path / "away")
    loaded = load_model(path)
    (tmp_path / "away").rename(file)
    assert_predicts_as_recorded(graph, "probe", loaded)

    header, arrays = opened(path)
    header["members"][0]["feature"]["model"] = str(file)
    path.write_bytes(to_bytes(header, arrays))
    with pytest.raises(BarkwaveError, match="names a file that it does not hold"):
        load_model(path)


def test_a_transfer_network_needs_no_starting_weights_once_saved(inside, tmp_path):
    from barkwave.classify.neural.backbones import BACKBONES
    from barkwave.classify.neural.training import weights

    file = tmp_path / "start.safetensors"
    safetensors.numpy.save_file(weights(BACKBONES["squeezenet"](1000)), file)
    classifier = {"name": "transfer", "network": "squeezenet", "file": str(file), "epochs": 1}
    graph = graph_of({"tuned": {"feature": "log-mel", "classifier": classifier}})
    path = fold_model(graph, "tuned", tmp_path / "tuned.barkwave")
    file.unlink()
    clips = np.random.default_rng(0).standard_normal((2, 4000))
    np.testing.assert_allclose(load_model(path).predict_proba(clips).sum(axis=1), 1, atol=1e-5)


def test_the_file_holds_every_setting_the_facts_and_the_studys_scores(model, inside):
    header = load_model(model).header
    assert header.classes == ("crow", "owl", "wren", "background")
    assert set(header.members[0].feature) == {"name", *MFCC().get_params()} - {"sample_rate"}
    assert header.facts_of("owl") == {"Name": 'Tawny; "brown"', "Status": "=1+1"}
    assert header.facts_of("crow") == {"Name": "", "Status": ""}
    assert "wolf" not in header.facts

    graph = graph_of({"scanner": SCANNER})
    noisy = Store().get(graph.predictions(graph.recipes, graph.conditions[1:]))
    stated = header.about["cross_validated"]["overall"]["accuracy"]
    assert stated == pytest.approx(100 * (noisy.label == noisy.predicted).mean(), abs=0.01)


def test_a_cold_build_elsewhere_gives_the_same_bytes(model, project, tmp_path, monkeypatch):
    shutil.copytree(project / "data", tmp_path / "data")
    shutil.copy(project / "facts.csv", tmp_path)
    monkeypatch.chdir(tmp_path)
    graph = graph_of({"scanner": SCANNER}, facts="facts.csv")
    assert Store().get(model_view("scanner")(graph)) == model.read_bytes()


def opened(path):
    with safe_open(path, "numpy") as file:
        return json.loads(file.metadata()["barkwave"]), read_contents(path).arrays


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_damaged_and_foreign_files_are_refused(model, tmp_path):
    whole = model.read_bytes()
    contents = {
        b"": "not a barkwave model",
        whole[:-10]: "damaged",
        whole[:-10] + bytes([whole[-10] ^ 1]) + whole[-9:]: "checksum",
        whole.replace(b"crow", b"crop"): "checksum",
        safetensors.numpy.save({"weights": np.ones(3)}): "not a barkwave model",
        pickle.dumps(Touches(tmp_path / "ran")): "not a barkwave model",
    }
    for content, message in contents.items():
        (path := tmp_path / "bad.barkwave").write_bytes(content)
        with pytest.raises(BarkwaveError, match=rf"bad\.barkwave.*{message}"):
            load_model(path)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(BarkwaveError, match="no model file"):
        load_model(tmp_path / "absent.barkwave")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda h, a: h.update(version=99, future=1), "version 99.*Upgrade"),
        (lambda h, a: h["clips"].update(length=10**12), "clips.length"),
        (lambda h, a: h.update(thresholds=[0.5]), "one threshold"),
        (lambda h, a: h.update(bands_hz=[[1, 2, 3]]), "one band"),
        (lambda h, a: h.update(background=False), "classes are not its labels"),
        (lambda h, a: h["members"][0]["feature"].update(name="os:system"), "os:system cannot"),
        (lambda h, a: h["members"][0]["classifier"].update(trees=10**9), "trees"),
        (lambda h, a: h["members"][0].update(input_shape=[7]), "shape"),
        (lambda h, a: a.update({"0/learned/presence": np.ones(1)}), "not learned state"),
        (lambda h, a: a["0/learned/models_/0.nodes"].fill(127), "damaged"),
    ],
)
def test_a_header_or_arrays_that_cannot_be_used_are_refused(model, tmp_path, edit, message):
    header, arrays = opened(model)
    edit(header, arrays)
    (path := tmp_path / "edited.barkwave").write_bytes(to_bytes(header, arrays))
    with pytest.raises(BarkwaveError, match=f"(?s){message}"):
        load_model(path)
