import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile
from projects import tiny_params

from barkwave.corpus.index import index_files
from barkwave.corpus.recording import Event, Recording
from barkwave.errors import BarkwaveError
from barkwave.study.limits import require_bounded
from barkwave.study.params import load_params
from barkwave.study.steps import mix
from barkwave.study.steps.resample import resample_noise


def test_a_hop_under_a_hundredth_of_a_clip_is_refused_before_any_work(graph_of):
    with pytest.raises(BarkwaveError, match=r"clips.hop: 1e-09 s .* at least 0.02 s"):
        graph_of(clips={"hop": 1e-9})
    recipe = {"feature": "mfcc", "classifier": "forest"}
    with pytest.raises(BarkwaveError, match=r"recipes.mine.more_clips.hop: .* at least 0.005 s"):
        graph_of(recipes={"mine": recipe | {"more_clips": {"per_recording": 9, "hop": 1e-9}}})
    assert not Path(".barkwave/store").exists()
    assert graph_of(clips={"seconds": 0.7, "hop": 0.007}).framing.hop == 56
    assert len(graph_of(clips={"seconds": "whole", "hop": 0.01}).table) == 9


class Hours:
    def __init__(self, hours):
        self.seconds = 3600 * hours


def bounded(hours, copies=1, events=(), **clips):
    study = load_params(tiny_params(clips=clips, sample_rate=48000)).studies["animals"]
    label = None if events else "owl"
    require_bounded(study, [Recording("long.wav", Hours(hours), "", label, events)] * copies)


def test_too_many_windows_are_refused_with_the_limit():
    with pytest.raises(BarkwaveError, match=r"long.wav has 3,600,000 windows.* 2,000,000"):
        bounded(1, seconds=0.001)
    with pytest.raises(BarkwaveError, match=r"long.wav would give 43,200 clips.* 22,369"):
        bounded(24, per_recording="all")
    with pytest.raises(BarkwaveError, match=r"18,000,000 clips.* 10,000,000"):
        bounded(1, copies=10_000, per_recording="all")
    bounded(24, copies=1000)
    bounded(24, events=(Event(5, 65, "owl"),), per_recording="all")


def noise_of(path, samples):
    soundfile.write(path, samples, 1000, "FLOAT")
    return resample_noise(index_files([path])[0], 1000)


def test_noise_of_half_an_hour_is_kept_whole(tmp_path):
    samples = np.random.default_rng(0).normal(0, 0.1, 1800 * 1000).astype(np.float32)
    assert np.array_equal(noise_of(tmp_path / "rain.wav", samples), samples)


def test_longer_noise_is_drawn_evenly_from_start_to_end_without_clicks(tmp_path):
    noise = noise_of(tmp_path / "ramp.wav", np.linspace(0.1, 0.9, 2 * 3600 * 1000))
    assert 1790 * 1000 < len(noise) <= 1800 * 1000
    assert np.quantile(noise, [0, 0.25, 0.5, 1]) == pytest.approx([0.1, 0.3, 0.5, 0.9], abs=0.01)
    assert np.abs(np.diff(noise)).max() < 2e-4  # A sudden join would be a step of 0.01.


def test_a_long_recordings_clips_are_weighed_in_batches_with_the_same_result(monkeypatch):
    clips, noise = np.random.default_rng(0).standard_normal((2, 200, 2000), np.float32)
    given = clips, np.arange(len(clips)), [noise.ravel()], 8000, "call", 300
    at_once = mix.place_noise(*given)
    monkeypatch.setattr(mix, "WEIGHED_SAMPLES", 16 * 2000)
    tracemalloc.start()
    in_batches = mix.place_noise(*given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_equal(in_batches, at_once)
    assert peak < clips.nbytes
