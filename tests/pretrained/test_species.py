"""`barkwave model`, with stand-in graphs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from references.deployed import record
from references.models import own_logits, random, write_birdnet_2, write_perch
from scipy.special import expit
from typer.testing import CliRunner

from barkwave.cli import app
from barkwave.deploy import load_model, predict, scan, species_model
from barkwave.errors import BarkwaveError

NAMES = "Strix aluco_Tawny Owl\nPica pica_Eurasian Magpie\nCurruca communis_Greater Whitethroat\n"


@pytest.fixture(scope="module")
def birdnet(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("birdnet")).joinpath("en_us.txt").write_text(NAMES)
    return write_birdnet_2(folder / "birdnet.tflite")


def test_a_list_gives_a_model_that_scores_and_scans_as_the_pretrained_one(birdnet, tmp_path):
    (species := tmp_path / "list.txt").write_bytes(
        b"\xef\xbb\xbfgreater whitethroat\r\n\r\n Strix aluco \r\nTawny Owl\r\n"
    )
    options = {"--pretrained": birdnet, "--species": species, "--out": tmp_path / "b.barkwave"}
    result = CliRunner().invoke(app, ["model", *(str(w) for p in options.items() for w in p)])
    assert "for 2 species" in result.output
    model = load_model(out := options["--out"])
    assert model.header.labels == ("greater whitethroat", "Strix aluco")
    assert model.header.thresholds == (0.1, 0.1)

    windows = 0.1 * random(2, 144_000)
    own = expit(own_logits(birdnet, windows)[:, [2, 0]])
    assert_allclose(model.presence(windows)[:, :2], own, atol=1e-3)
    whole = record(tmp_path / "a.wav", windows[0], 48_000, subtype="FLOAT")
    assert predict(model, whole)[0].label == model.header.labels[own[0].argmax()]

    paths = [whole, *(record(tmp_path / f"{r}.wav", windows[1], r) for r in (32_000, 16_000))]
    found = scan(out, paths, tmp_path / "found", cores=1, labels="tawny owl", threshold=1e-6)
    first = next(each for each in found.detections() if each.file.endswith("a.wav"))
    assert (first.label, first.duration_s) == ("Strix aluco", 3)
    assert first.score == pytest.approx(own[0, 1], abs=1e-3)
    assert [note.path[-9:] for note in found.notes] == ["16000.wav"]


@pytest.mark.parametrize(
    ("species", "threshold", "message"),
    [
        (["Pica pica", "Sylvia communis"], None, r"Sylvia communis \(near: Curruca communis"),
        (["", " "], None, "empty"),
        (["Pica pica"], 5, "--threshold"),
    ],
)
def test_a_bad_list_is_refused(birdnet, tmp_path, species, threshold, message):
    with pytest.raises(BarkwaveError, match=message):
        species_model(birdnet, species, tmp_path / "b.barkwave", threshold)
    assert not list(tmp_path.iterdir())


def test_a_model_without_a_usual_threshold_needs_one_and_no_file_is_replaced(tmp_path):
    perch, out = write_perch(tmp_path / "perch.onnx"), tmp_path / "p.barkwave"
    (tmp_path / "labels.csv").write_text("inat2024_fsd50k\nOwl\nDog\nCrow\n")
    with pytest.raises(BarkwaveError, match="Give a --threshold"):
        species_model(perch, ["crow"], out)
    species_model(perch, ["crow"], out, 0.9)
    assert load_model(out).presence(np.ones((1, 160_000))).shape == (1, 2)
    with pytest.raises(BarkwaveError, match="exists already"):
        species_model(perch, ["owl"], out, 0.9)
