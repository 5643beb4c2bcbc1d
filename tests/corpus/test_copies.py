import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from barkwave.corpus.copies import leaders, originals
from barkwave.corpus.index import index_files
from barkwave.corpus.open import open_corpus

RATE = 16000


def hiss(seed, seconds=6.0, level=0.02):
    return np.random.default_rng(seed).normal(0, level, round(seconds * RATE))


def call(hertz, seconds=6.0):
    time = np.arange(round(seconds * RATE)) / RATE
    return 0.3 * np.sin(2 * np.pi * hertz * time + 20 * np.sin(9 * time)) * np.sin(7 * time) ** 2


def write(path, samples, rate=RATE, subtype=None):
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, soxr.resample(samples, RATE, rate), rate, subtype)
    return path


def distinct(paths):
    return len(set(originals(index_files(paths))))


@pytest.mark.parametrize("seconds", [0.5, 6.0])
@pytest.mark.parametrize(
    ("suffix", "rate", "subtype"),
    [
        ("flac", RATE, "PCM_24"),
        ("flac", RATE, "PCM_16"),
        ("wav", RATE, "PCM_U8"),
        ("wav", RATE, "FLOAT"),
        ("wav", RATE, "ULAW"),
        ("wav", RATE, "IMA_ADPCM"),
        ("wav", 8000, None),
        ("aiff", 44100, None),
        ("mp3", 22050, None),
        ("ogg", RATE, None),
    ],
)
def test_a_copy_is_found_among_like_recordings(tmp_path, seconds, suffix, rate, subtype):
    sounds = [call(1500, seconds) + hiss(seed, seconds) for seed in range(4)]
    paths = [write(tmp_path / f"{n}.wav", x, subtype="PCM_24") for n, x in enumerate(sounds)]
    paths.append(write(tmp_path / f"copy.{suffix}", sounds[2], rate, subtype))
    names = originals(index_files(paths))
    assert names[4] == names[2] and len(set(names)) == 4


def test_rounding_does_not_hide_a_copy_whose_low_octaves_are_empty(tmp_path):
    spectrum = np.fft.rfft(hiss(0))
    spectrum[: len(spectrum) // 4] = 0
    sound = np.fft.irfft(spectrum)
    dithered = sound + np.random.default_rng(1).uniform(-0.5, 0.5, len(sound)) / 32768
    assert distinct([write(tmp_path / "a.wav", sound), write(tmp_path / "a.flac", dithered)]) == 1


def test_a_quieter_padded_stereo_copy_after_long_silence_is_found(tmp_path):
    sound = np.concatenate([np.zeros(20 * RATE), hiss(0)])
    padded = np.pad(sound, (1105, 600)) / 3  # as an MP3 without a header is decoded
    copy = write(tmp_path / "b.flac", np.stack([padded, padded], axis=1))
    assert distinct([write(tmp_path / "a.wav", sound), copy]) == 1


@pytest.mark.parametrize(
    "make",
    [
        lambda n: hiss(n),
        lambda n: hiss(n, 0.05),
        lambda n: call(1000) + hiss(n, level=0.003),
        lambda n: call(1000) + hiss(n, level=0.0002),
        lambda n: hiss(99, level=0.2) + hiss(n, level=0.001),
        lambda n: call(1000 + 40 * n) + hiss(0),
        lambda n: 0.5 * np.sin(np.arange(RATE) * (0.3 + 0.01 * n)),
        lambda n: np.concatenate([np.zeros(10 * RATE), hiss(n, 1)]),
        lambda n: np.concatenate([call(1000, 3) + hiss(99, 3), hiss(n)]),
    ],
    ids=[
        *("hiss", "brief", "one call", "faint hiss", "one roar", "one hiss", "tones"),
        *("silence first", "one announcement"),
    ],
)
def test_different_recordings_of_one_length_stay_apart(tmp_path, make):
    assert distinct([write(tmp_path / f"{n}.wav", make(n)) for n in range(12)]) == 12


def test_copies_are_paired_among_recordings_of_one_call_over_faint_hiss(tmp_path):
    sounds = [hiss(99, 1, 0.2) + hiss(n, 1, 0.001) for n in range(20)]
    paths = [write(tmp_path / f"{n}.wav", x) for n, x in enumerate(sounds)]
    paths += [write(tmp_path / f"{n}.flac", x / 2, subtype="PCM_24") for n, x in enumerate(sounds)]
    names = originals(index_files(paths))
    assert names[:20] == names[20:] and len(set(names)) == 20


def test_copies_share_a_group_and_differing_labels_are_named(tmp_path):
    for name, seed in [("owl/a.wav", 0), ("owl/b.flac", 0), ("owl/c.wav", 1), ("fox/d.ogg", 1)]:
        write(tmp_path / name, hiss(seed, 2))
    corpus = open_corpus(tmp_path)
    assert [each.group for each in corpus.recordings] == [
        *("fox/d.ogg", "owl/a.wav", "owl/a.wav", "fox/d.ogg")
    ]
    assert corpus.copies == (("fox/d.ogg", "owl/c.wav"), ("owl/a.wav", "owl/b.flac"))
    assert "different labels, and share a group: (fox/d.ogg, owl/c.wav)" in corpus.notes[0]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1))
def test_leaders_are_the_least_of_each_connected_component(links):
    _, parts = connected_components(coo_array(([1] * len(links), np.transpose(links)), (10, 10)))
    found = leaders((str(a), str(b)) for a, b in links)
    assert [int(found.get(str(n), n)) for n in range(10)] == [list(parts).index(p) for p in parts]
