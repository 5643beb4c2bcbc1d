import pickle
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
from references.cards import noise, write_m4a

from barkwave.audio import compressed
from barkwave.audio.read import UnreadableAudio, open_audio, read
from barkwave.corpus.folders import list_folder

RATE = 32000
CONSTANT = {"bitrate_mode": "CONSTANT", "compression_level": 0.5}
ID3 = b"ID3\3\0\0\0\1\0\0" + np.random.default_rng(1).bytes(1 << 14)  # as with a cover picture


def write(path, sound, rate=RATE, **options):
    """Returns the samples as libsndfile decodes them."""
    soundfile.write(path, sound, rate, **options)
    return soundfile.read(path, dtype="float32")[0]


def beeps(seconds, *starts):
    time = np.arange(seconds * RATE) / RATE
    on = sum((time >= start) & (time < start + 0.5) for start in starts)
    return 0.5 * on * np.cos(2 * np.pi * 1000 * time) + 0.02 * noise(len(time))


def onsets(path):
    loud = np.flatnonzero(np.abs(read(path)) > 0.25) / RATE
    return loud[np.diff(loud, prepend=-1) > 0.2].tolist()


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.WAV", 384000, {"subtype": "PCM_24", "format": "WAVEX"}),
        ("a.wav", 2000, {"subtype": "DOUBLE"}),
        ("a.wav", 8000, {"subtype": "PCM_U8"}),
        ("a.wav", 8000, {"subtype": "ULAW"}),
        ("a.wav", 8000, {"endian": "BIG"}),
        ("鳥 a.wav", 48000, {"format": "RF64"}),
        ("a.aiff", 8000, {}),
        ("a.w64", 8000, {}),
        ("a.caf", 8000, {"subtype": "FLOAT"}),
        ("a.au", 8000, {}),
        ("http:a%d.flac", 8000, {}),
        ("a.flac", 96000, {"subtype": "PCM_24"}),
        ("a.ogg", 22050, {}),
        ("a.mp3", 8000, {}),
        ("a.mp3", 44100, {}),
    ],
)
def test_samples_are_those_of_libsndfile_from_any_start(tmp_path, monkeypatch, name, rate, options):
    monkeypatch.setattr(compressed, "_PACKETS_BETWEEN_MARKS", 16)
    bursts = noise(150001, 2) * (np.arange(150001) % 5000 < 1500)[:, None]
    whole = write(tmp_path / name, bursts, rate, **options)
    audio = open_audio(tmp_path / name)
    assert (audio.frames, audio.sample_rate, audio.channels, audio.doubts) == (150001, rate, 2, ())
    for start in (0, 777, 70000, 100000, 150000):
        got = np.hstack(list(audio.blocks(channel=1, start=start)))
        np.testing.assert_allclose(got, whole[start:, 1], atol=2e-5)


def test_an_m4a_keeps_its_length_and_times(tmp_path):
    write_m4a(path := tmp_path / "a.m4a", beeps(6, 1, 5), RATE)
    assert open_audio(path).seconds == pytest.approx(6, abs=0.002)
    assert onsets(path) == pytest.approx([1, 5], abs=0.002)
    later = np.hstack(list(open_audio(path).blocks(start=4 * RATE)))
    np.testing.assert_allclose(later, read(path)[4 * RATE :], atol=0.05)


def test_audio_without_an_extension_is_listed_and_read(tmp_path):
    names = {"data": "WAV", "6075.210612053000": "FLAC", "take 2": "MP3"}
    for name, format in names.items():
        write(tmp_path / name, noise(RATE), format=format)
    (tmp_path / "LICENSE").write_text("Free to use. " * 50)
    (tmp_path / "playlist").write_text("ffconcat version 1.0\nfile data\n")
    (tmp_path / "firmware").write_bytes(np.random.default_rng(0).bytes(5000))
    assert list_folder(tmp_path).audio == sorted(names)
    assert [open_audio(tmp_path / name).seconds for name in names] == [1, 1, 1]


def test_channels_are_mixed_or_chosen(tmp_path):
    path = tmp_path / "a.wav"
    whole = write(path, noise(1000, 5))
    np.testing.assert_allclose(read(path), whole.mean(axis=1), atol=1e-7)
    np.testing.assert_array_equal(read(path, channel=3), whole[:, 3])
    with pytest.raises(UnreadableAudio, match="it has 5"):
        read(path, channel=5)


