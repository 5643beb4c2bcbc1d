from dataclasses import replace

import numpy as np
import pytest
import soxr

from barkwave.corpus.demo import synthesis
from barkwave.corpus.demo.corpora import demo_corpus, demo_noise
from barkwave.errors import BarkwaveError


def corpus(kind="animals", classes=8, recordings=1, seconds=3, seed=0):
    return demo_corpus(
        kind=kind, classes=classes, recordings=recordings, seconds=seconds, seed=seed
    ).recordings


def noise(use, underwater):
    return demo_noise(use=use, underwater=underwater, seed=0).recordings


def audio(sound, rate):
    return np.concatenate(list(sound.blocks(rate)))


SCENES = noise("test", False)[::2] + noise("train", False)[::2]
ONE_OF_EACH = corpus() + corpus("fish", 3) + corpus("underwater", 3)[1:] + SCENES


@pytest.mark.parametrize(
    ("kind", "classes"), [("animals", 120), ("birds", 40), ("fish", 3), ("underwater", 3)]
)
def test_every_recording_is_its_own_group_and_stays_as_the_corpus_grows(kind, classes):
    recordings = corpus(kind, classes, 4)
    assert len({recording.label for recording in recordings}) == classes
    assert len({recording.group for recording in recordings}) == 4 * classes
    assert len({recording.sound.digest for recording in recordings}) == 4 * classes
    assert list(recordings) == sorted(recordings, key=lambda recording: recording.path)
    assert set(corpus(kind, 2, 3)) < set(recordings)


def test_the_seed_decides_the_sound():
    first, again, other = (corpus(seed=seed)[0].sound for seed in (0, 0, 1))
    assert first.digest == again.digest != other.digest
    np.testing.assert_array_equal(audio(first, 8000), audio(again, 8000))
    assert not np.allclose(audio(first, 8000), audio(other, 8000), atol=0.01)


@pytest.mark.parametrize("recording", ONE_OF_EACH, ids=lambda recording: recording.label)
@pytest.mark.parametrize("rate", [2000, 8000, 22050])
def test_a_low_rate_is_the_high_rate_resampled(recording, rate):
    sound = replace(recording.sound, seconds=3.0)
    direct, full = audio(sound, rate), audio(sound, 48000)
    assert (direct.dtype, len(direct)) == (np.float32, 3 * rate)
    assert 0.01 < np.abs(full).max() < 1
    window, passband = np.hanning(3 * rate), slice(round(3 * 0.42 * rate))
    ours, theirs = (
        np.fft.rfft(window * signal)[passband]
        for signal in (direct, soxr.resample(full, 48000, rate))
    )
    assert np.linalg.norm(ours - theirs) < 0.02 * np.linalg.norm(theirs)


def test_blocks_are_bounded_and_join_without_seams(monkeypatch):
    sound = corpus(seconds=5.5)[0].sound
    whole = audio(sound, 8000)
    monkeypatch.setattr(synthesis, "BLOCK_SECONDS", 1)
    assert [len(block) for block in sound.blocks(8000)] == [8000] * 5 + [4000]
    np.testing.assert_allclose(audio(sound, 8000), whole, atol=1e-5)


def test_animals_call_mostly_below_4_khz():
    for recording in corpus(classes=40):
        power = np.abs(np.fft.rfft(audio(recording.sound, 32000))) ** 2
        assert power[: len(power) // 4].sum() > 0.5 * power.sum()


@pytest.mark.parametrize(
    ("underwater", "scenes"),
    [(False, {"water", "wind", "traffic", "babble"}), (True, {"ship", "wind"})],
)
def test_test_noise_is_heard_nowhere_else(underwater, scenes):
    test, train = noise("test", underwater), noise("train", underwater)
    assert {recording.label for recording in test} == scenes
    assert not {recording.label for recording in train} & scenes
    everything = test + train + corpus("underwater", 3, 2, test[0].sound.seconds)
    alike = np.corrcoef([audio(recording.sound, 2000) for recording in everything])
    assert np.abs(alike - np.eye(len(everything))).max() < 0.2


@pytest.mark.parametrize(
    ("settings", "key"),
    [
        ({"kind": "fish", "classes": 4}, "classes"),
        ({"kind": "underwater", "classes": 4}, "classes"),
        ({"recordings": 0}, "recordings"),
        ({"seconds": 1e9}, "seconds"),
    ],
)
def test_impossible_sizes_are_refused(settings, key):
    with pytest.raises(BarkwaveError, match=key):
        corpus(**settings)


@pytest.mark.parametrize("use", ["test", "train"])
@pytest.mark.parametrize(
    ("rate", "rumble_hz", "low", "high"),
    [
        (256_000, 25_000, 45_000, 82_000),
        (384_000, 300, 45_000, 82_000),
        (48_000, 8000, 16_000, 20_000),
        (2000, 30, 60, 200),
        (1000, 7, 14, 60),
    ],
)
def test_noise_reaches_the_band_of_a_study(use, rate, rumble_hz, low, high):
    made = demo_noise(use=use, underwater=False, seed=0, sample_rate=rate, rumble_hz=rumble_hz)
    for recording in made.recordings[::2]:
        sound = replace(recording.sound, seconds=20 / low**0.5)
        samples = audio(sound, rate)
        assert len(samples) == pytest.approx(sound.seconds * rate, rel=0.01)
        power = np.abs(np.fft.rfft(samples)) ** 2
        hertz = np.fft.rfftfreq(len(samples), 1 / rate)
        assert power[(hertz > low) & (hertz < high)].sum() > 0.002 * power.sum(), recording.label


@pytest.mark.parametrize(
    ("underwater", "rate", "rumble_hz"), [(False, 48_000, 300), (True, 4000, 20), (True, 4000, 300)]
)
def test_noise_stays_as_it_is_in_an_ordinary_study(underwater, rate, rumble_hz):
    made = demo_noise(
        use="test", underwater=underwater, seed=0, sample_rate=rate, rumble_hz=rumble_hz
    )
    assert made.recordings == noise("test", underwater)


def test_ultrasonic_noise_does_not_crackle_like_a_bat():
    made = demo_noise(use="train", underwater=False, seed=0, sample_rate=256_000, rumble_hz=25_000)
    fire = next(each.sound for each in made.recordings if each.label == "fire")
    high = np.diff(audio(replace(fire, seconds=1), 256_000), 3)[:25_600]
    power = (high.reshape(-1, 256) ** 2).mean(axis=1)
    assert power.max() < 4 * np.median(power)
