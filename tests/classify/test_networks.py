import logging
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from safetensors.torch import save_file
from sklearn.base import clone
from torch import nn

from barkwave.classify import network as network_module
from barkwave.classify.mel_cnn import MelCNN
from barkwave.classify.neural import training
from barkwave.classify.neural.backbones import BACKBONES
from barkwave.classify.neural.mel_net import Colour
from barkwave.classify.neural.packet_net import HeldConvolution
from barkwave.classify.packet_cnn import PacketCNN
from barkwave.classify.transfer import Transfer
from barkwave.errors import BarkwaveError

SHAPE = (18, 18)
SCRATCH = {"input_shape": SHAPE, "pretrained": False, "batch": 12}


def stripes(count, seed, shape=SHAPE):
    """Noisy images whose bright band is low or high."""
    rng = np.random.default_rng(seed)
    images, y = rng.random((count, *shape), dtype=np.float32), np.arange(count) % 2
    images[y == 0, 1:5] += 3
    images[y == 1, 8:] += 3
    return images.reshape(count, -1), np.array(["low", "high"])[y]


def layers(model):
    return [type(layer).__name__ for layer in model._module]


@pytest.mark.parametrize(
    "model",
    [
        PacketCNN(input_shape=SHAPE, epochs=10, batch=8),
        MelCNN(input_shape=SHAPE, epochs=10, batch=8),
        MelCNN(input_shape=SHAPE, epochs=10, batch=8, optimiser="sgd", learning_rate=0.01),
        Transfer(network="squeezenet", epochs=15, learning_rate=1e-4, **SCRATCH),
        Transfer(network="shufflenet", epochs=20, **SCRATCH),
        Transfer(network="resnet18", epochs=8, learning_rate=1e-4, **SCRATCH),
    ],
    ids=["packet", "mel", "mel-sgd", "squeezenet", "shufflenet", "resnet18"],
)
def test_learns_and_is_restored_exactly(model):
    X, y = stripes(20, seed=1)
    model.fit(*stripes(24, seed=0), validation=stripes(6, seed=2))
    assert model.score(X, y) >= 0.9
    assert model.history_["validation_loss"][-1] < model.history_["validation_loss"][0]
    assert model.history_["accuracy"][-1] > 0.8
    scores = model.predict_proba(X)
    np.testing.assert_array_equal(clone(model).restore(model.learned()).predict_proba(X), scores)
    np.testing.assert_allclose(model.predict_proba(X[:1]), scores[:1], atol=1e-5)
    np.testing.assert_allclose(model.predict_proba(np.zeros_like(X)).sum(axis=1), 1, atol=1e-5)


def test_the_seed_alone_decides_the_result():
    X, y = stripes(8, seed=0)
    model, state = MelCNN(input_shape=SHAPE, epochs=2), torch.get_rng_state()
    first, other, again = (model.set_params(seed=s).fit(X, y).predict_proba(X) for s in (1, 2, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_gpu_with_an_outdated_driver_leaves_the_work_to_the_cpu(monkeypatch):
    def too_old():
        raise RuntimeError("The NVIDIA driver on your system is too old")

    X, y = stripes(8, seed=0)
    model = MelCNN(input_shape=SHAPE, epochs=2)
    expected = clone(model).fit(X, y).predict_proba(X)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda.random, "_lazy_init", too_old)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=0.05)


def test_early_stopping_keeps_the_best_epoch():
    X, y = stripes(16, seed=0)
    model = PacketCNN(input_shape=SHAPE, patience=2).fit(X, y, validation=(X, y[::-1]))
    losses = model.history_["validation_loss"]
    assert len(losses) == losses.argmin() + 3
    scores = model.predict_proba(X)[np.arange(16), model.classes_.searchsorted(y[::-1])]
    assert -np.log(scores).mean() == pytest.approx(losses.min(), rel=1e-3)


def test_progress_is_logged(monkeypatch, caplog):
    monkeypatch.setattr(training, "LOG_EVERY_S", 0)
    with caplog.at_level(logging.INFO):
        MelCNN(input_shape=SHAPE, epochs=2).fit(*stripes(8, seed=0))
    assert "75% done" in caplog.text


def test_packet_cnn_has_the_layers_of_paper_c():
    model = PacketCNN(input_shape=(32, 100), epochs=1).fit(*stripes(4, 0, (32, 100)))
    assert layers(model) == [
        "Standardise", "HeldConvolution", "BatchNorm2d", "ReLU", "FlattenChannelsLast", "Linear"
    ]  # fmt: skip
    assert model.weights_["1.weight"].shape == (16, 1, 15, 15)
    assert model.weights_["5.weight"].shape == (2, 16 * 6 * 1593)  # from 32 × 3,200 at [3, 2]


@given(st.integers(2, 32), st.integers(1, 15), st.integers(1, 3), st.integers(1, 5))
def test_held_convolution_equals_the_literal_one(hold, kernel, down, across):
    torch.manual_seed(0)
    images, held = torch.randn(2, 1, 17, 9), HeldConvolution(3, kernel, (down, across), hold)
    wide = images.repeat_interleave(hold, dim=3)
    literal = nn.functional.conv2d(wide, held.weight, held.bias, (down, across))
    torch.testing.assert_close(held(images), literal, atol=1e-5, rtol=1e-4)


