import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkwave.audio.resample import resample, resample_blocks, resampled_length

RATES = st.sampled_from([2000, 8000, 16000, 22050, 44100, 384000])


def tone(hertz, rate):
    return np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype(np.float32)


def noise(*shape):
    return np.random.default_rng(0).normal(0, 0.1, shape).astype(np.float32)


@pytest.mark.parametrize("rate", [4000, 44100, 384000])
def test_a_tone_keeps_its_pitch_level_and_phase(rate):
    got = resample(tone(440, rate), rate, 8000)
    np.testing.assert_allclose(got[500:-500], tone(440, 8000)[500:-500], atol=1e-3)


def test_a_tone_above_the_new_nyquist_does_not_fold_down():
    assert np.abs(resample(tone(5000, 32000), 32000, 8000)[500:-500]).max() < 1e-4


@given(RATES, RATES, st.integers(0, 500))
def test_a_clip_does_not_depend_on_its_batch(from_rate, to_rate, samples):
    clips = noise(2, 3, samples)
    got = resample(clips, from_rate, to_rate)
    assert got.shape == (2, 3, resampled_length(samples, from_rate, to_rate))
    assert got.dtype == np.float32
    np.testing.assert_array_equal(got[1, 2], resample(clips[1, 2], from_rate, to_rate))


@given(RATES, RATES, st.lists(st.integers(0, 9000), max_size=6))
def test_a_stream_does_not_depend_on_where_it_is_cut(from_rate, to_rate, cuts):
    sound = noise(9001)

    def streamed(blocks):
        return np.concatenate(list(resample_blocks(blocks, from_rate, to_rate)), axis=-1)

    got = streamed(np.split(sound, sorted(cuts), axis=-1))
    np.testing.assert_array_equal(got, streamed([sound]))
    whole = resample(sound, from_rate, to_rate)
    assert 0 <= whole.shape[-1] - got.shape[-1] <= 1
    np.testing.assert_allclose(got, whole[..., : got.shape[-1]], atol=1e-6)
