import struct

import numpy as np
import pytest
import soundfile
from references.cards import RATE, chunk, comment, guano, noise, pcm, quiet_marker, wav

from barkwave.audio.read import UnreadableAudio, open_audio, read

SAMPLES = pcm(noise(20000))
TRAILERS = {
    "nothing": b"",
    "guano": guano("Timestamp: 2024-05-01T22:00:00"),
    "unpadded": chunk(b"wamd", b"\xff" * 31, pad=False) + guano("Timestamp: 2024-05-01T22:00:00"),
    "unknown chunk": chunk(b"acme", SAMPLES[:5000]),
    "id3v1": b"TAG" + b"A title".ljust(124, b"\0") + b"\xff",
    "id3v2": b"ID3\3\0\0\0\0\x27\x08" + SAMPLES[:5000],
    "padded": guano("Timestamp: 2024-05-01T22:00:00") + bytes(700),
    "cut short": guano("Timestamp: 2024-05-01T22:00:00", "Note: " + "x" * 2000)[:-40],
}


def saved(tmp_path, content, name="a.wav"):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


@pytest.mark.parametrize("trailer", TRAILERS)
@pytest.mark.parametrize("total", [None, 0, 36])
@pytest.mark.parametrize("stated", [None, 0, 44, 16000, 40044, 0xFFFFFFFF])
def test_all_samples_and_no_metadata_are_read_whatever_the_sizes(tmp_path, stated, total, trailer):
    content = wav(SAMPLES, after=TRAILERS[trailer], stated=stated, total=total)
    path = saved(tmp_path, content)
    assert pcm(read(path)) == SAMPLES
    assert bool(open_audio(path).start) == (b"guan" in TRAILERS[trailer])
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "after", [bytes(100), bytes(50000), b"Battery low\r\n", guano("Note: " + "x" * 99)[:-40]]
)
def test_padding_text_and_half_a_chunk_are_not_sound(tmp_path, after):
    assert pcm(read(saved(tmp_path, wav(SAMPLES, after=after)))) == SAMPLES


@pytest.mark.parametrize("filling", [b"\0", b"\xff"])
def test_filling_that_a_recorder_never_reached_is_not_counted(tmp_path, filling):
    path = saved(tmp_path, wav(SAMPLES, after=filling * 3_000_000, stated=44))
    assert pcm(read(path)) == SAMPLES


def test_a_chunk_is_not_sound_though_junk_follows_the_file(tmp_path):
    content = wav(SAMPLES, after=TRAILERS["unknown chunk"]) + b"\x81" * 30
    assert pcm(read(saved(tmp_path, content))) == SAMPLES


@pytest.mark.parametrize(("stated", "silence"), [(44, 200_000), (None, 3000)])
def test_a_call_in_digital_silence_is_not_taken_for_text(tmp_path, stated, silence):
    samples = bytes(silence) + b"Loud" + SAMPLES[:400]
    assert pcm(read(saved(tmp_path, wav(samples, stated=stated)))) == samples


