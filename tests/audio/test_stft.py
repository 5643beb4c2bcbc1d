import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import get_window

from barkwave.audio.stft import frame_sizes, hamming, hann, istft, magnitudes, powers, stft
from barkwave.errors import BarkwaveError


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


@pytest.mark.parametrize("size", [8, 25, 256, 400, 65536])
@pytest.mark.parametrize("filled", [1, 0.77])
def test_spectra_agree_with_numpy(size, filled):
    frame = int(size * filled)
    hop, window, signals = frame // 3, hamming(frame), noise(3, 2 * frame + 1)
    starts = range(0, frame + 2, hop)
    frames = np.stack([signals[:, start : start + frame] for start in starts], axis=1)
    expected = np.fft.rfft(frames.astype(float) * window, size)
    for transform, want, dtype in (
        (stft, expected, np.complex64),
        (magnitudes, abs(expected), np.float32),
        (powers, abs(expected) ** 2, np.float32),
    ):
        got = transform(signals, window, hop, size)
        assert got.dtype == dtype
        assert_allclose(got, want, atol=2e-6 * abs(want).max())


@given(frame=st.integers(8, 300), overlap=st.floats(0, 0.9), padded=st.booleans())
def test_synthesis_undoes_analysis(frame, overlap, padded):
    hop, size = max(1, int(frame * (1 - overlap))), 512 if padded else None
    signals, window = noise(2, 3, frame + 9 * hop), hamming(frame)
    assert_allclose(istft(stft(signals, window, hop, size), window, hop, size), signals, atol=1e-4)


def test_a_signal_has_the_same_spectra_in_any_batch_and_layout():
    signals, window = noise(900, 5).T, hamming(256)
    signals.flags.writeable = False
    together = stft(signals, window, 100)
    for signal, spectra in zip(signals, together, strict=True):
        assert_array_equal(stft(signal.astype(float), window, 100), spectra)
    assert powers(signals[:0], window, 100).shape == (0, 7, 129)


def test_windows_are_periodic():
    assert_allclose(hamming(200), get_window("hamming", 200), atol=1e-7)
    assert_allclose(hann(200), get_window("hann", 200), atol=1e-7)


def test_frame_sizes_follow_the_rate():
    assert frame_sizes(8000, 32, 16) == (256, 128, 256)
    assert frame_sizes(16000, 25, 10) == (400, 160, 512)


def test_impossible_frames_are_refused():
    with pytest.raises(BarkwaveError, match="shorter than one frame"):
        stft(noise(100), hamming(256), 128)
    with pytest.raises(BarkwaveError, match="FFTs of 128"):
        stft(noise(1000), hamming(256), 128, 128)
    with pytest.raises(BarkwaveError, match="hop_ms"):
        frame_sizes(8000, 32, 40)
