import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import lfilter, welch

from barkwave.enhance import SoftGate

RATE = 32_000
NOISE = np.random.default_rng(0).standard_normal(2 * RATE)


def gated(clip, **settings):
    return SoftGate(sample_rate=RATE, **settings).transform([clip])[0]


def test_a_call_is_kept_while_noise_and_its_gusts_fall_nearly_to_the_least_gain():
    time = np.arange(2 * RATE) / RATE
    call = 5 * np.sin(2 * np.pi * 3000 * time) * (time < 0.4)
    noise = NOISE * np.where(time > 1.6, 5, 1)
    heard = gated(call + noise)
    assert 0.95 < heard @ call / (call @ call) < 1.01
    for part in (time > 0.5) & (time < 1.5), time > 1.7:
        assert 0.33 < heard[part].std() / noise[part].std() < 0.45


def test_whitening_takes_out_its_share_of_the_colour():
    rumble = lfilter([1], [1, -0.9], NOISE)
    before, after = (
        np.log(welch(each)[1][[5, 30]]) @ [1, -1]
        for each in (rumble, gated(rumble, least_gain=1, whitening=0.5))
    )
    assert_allclose(after / before, 0.5, atol=0.05)


def test_silence_a_trimmed_call_and_the_level_change_nothing():
    assert not gated(np.zeros(RATE)).any()
    trimmed = np.pad(np.sin(np.arange(2400)), (0, RATE))
    assert_allclose(gated(trimmed), trimmed, atol=1e-2)
    assert_allclose(gated(1e-6 * NOISE) / 1e-6, gated(NOISE), atol=1e-4)
