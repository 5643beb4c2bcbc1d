"""With labels that mean nothing, a study must score no better than chance."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter

from barkwave.errors import BarkwaveError
from barkwave.study.store import Store

NEAREST = {"knn": {"feature": "mfcc", "classifier": "knn"}}


def ambience(place, take):
    """Noise whose colour belongs to the place."""
    colour = np.random.default_rng(place).normal(size=24)
    return lfilter(colour, 1, np.random.default_rng([place, take]).normal(0, 0.02, 16000))


def accuracy(graph_of, files, **split):
    for name, samples in files.items():
        (path := Path("data/places", name)).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, 8000)
    split = {"evaluate": "all"} | split
    graph = graph_of(corpus="data/places", split=split, noise={"test": None}, recipes=NEAREST)
    rows = Store().get(graph.all_predictions)
    return (rows["label"] == rows["predicted"]).mean(), graph


def test_a_recording_kept_in_two_formats_does_not_leak(graph_of):
    files = {
        f"{'abc'[n % 3]}/{n}.{suffix}": ambience(n, 0)
        for n in range(24)
        for suffix in ("wav", "flac")
    }
    score, graph = accuracy(graph_of, files)
    assert score < 0.55 and graph.table["group"].nunique() == 24
    assert accuracy(graph_of, {}, by="clip")[0] > 0.75  # There is a leak to find.


def test_consecutive_files_of_one_recorder_do_not_leak(graph_of):
    files = {
        f"{'abc'[night % 3]}/202403{night + 1:02}_22{take}000.wav": ambience(night, take)
        for night in range(24)
        for take in range(3)
    }
    score, graph = accuracy(graph_of, files)
    assert score < 0.55 and graph.table["group"].nunique() == 24
    assert "72 by folder and day" in graph.sources.notes[0]


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
def test_test_noise_cannot_return_in_another_format(graph_of, suffix):
    noise, rate = soundfile.read("data/noise/hiss/take.wav")
    Path("data/train").mkdir()
    soundfile.write(f"data/train/again.{suffix}", noise, rate)
    graph = graph_of(noise={"test": "data/noise", "train": "data/train"})
    with pytest.raises(BarkwaveError, match=f"again.{suffix} is in noise.test too"):
        graph.sources.training_noise  # noqa: B018
    soundfile.write(f"data/calls/owl/again.{suffix}", noise, rate)
    with pytest.raises(BarkwaveError, match=r"take.wav is in the corpus too"):
        graph_of()


def test_each_event_is_heard_in_its_own_channel_and_a_file_stays_whole(graph_of):
    time = np.arange(16000) / 8000
    Path("data/stereo").mkdir()
    for n in range(3):
        tones = [0.3 * np.sin(2 * np.pi * hertz * time) for hertz in (600, 1800)]
        both = np.transpose(tones) + np.random.default_rng(n).normal(0, 0.01, (16000, 2))
        soundfile.write(f"data/stereo/{n}.wav", both, 8000)
        rows = "Channel,Begin Time (s),End Time (s),Species\n1,0,2,low\n2,0,2,high\n"
        Path(f"data/stereo/{n}.csv").write_text(rows)
    graph = graph_of(corpus="data/stereo")
    assert graph.table.groupby("path")["fold"].nunique().tolist() == [1, 1, 1]
    assert graph.table["label"].value_counts().to_dict() == {"low": 12, "high": 12}
    for clip in graph.table.itertuples():
        audio = Store().get(graph.shards[clip.shard].frames)["audio"][clip.row]
        low, high = np.abs(np.fft.rfft(audio))[[300, 900]]
        assert (low / high if clip.label == "low" else high / low) > 100
