import numpy as np
import pytest
import soundfile
from references.cards import comment, guano, noise, pcm, wav

from barkwave.audio.clock import recorder, start_time
from barkwave.audio.read import open_audio

DAWN = "2021-06-12T05:30:00"
MOTH = "243B1F055B2A9C01"


@pytest.mark.parametrize(
    ("name", "expected", "serial"),
    [
        ("20210612_053000.WAV", DAWN, ""),
        (f"{MOTH}_20210612_053000T.WAV", DAWN, MOTH),
        ("20210612_053000_250.WAV", f"{DAWN}.250000", ""),
        ("5E90A4D4.WAV", "2020-04-10T16:54:44+00:00", ""),
        ("S4A20201_20210612_053000.wav", DAWN, "S4A20201"),
        ("SM301234_0+1_20210612$053000.wav", DAWN, "SM301234"),
        ("SITE__0__20210612$053000.wav", DAWN, ""),
        ("SWIFT07_20210612_053000_-0400.wav", f"{DAWN}-04:00", "SWIFT07"),
        ("Marsh_20210612_053000(+0530).wav", f"{DAWN}+05:30", ""),
        ("Marsh_20210612_053000_UTC-5.wav", f"{DAWN}-05:00", ""),
        ("2021-06-12T05_30_00+02_00.wav", f"{DAWN}+02:00", ""),
        ("S20210612T053000123456+1000_E.wav", f"{DAWN}.123456+10:00", ""),
        ("Marsh_20210612_053000Z.wav", f"{DAWN}+00:00", ""),
        ("4321_20210612T053000-0300_Dawn [+44.1-062.8].wav", f"{DAWN}-03:00", "4321"),
        ("202106 2T053000+1000_REC.flac", "2021-06-02T05:30:00+10:00", ""),
        ("S20210612T053000.123456-0330_E20210612T063000.5-0330.wav", f"{DAWN}.123456-03:30", ""),
        ("20210612_053000_-12.3456+130.1234.wav", DAWN, ""),
        ("20210612_053000_-1230.5+13012.5.wav", DAWN, ""),
        ("Ridge-2_A1B2C3_2021-06-12_T05-30-00.WAV", DAWN, "A1B2C3"),
        ("67416073.210612053000.wav", DAWN, "67416073"),
        ("reef_6075.210612053000", DAWN, "6075"),
        ("AMAR173.1.20210612T053000Z.wav", f"{DAWN}+00:00", ""),
        ("pond 2021-06-12 05-30-00+0200.flac", f"{DAWN}+02:00", ""),
        ("20210612_0530_.flac", DAWN, ""),
        ("20210612_0530-0600.flac", DAWN, ""),
        ("20210612_053000-0001.wav", DAWN, ""),
        ("20210612_053000_Zebra.wav", DAWN, ""),
        ("20211345_053000.wav", None, ""),
        ("60000001.WAV", None, ""),
        ("XC123456.mp3", None, ""),
    ],
)
def test_times_and_serial_numbers_in_names(name, expected, serial):
    time = start_time(name)
    assert (time and time.isoformat(), recorder(name)) == (expected, serial)


def moth(time, zone):
    return comment(f"Recorded at {time} 12/06/2021 (UTC{zone}) by AudioMoth {MOTH} at low gain.")


@pytest.mark.parametrize(
    ("name", "metadata", "expected"),
    [
        ("a.wav", moth("05:30:00", ""), f"{DAWN}+00:00"),
        ("20210612_053000.WAV", moth("05:30:00", "-5"), f"{DAWN}-05:00"),
        ("20210612_053000.WAV", moth("05:30:00", "-3:30"), f"{DAWN}-03:30"),
        ("20210612_053000.WAV", moth("05:00:00", "+10"), f"{DAWN}+10:00"),  # a piece of a file
        ("60C42AB8.WAV", moth("05:32:08", "+2"), "2021-06-12T05:32:08+02:00"),
        ("a.wav", moth("05:30:00", "+1") + guano(f"Timestamp: {DAWN}"), f"{DAWN}+01:00"),
        ("20200101_000000.wav", guano(f"Timestamp: {DAWN}.5-05:00"), f"{DAWN}.500000-05:00"),
        ("a.wav", guano("WA|Timestamp: 1", "Timestamp:2021-06-12 05:30:00-3:00"), f"{DAWN}-03:00"),
        ("20210612_053000.wav", guano("Timestamp: 0"), DAWN),
    ],
)
@pytest.mark.parametrize("place", ["before", "after"])
def test_times_in_metadata(tmp_path, name, metadata, expected, place):
    (tmp_path / name).write_bytes(wav(pcm(noise(100)), **{place: metadata}))
    audio = open_audio(tmp_path / name)
    assert audio.start.isoformat() == expected
    assert audio.recorder == (MOTH if b"AudioMoth" in metadata else "")


def test_guano_is_found_in_an_rf64_and_a_comment_in_a_flac(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros(100), 8000, format="RF64")
    path.write_bytes(path.read_bytes() + guano(f"Timestamp: {DAWN}", "Serial: SMU01234"))
    assert (open_audio(path).start.isoformat(), open_audio(path).recorder) == (DAWN, "SMU01234")
    with soundfile.SoundFile(path := tmp_path / "a.flac", "w", 8000, 1) as file:
        file.comment = f"Recorded at 05:30:00 12/06/2021 (UTC+1) by AudioMoth {MOTH}."
        file.write(noise(100))
    assert open_audio(path).start.isoformat() == f"{DAWN}+01:00"