def test_mel_cnn_has_the_layers_of_paper_d():
    X, y = stripes(4, 0, (40, 98))
    model = MelCNN(input_shape=(40, 98), epochs=1).fit(X, y)
    block, pool = ["Conv2d", "BatchNorm2d", "ReLU"], ["MaxPool2d"]
    body = ["Colour", *(block + pool) * 3, *block * 2, *pool, "Dropout"]
    assert layers(model) == [*body, "Flatten", "Linear"]
    assert len([*body, "dense", "softmax", "output"]) == 24
    kernels = [array.shape for array in model.weights_.values() if array.ndim == 4]
    assert kernels == [(12, 3, 3, 3), (24, 12, 3, 3), (48, 24, 3, 3), *[(48, 48, 3, 3)] * 2]

    channels = model.strongest_channels(X[0])
    assert [c.shape for c in channels] == [(40, 98), (20, 49), (10, 25), (5, 13), (5, 13)]
    first = model._module[:2](torch.tensor(X[:1]).view(1, 40, 98))
    assert channels[0].max() == first.max().item()


def test_colours_are_close_to_jet():
    levels = np.linspace(0, 1, 50, dtype=np.float32)
    colours = Colour()(torch.tensor(7 * levels - 3)[None, None])[0, :, 0].T
    np.testing.assert_allclose(colours, colormaps["jet"](levels)[:, :3], atol=0.15)


@pytest.mark.parametrize(
    ("name", "parameters", "key"),
    [
        ("squeezenet", 1_235_496, "features.12.expand3x3.bias"),
        ("shufflenet", 2_278_604, "stage3.7.branch2.6.running_var"),
        ("resnet18", 11_689_512, "layer4.0.downsample.1.weight"),
    ],
)
def test_backbones_have_their_published_sizes_and_names(name, parameters, key):
    with torch.device("meta"):
        backbone = BACKBONES[name](1000)
    assert sum(weight.numel() for weight in backbone.parameters()) == parameters
    assert key in backbone.state_dict()


@pytest.mark.parametrize(("name", "save"), [("w.safetensors", save_file), ("w.pth", torch.save)])
def test_fine_tuning_starts_from_the_file_and_then_needs_it_no_more(tmp_path, name, save):
    state, (X, y) = BACKBONES["squeezenet"](1000).state_dict(), stripes(4, seed=0)
    save(state, tmp_path / name)
    settings = {"input_shape": SHAPE, "file": tmp_path / name, "epochs": 1, "learning_rate": 1e-9}
    model = Transfer(network="squeezenet", **settings).fit(X, y)
    key = "features.12.expand3x3.weight"
    np.testing.assert_allclose(model.weights_[f"2.{key}"], state[key], atol=1e-6)
    with pytest.raises(BarkwaveError, match="made for this `network`"):
        Transfer(network="shufflenet", **settings).fit(X, y)

    (tmp_path / name).write_text("not weights")
    restored = clone(model).set_params(file=None).restore(model.learned())
    np.testing.assert_array_equal(restored.predict_proba(X), model.predict_proba(X))
    with pytest.raises(BarkwaveError, match="Cannot read weights"):
        clone(model).fit(X, y)


def test_a_hub_that_fails_is_an_error(monkeypatch):
    def offline(*arguments):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(BarkwaveError, match="hub: some/net"):
        Transfer(input_shape=SHAPE, network="squeezenet", hub="some/net").fit(*stripes(4, 0))


@pytest.mark.parametrize(
    ("model", "cure"),
    [
        (MelCNN(), "log-mel"),
        (MelCNN(input_shape=(17, 124, 5)), "log-mel"),
        (PacketCNN(input_shape=(14, 100)), "at least 15"),
        (PacketCNN(input_shape=(128, 6000)), "hold"),
        (Transfer(input_shape=SHAPE), "pretrained: false"),
        (Transfer(input_shape=SHAPE, pretrained=False, hub="some/net"), "remove `hub`"),
    ],
)
def test_check_names_the_cure(model, cure):
    with pytest.raises(BarkwaveError, match=cure):
        model.check()


def test_divergence_and_foreign_weights_are_errors():
    X, y = stripes(8, seed=0)
    with pytest.raises(BarkwaveError, match="learning_rate"):
        PacketCNN(input_shape=SHAPE, learning_rate=1e30).fit(X, y)
    learned = MelCNN(input_shape=SHAPE, epochs=1).fit(X, y).learned()
    with pytest.raises(BarkwaveError, match="do not suit"):
        MelCNN(input_shape=SHAPE, kernel=5).restore(learned).predict(X)


def test_without_torch_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(network_module, "find_spec", lambda name: None)
    assert MelCNN().missing_extra() == "cnn"
    with pytest.raises(BarkwaveError, match=r"pip install .*cnn"):
        MelCNN(input_shape=SHAPE).fit(*stripes(4, seed=0))


def test_settings_are_checked_without_importing_torch():
    script = (
        "import sys, barkwave.classify as c\n"
        "for network in c.PacketCNN, c.MelCNN, c.RobustCNN: network(input_shape=(40, 98)).check()\n"
        "c.Transfer(input_shape=(40, 98), pretrained=False).check()\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
