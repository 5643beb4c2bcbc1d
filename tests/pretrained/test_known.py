"""Known models get their own rate, window, level and output, and hand out their classifiers."""

import numpy as np
import pytest
import soxr
from references import models
from references.models import Tflite, embedding_of, logits_of, own_logits, random

from barkwave.errors import BarkwaveError
from barkwave.features.embedding import Embedding
from barkwave.pretrained.fast_birdnet import SHORT_WINDOW
from barkwave.pretrained.tflite_file import TfliteFile

NAMES = ["Turdus merula", "Strix aluco", "Pica pica"]
WANTED = ["pica_pica", "Vulpes vulpes", "Turdus merula"]


def logits(feature, clips):
    head = feature.head(WANTED)
    assert (head.labels, list(head.unmatched)) == (("pica_pica", "Turdus merula"), WANTED[1:2])
    return feature.set_params(classes=head.classes).transform(clips) @ head.weights.T + head.biases


def birdnet_2(folder, **variant):
    (folder / "model_Labels.txt").write_text("\n".join(f"{name}_Bird" for name in NAMES))
    return models.write_birdnet_2(folder / "model.tflite", **variant)


@pytest.fixture(scope="module")
def windows():
    """Noise that is whole, ends early, starts late, is dull or has an offset; and silence."""
    noise, time = random(144_000, seed=1), np.arange(144_000)
    dull = soxr.resample(noise[:12_000], 4000, 48_000) * np.hanning(144_000)
    rows = [noise, noise * (time < 90_000), noise * (time > 50_000), dull, noise + 9, 0 * noise]
    return np.array(rows, np.float32)


@pytest.mark.parametrize("half", [False, True])
def test_birdnet_2_gives_its_own_logits_without_its_interpreter(
    tmp_path, monkeypatch, windows, half
):
    feature = Embedding(model=birdnet_2(tmp_path, half=half), sample_rate=48_000)
    feature.transform(windows[:1])
    monkeypatch.delattr(TfliteFile, "runner")
    monkeypatch.delattr("ai_edge_litert.interpreter.Interpreter.invoke")
    found = logits(feature, windows)
    monkeypatch.undo()
    np.testing.assert_allclose(found, own_logits(feature.model, windows)[:, [2, 0]], atol=4e-5)
    assert feature.shape(100) == (1024,)  # so any list of labels shares the embeddings


@pytest.mark.parametrize("variant", [{"hops": (270, 280)}, {"hidden": True}], ids=str)
def test_a_variant_of_birdnet_2_that_is_built_otherwise_is_still_right(tmp_path, windows, variant):
    feature = Embedding(model=birdnet_2(tmp_path, **variant), sample_rate=48_000)
    assert feature.shape(100) == (1024,)
    expected = own_logits(feature.model, windows[:2])[:, [2, 0]]
    np.testing.assert_allclose(logits(feature, windows[:2]), expected, atol=1e-4)


def test_perch_hears_five_seconds_at_a_peak_of_a_quarter(tmp_path):
    (tmp_path / "labels.csv").write_text("\r\n".join(["inat2024_fsd50k", *NAMES, ""]))
    feature = Embedding(model=models.write_perch(tmp_path / "any.onnx"), sample_rate=32_000)
    clip = 3 * random(100_000) + 1
    window = np.pad(clip, (0, 60_000))
    window -= window.mean()
    window *= 0.25 / np.abs(window).max()
    rows = feature.transform([clip, 0 * clip])
    np.testing.assert_allclose(rows, [embedding_of(window, 1536), np.zeros(1536)], atol=1e-6)
    np.testing.assert_allclose(logits(feature, [clip])[0], logits_of(window, 3)[[2, 0]], atol=1e-5)


def test_birdnet_3_gives_its_second_output_for_three_seconds_and_logits_for_scores(tmp_path):
    names = NAMES + [f"Avis n{number}" for number in range(11_557)]
    table = ["idx;sci_name;com_name", *(f"{at};{name};Bird" for at, name in enumerate(names))]
    (tmp_path / "BirdNET+_V3.0-preview3.1_Global_11K_Labels.csv").write_text("\n".join(table))
    feature = Embedding(model=models.write_birdnet_3(tmp_path / "any.onnx"), sample_rate=32_000)
    halves = random(2, 96_000)
    expected = np.mean([embedding_of(half, 1280) for half in halves], axis=0)
    np.testing.assert_allclose(feature.transform([halves.ravel()])[0], expected, atol=1e-6)
    expected = np.mean([logits_of(half, 11_560)[[2, 0]] for half in halves], axis=0)
    np.testing.assert_allclose(logits(feature, [halves.ravel()])[0], expected, atol=1e-4)