@pytest.mark.parametrize(("gain", "strongest"), [(-1, 0), (-0.6, 0), (-1.5, 1)])
def test_where_the_mean_cancels_the_strongest_channel_is_taken(tmp_path, gain, strongest):
    sound = 0.05 * noise(3 * RATE, 2) + 0.1
    sound[RATE : 2 * RATE] += np.outer(0.4 * np.sin(np.arange(RATE)), [1, gain])
    whole = write(path := tmp_path / "a.wav", sound)
    expected = whole.mean(axis=1)
    expected[RATE : 2 * RATE] = whole[RATE : 2 * RATE, strongest]
    np.testing.assert_allclose(read(path), expected, atol=1e-7)


def test_samples_that_are_not_numbers_become_zero(tmp_path):
    write(tmp_path / "a.wav", np.array([0.5, np.nan, np.inf, -1e38, 3]), subtype="FLOAT")
    assert read(tmp_path / "a.wav").tolist() == [0.5, 0, 0, 0, 3]


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3"])
def test_a_file_cut_short_gives_what_is_there(tmp_path, suffix, capfd):
    path = tmp_path / f"a.{suffix}"
    whole = write(path, noise(4 * RATE))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4 + 1])
    got = read(path)
    assert 2 * RATE < len(got) == open_audio(path).frames < 3.1 * RATE
    np.testing.assert_allclose(got[:-1152], whole[: len(got) - 1152], atol=2e-5)
    later = np.hstack(list(open_audio(path).blocks(start=2 * RATE)))
    np.testing.assert_allclose(later, got[2 * RATE :], atol=2e-5)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["flac", "mp3"])
@pytest.mark.parametrize("tag", [b"TAG" + b"Title".ljust(125, b"\0"), ID3, bytes(500)], ids=len)
def test_a_tag_at_the_end_is_not_sound(tmp_path, suffix, tag):
    whole = write(path := tmp_path / f"a.{suffix}", noise(2 * RATE))
    path.write_bytes(path.read_bytes() + tag)
    got = read(path)
    assert 0 <= len(got) - len(whole) < 1152  # a large tag can keep an MP3's padding in
    np.testing.assert_allclose(got[: len(whole)], whole, atol=2e-5)
    assert not open_audio(path).doubts


@pytest.mark.parametrize("tag", [b"", ID3], ids=["bare", "tagged"])
@pytest.mark.parametrize("fault", ["no length", "starts mid-frame", "joined"])
def test_an_mp3_that_misstates_its_length_is_read_to_the_end(tmp_path, tag, fault, capfd):
    write(path := tmp_path / "a.mp3", beeps(4, 3), bitrate_mode="VARIABLE", compression_level=0.3)
    data = path.read_bytes()
    bare = data[data.index(data[:2], 100) :]  # without the frame that states the length
    faulty = {"no length": bare, "starts mid-frame": bare[50:], "joined": data + tag + data}
    path.write_bytes(tag + faulty[fault])
    expected = [3, 7] if fault == "joined" else [3]
    assert onsets(path) == pytest.approx(expected, abs=0.15)
    assert open_audio(path).seconds == pytest.approx(expected[-1] + 1, abs=0.2)
    assert (open_audio(path).doubts, capfd.readouterr().err) == ((), "")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("suffix", "options"), [("mp3", CONSTANT), ("flac", {}), ("ogg", {})])
def test_damage_is_named_and_later_sounds_keep_their_times(tmp_path, suffix, options, seed, capfd):
    write(path := tmp_path / f"a.{suffix}", beeps(20, 1, 18), **options)
    data = bytearray(path.read_bytes())
    at = len(data) // 2
    data[at : at + 20000] = np.random.default_rng(seed).bytes(20000) if seed else bytes(20000)
    path.write_bytes(data)
    audio = open_audio(path)
    assert onsets(path) == pytest.approx([1, 18], abs=0.04)
    assert audio.seconds == pytest.approx(20, abs=0.08)
    (doubt,) = audio.doubts
    assert 9 < doubt.start_s < 10.3 < doubt.end_s < 14
    for second in range(9, 16):
        later = np.hstack(list(audio.blocks(start=second * RATE)))
        np.testing.assert_allclose(later, read(path)[second * RATE :], atol=2e-5)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", ["mp3", "flac"])
