import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from barkwave.corpus.open import open_corpus
from barkwave.corpus.pitch import band_of, band_of_clips, call_spectrum, first_calls
from barkwave.corpus.recording import Event


def hiss(rate, seconds, level=0.003, seed=0):
    return np.random.default_rng(seed).normal(0, level, round(rate * seconds)).astype(np.float32)


def pulses(hertz, rate, seconds, level=0.2):
    """Four smooth pulses of a tone, which fill a quarter of the time."""
    time = np.arange(round(rate * seconds)) / rate
    envelope = np.maximum(np.sin(8 * np.pi * time / seconds) - 0.7, 0) / 0.3
    return (level * envelope * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def band(audio, rate):
    return band_of([call_spectrum(audio.astype(np.float32), rate)])


@pytest.mark.parametrize(
    ("hertz", "rate", "seconds"),
    [(15, 500, 40), (20, 48000, 30), (150, 4000, 5), (3000, 22050, 1), (110_000, 384_000, 0.2)],
)
def test_a_call_of_any_pitch_is_found(hertz, rate, seconds):
    found = band(hiss(rate, seconds) + pulses(hertz, rate, seconds), rate)
    assert found == pytest.approx([hertz] * 3, rel=0.1)


def test_a_sweep_spans_its_band():
    time = np.arange(3200) / 32000
    audio = hiss(32000, 1)
    audio[9000:12200] += 0.2 * np.sin(2 * np.pi * (2000 * time + 20000 * time**2))
    assert band(audio, 32000) == pytest.approx([2400, 4000, 5600], rel=0.05)


def test_noise_and_silence_have_no_calls():
    red = sosfilt(butter(1, 20, fs=16000, output="sos"), hiss(16000, 5, 1))
    for audio in hiss(16000, 2), red, np.zeros(16000), np.ones(10):
        assert band(audio, 16000) is None


def test_a_steady_buzz_is_a_call():
    buzz = sosfilt(butter(6, [20e3, 40e3], "band", fs=96000, output="sos"), hiss(96000, 1, 0.1, 1))
    assert band(buzz + hiss(96000, 1), 96000) == pytest.approx([22e3, 30e3, 38e3], rel=0.07)


def test_a_louder_hum_or_wind_does_not_hide_a_bird():
    time = np.arange(160_000) / 16000
    bird = hiss(16000, 10) + pulses(4000, 16000, 10, level=0.05)
    wind = sosfilt(butter(2, 60, fs=16000, output="sos"), hiss(16000, 10, 1, 1))
    for noise in 0.1 * np.sin(2 * np.pi * 50 * time), wind * np.exp(np.sin(2 * time)):
        assert band(bird + noise, 16000).median_hz == pytest.approx(4000, rel=0.05)


def test_clips_in_which_nothing_stands_out_are_judged_whole():
    assert band_of_clips([hiss(8000, 1)], 8000) == pytest.approx([400, 2000, 3600], rel=0.1)


def test_calls_late_in_a_recording_are_found(tmp_path):
    audio = hiss(8000, 150)
    audio[-80_000:] += pulses(700, 8000, 10)
    soundfile.write(tmp_path / "late.wav", audio, 8000)
    sound = open_corpus(tmp_path).recordings[0].sound
    found = band_of([first_calls(sound, [Event(0, 150, "owl")])])
    assert found.median_hz == pytest.approx(700, rel=0.05)