def test_birdnet_3_is_recognised_as_a_tflite_file_of_any_length(tmp_path):
    op = Tflite(1)
    picked = op("GATHER", 0, 75 * np.arange(1280), options="Gather", axis=1, shape=(1, 1280))
    scores = op("GATHER", 0, np.arange(11_560), options="Gather", axis=1, shape=(1, 11_560))
    feature = Embedding(model=op.save(tmp_path / "any.tflite", scores, picked), sample_rate=32_000)
    np.testing.assert_allclose(
        feature.transform(random(1, 96_000)), random(1, 96_000)[:, ::75], atol=1e-6
    )


def test_a_model_that_only_resembles_a_known_one_must_state_its_rate(tmp_path):
    model = models.write_birdnet_3(tmp_path / "other.onnx", classes=500)
    with pytest.raises(BarkwaveError, match=r"other\.onnx.*`model_rate`"):
        Embedding(model=model).shape(100)
    model = models.write_perch(tmp_path / "perch.onnx")
    with pytest.raises(BarkwaveError, match="`model_rate`"):
        Embedding(model=model, recognise=False).shape(100)


@pytest.mark.parametrize(("rate", "speed", "hertz"), [(250_000, 0.125, 40_001), (1000, 20, 19.1)])
def test_speed_moves_a_call_to_where_the_model_hears(tmp_path, rate, speed, hertz):
    def call(hertz, rate, seconds):
        time = np.arange(round(rate * seconds)) / rate
        return np.sin(2 * np.pi * hertz * time) * np.hanning(len(time))

    model = models.write_birdnet_3(tmp_path / "any.onnx")
    feature = Embedding(model=model, sample_rate=rate, speed=speed)
    expected = embedding_of(call(hertz * speed, 32_000, 3), 1280)
    np.testing.assert_allclose(
        feature.transform([call(hertz, rate, 3 * speed)])[0], expected, atol=0.01
    )
    assert feature.highest_hz() == 15_000 / speed
    assert feature.head(NAMES).labels == ()  # no animal sounds like itself at that speed


def test_labels_that_are_missing_or_of_another_model_are_refused(tmp_path):
    model = models.write_perch(tmp_path / "any.onnx")
    with pytest.raises(BarkwaveError, match=r"labels\.csv beside it"):
        Embedding(model=model).head(NAMES)
    (names := tmp_path / "mine.txt").write_text("\n".join(NAMES[:2]))
    with pytest.raises(BarkwaveError, match="2 labels, but the model has 3"):
        Embedding(model=model, labels=names).head(NAMES)
    names.write_text("\n".join(NAMES[::-1]))
    assert Embedding(model=model, labels=names).head(NAMES).classes == (2, 1, 0)
    with pytest.raises(BarkwaveError, match="below 3"):
        Embedding(model=model, classes=(3,)).shape(100)


def test_the_least_padding_runs_birdnet_2_on_a_narrower_image_of_the_repeated_clip(tmp_path):
    def embedded(path, samples, pad):
        clips = random(1, samples)
        return Embedding(model=path, sample_rate=48_000, pad=pad).transform(clips)[0]

    path, odd = models.write_birdnet_2(tmp_path / "a.tflite"), tmp_path / "odd.tflite"
    narrow = models.write_birdnet_2(tmp_path / "narrow.tflite", samples=SHORT_WINDOW)
    whole = Embedding(model=narrow, sample_rate=48_000, model_rate=48_000, pad="repeat")
    np.testing.assert_allclose(
        embedded(path, 96_000, "least"), whole.transform(random(1, 96_000))[0], atol=1e-3
    )
    for each, samples in (path, 120_000), (models.write_birdnet_2(odd, hops=(277, 280)), 96_000):
        np.testing.assert_allclose(
            embedded(each, samples, "least"), embedded(each, samples, "repeat")
        )