def test_quiet_8_bit_sound_with_an_offset_is_not_taken_for_text(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", noise(3000) / 20 - 0.15, RATE, "PCM_U8")
    assert path.read_bytes()[44:].isalpha() and len(read(path)) == 3000


def test_a_compressed_wav_with_a_stale_size_is_named_and_not_cut_short(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", noise(20000), RATE, "IMA_ADPCM")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, 2048)
    with pytest.raises(UnreadableAudio, match="longer than its header says"):
        open_audio(saved(tmp_path, content))


@pytest.mark.parametrize("stated", [len(SAMPLES), 0xFFFFFFFF])
def test_a_file_past_4_gib_is_read_to_its_end(tmp_path, stated):
    path = saved(tmp_path, wav(SAMPLES, stated=stated, rate=48000))
    with path.open("r+b") as file:
        file.seek(44 + 2**32)  # this leaves a hole, which takes no disk
        file.write(SAMPLES + TRAILERS["guano"])
    audio = open_audio(path)
    assert audio.frames == 2**31 + 20000 and audio.start
    assert pcm(np.hstack(list(audio.blocks(start=2**31)))) == SAMPLES


def test_an_rf64_whose_sizes_were_never_written_is_read(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.frombuffer(SAMPLES, "<i2"), RATE, format="RF64")
    content = bytearray(path.read_bytes())
    struct.pack_into("<3Q", content, 20, 0, 0, 0)
    assert pcm(read(saved(tmp_path, content))) == SAMPLES


@pytest.mark.parametrize("stated", [None, 0, 44, 0xFFFFFFFF])
@pytest.mark.parametrize(
    "rest",
    [
        *(b"", b"ERR 42\r\n", b"firmware 3.1".ljust(109, b"\0"), b"No card\n" * 900),
        b"\x15\0\0\0SensorUid=00000123\x84" * 4,
    ],
    ids=len,
)
def test_a_header_with_a_scrap_of_text_is_no_recording(tmp_path, stated, rest):
    with pytest.raises(UnreadableAudio, match="a header with no audio"):
        open_audio(saved(tmp_path, wav(rest, stated=stated)))


def test_metadata_after_no_samples_is_no_recording(tmp_path):
    with pytest.raises(UnreadableAudio, match="a header with no audio"):
        open_audio(saved(tmp_path, wav(b"", after=TRAILERS["unknown chunk"])))


def test_files_joined_end_to_end_are_not_taken_for_the_first(tmp_path):
    with pytest.raises(UnreadableAudio, match="several WAV files"):
        open_audio(saved(tmp_path, 3 * wav(SAMPLES)))


@pytest.mark.parametrize("rate", [0, 1, 2_000_000_000])
def test_an_absurd_rate_is_refused(tmp_path, rate):
    with pytest.raises(UnreadableAudio, match=f"claims {rate:,} samples a second"):
        open_audio(saved(tmp_path, wav(SAMPLES, rate=rate)))


@pytest.mark.parametrize(
    ("name", "before"),
    [
        ("20240903_200000T.WAV", b""),
        ("renamed.wav", comment("Recorded by AudioMoth 01. Amplitude threshold was 512.")),
    ],
)
def test_a_triggered_file_gets_its_quiet_stretches_back(tmp_path, name, before):
    first, second = SAMPLES[: 1024 - 44 - len(before)], SAMPLES[:5120]
    stored = first + quiet_marker(100) + quiet_marker(1) + second + quiet_marker(7)
    audio = open_audio(saved(tmp_path, wav(stored, before=before), name))
    whole = first + bytes(101 * 512) + second + bytes(7 * 512)
    for start in (0, 5000, 27000):
        assert pcm(np.hstack(list(audio.blocks(start=start)))) == whole[2 * start :]
    true, played = ((len(first) + blocks * 512 + 200) / 2 / RATE for blocks in (101, 2))
    assert audio.played_at(true) == pytest.approx(played)
    assert audio.retimed and audio.true_time(played) == pytest.approx(true)


def test_a_marker_that_claims_years_is_refused(tmp_path):
    path = saved(tmp_path, wav(SAMPLES[:468] + quiet_marker(2**31)), "20240903_200000T.WAV")
    with pytest.raises(UnreadableAudio, match="days of quiet"):
        open_audio(path)


@pytest.mark.parametrize(
    ("stored", "fields", "rate", "doubts"),
    [
        (38400, ["TE: 10", "Samplerate: 384000"], 384000, 0),
        (44100, ["TE:10"], 441000, 0),
        (44100, ["TE: 1", "NOTE: 10"], 44100, 0),
        (44100, ["TE: ten"], 44100, 0),
        (44100, ["TE: 10", "Samplerate: 44100"], 441000, 1),
        (384000, ["TE: 10", "Samplerate: 384000"], 384000, 1),
    ],
)
def test_time_expansion_is_undone(tmp_path, stored, fields, rate, doubts):
    audio = open_audio(saved(tmp_path, wav(SAMPLES, rate=stored, after=guano(*fields))))
    assert (audio.sample_rate, audio.seconds, len(audio.doubts)) == (rate, 20000 / rate, doubts)
    assert audio.played_at(audio.seconds) == pytest.approx(20000 / stored)
    assert audio.true_time(20000 / stored) == pytest.approx(audio.seconds)
    assert audio.retimed == (rate != stored)