def test_damage_at_the_start_is_named(tmp_path, suffix):
    write(path := tmp_path / f"a.{suffix}", beeps(6, 5))
    data = path.read_bytes()
    path.write_bytes(data[:700] + np.random.default_rng(0).bytes(9000) + data[9700:])
    (doubt,) = open_audio(path).doubts
    assert doubt.start_s == 0
    assert onsets(path) == [5] if suffix == "flac" else "times may be early" in doubt.reason


def test_a_piece_cut_from_a_flac_starts_at_its_own_start(tmp_path):
    whole = write(path := tmp_path / "a.flac", noise(20 * 4096))
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux()]
    data = path.read_bytes()
    path.write_bytes(data[: places[0]] + data[places[10] :])
    np.testing.assert_array_equal(read(path), whole[10 * 4096 :])
    assert not open_audio(path).doubts


@pytest.mark.parametrize("claimed", [0, RATE, 8 * RATE])
def test_the_length_that_a_flac_claims_does_not_matter(tmp_path, claimed):
    whole = write(path := tmp_path / "a.flac", noise(4 * RATE))
    data = path.read_bytes()
    path.write_bytes(data[:22] + claimed.to_bytes(4) + data[26:])
    np.testing.assert_array_equal(read(path), whole)


def test_a_flac_that_ends_in_raw_samples_says_what_is_left_out(tmp_path):
    write(path := tmp_path / "a.flac", noise(4 * RATE))
    path.write_bytes(path.read_bytes()[:120_000] + noise(RATE).tobytes())
    (doubt,) = open_audio(path).doubts
    assert doubt.start_s == pytest.approx(2, abs=0.2) and "left out" in doubt.reason


def test_an_mp3_that_goes_on_at_another_rate_says_what_is_left_out(tmp_path):
    write(tmp_path / "a.mp3", noise(2 * RATE))
    write(tmp_path / "b.mp3", noise(2 * RATE), 44100)
    with (tmp_path / "a.mp3").open("ab") as file:
        file.write(ID3 + (tmp_path / "b.mp3").read_bytes())
    (doubt,) = open_audio(tmp_path / "a.mp3").doubts
    assert doubt.start_s == pytest.approx(2, abs=0.1) and "left out" in doubt.reason


def test_reading_late_in_an_mp3_does_not_pass_over_all_before(tmp_path, monkeypatch):
    write(path := tmp_path / "a.mp3", noise(RATE), **CONSTANT)
    data = path.read_bytes()
    path.write_bytes(data[data.index(data[:2], 100) :] * 300)
    audio, packets, counted = open_audio(path), compressed._packets, []
    monkeypatch.setattr(
        compressed, "_packets", lambda stream: (counted.append(1) or p for p in packets(stream))
    )
    next(audio.blocks(start=audio.frames - RATE))
    assert 0 < len(counted) < 1200 < audio.frames / 1152 / 5


def test_files_without_audio_say_why(tmp_path):
    write(tmp_path / "header.wav", noise(0))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "zeros.wav").write_bytes(bytes(100_000))
    reasons = {"header.wav": "no audio", "empty.wav": "empty", "gone.wav": "No such file"}
    for name in ("text.wav", "text.mp3", "text.flac", "text.m4a"):
        (tmp_path / name).write_text("not audio " * 50)
        reasons[name] = "decoded"
    for name, reason in (reasons | {"zeros.wav": "decoded"}).items():
        with pytest.raises(UnreadableAudio, match=f"{name}: .*{reason}") as caught:
            open_audio(tmp_path / name)
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff"])
def test_any_damage_gives_the_stated_length_or_a_reason(tmp_path, suffix):
    write(path := tmp_path / f"a.{suffix}", noise(20000, 2), 8000)
    sound, random = path.read_bytes(), np.random.default_rng(0)
    for _ in range(60):
        data = bytearray(sound)
        for at in random.integers(0, random.choice([64, len(data)]), 3):
            data[at] = random.integers(256)
        path.write_bytes(data)
        try:
            audio = open_audio(path)
            assert sum(map(len, audio.blocks())) == audio.frames
        except UnreadableAudio as error:
            assert error.reason


def test_silence_is_no_change_at_all(tmp_path):
    path, offset = tmp_path / "a.wav", np.full(40000, 0.25)
    write(path, offset)
    assert open_audio(path).is_silent()
    write(path, np.r_[offset, 0])
    assert not open_audio(path).is_silent()


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, np.zeros(10_000_000, np.int16), RATE)
    tracemalloc.start()
    samples = sum(map(len, open_audio(path).blocks(8000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples == 2_500_000
    assert peak < 5e6
