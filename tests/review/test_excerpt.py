"""Known tones, as they are played and drawn."""

import io
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PIL import Image

from barkwave.audio.read import open_audio
from barkwave.survey.excerpt import excerpt_in, hearing_of


def header(rate, hertz):
    own, bands = SimpleNamespace(sample_rate=rate), None if hertz is None else [[hertz] * 3]
    return SimpleNamespace(clips=own, members=[own], labels=["it"], bands_hz=bands, highest_hz=None)


@pytest.mark.parametrize(
    ("rate", "model_rate", "hertz", "band", "played", "note", "suffix"),
    [
        (192_000, 192_000, 3000, 3000, 3000, "", "wav"),
        (192_000, 48_000, 3000, None, 3000, "", "flac"),
        (44_100, 48_000, 3000, 0, 3000, "", "mp3"),
        (256_000, 256_000, 45_000, 45_000, 4500, "10 times slower", "wav"),
        (256_000, 256_000, 45_000, None, 4500, "10 times slower", "wav"),
        (48_000, 48_000, 20, 20, 160, "8 times faster", "wav"),
        (48_000, 1000, 20, None, 160, "8 times faster", "flac"),
    ],
)
def test_a_tone_is_heard_and_seen_where_it_is(
    tmp_path, rate, model_rate, hertz, band, played, note, suffix
):
    time = np.arange(8 * rate) / rate
    swell = np.exp(-(((time - 4.5) / 0.2) ** 2))
    soundfile.write(
        path := tmp_path / f"a.{suffix}", swell * np.sin(2 * np.pi * hertz * time) / 2, rate
    )
    excerpt = excerpt_in(open_audio(path), 0, 4, 5, hearing_of(header(model_rate, band), "it"))
    assert note in excerpt.hearing.note and bool(note) == bool(excerpt.hearing.note)

    sound, sound_rate = soundfile.read(io.BytesIO(excerpt.wav()))
    pitch = np.abs(np.fft.rfft(sound)).argmax() * sound_rate / len(sound)
    assert pitch == pytest.approx(played, rel=0.02)
    assert np.abs(sound).argmax() / len(sound) == pytest.approx(np.mean(excerpt.marked), abs=0.02)

    shades = np.array(Image.open(io.BytesIO(excerpt.png())))[::-1]
    rows, columns = np.nonzero(shades == shades.max())

    def read_off(ticks, share):
        return np.interp(share, *np.transpose(ticks)[::-1])

    seen = read_off(excerpt.frequencies(20), (rows.mean() + 0.5) / len(shades))
    unit = {"Hz": 1, "kHz": 1000}[excerpt.unit]
    assert seen * unit == pytest.approx(hertz, abs=0.01 * excerpt.top_hz)
    when = read_off(excerpt.times(), (columns.mean() + 0.5) / shades.shape[1])
    assert when == pytest.approx(4.5, abs=0.03)
