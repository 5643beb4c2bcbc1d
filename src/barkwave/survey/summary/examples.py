"""A window's sound and spectrogram, small enough for a page, and kept in the store."""

import base64
import io
import json
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from barkwave.audio.read import UnreadableAudio
from barkwave.audio.resample import resample
from barkwave.study.code import code_digest, digest
from barkwave.study.places import STORE
from barkwave.study.shelf import is_whole, shelve, shelved_in
from barkwave.survey.excerpt import Excerpt, Ticks, excerpt_of, hearing_of
from barkwave.survey.season import Window

FOLDER = "examples"
PIXELS = 360, 112
MP3_RATES = (8_000, 16_000, 24_000, 32_000, 48_000)


class Example(NamedTuple):
    #: Both are in base 64, as a page holds them.
    mp3: str
    jpeg: str
    #: Where the window begins and ends, as shares of the picture's width.
    marked: tuple[float, float]
    times: Ticks
    frequencies: Ticks
    unit: str
    note: str


class Examples:
    """Called with a window and its label. There is none if its recording went before it was cut."""

    def __init__(self) -> None:
        #: The stored files behind the examples that were asked for.
        self.used: set[str] = set()
        #: How many of them had to be decoded.
        self.cut = 0
        self._stored: dict[str, list[str]] = defaultdict(list)
        for name in shelved_in(FOLDER, ".json"):
            self._stored[name.partition("-")[0]].append(name)

    def __call__(self, window: Window, label: str) -> Example | None:
        recording = window.recording
        place = digest(recording.entry.digest, *window[1:], Example._fields)
        manner = digest(hearing_of(recording.header, label), code_digest(__name__))[:8]
        stored, stem = self._stored[f"{FOLDER}/{place}"], f"{place}-{manner}"
        name = next((each for each in stored if stem in each and is_whole(each)), None)
        if not name and recording.is_on_disk():
            with suppress(UnreadableAudio):
                content = json.dumps(_example(excerpt_of(window, label))).encode()
                stored.append(name := shelve(FOLDER, stem, ".json", content))
                self.cut += 1
        # An archived recording cannot be cut again, so one that was drawn otherwise will do.
        if not (name := name or next(filter(is_whole, reversed(stored)), None)):
            return None
        self.used.add(name)
        return Example(*json.loads((STORE / name).read_bytes()))


def _example(excerpt: Excerpt) -> Example:
    files = _mp3(excerpt.wav(small=True)), _jpeg(excerpt.png(PIXELS[0]))
    mp3, jpeg = (base64.b64encode(each).decode() for each in files)
    axes = excerpt.times(), excerpt.frequencies(4), excerpt.unit
    return Example(mp3, jpeg, excerpt.marked, *axes, excerpt.hearing.note)


def _mp3(wav: bytes) -> bytes:
    import soundfile

    samples, rate = soundfile.read(io.BytesIO(wav), dtype="float32")
    played = next((each for each in MP3_RATES if each >= rate), MP3_RATES[-1])
    soundfile.write(buffer := io.BytesIO(), resample(samples, rate, played), played, format="MP3")
    return buffer.getvalue()


def _jpeg(png: bytes) -> bytes:
    from PIL import Image

    picture = Image.open(io.BytesIO(png)).convert("RGB").resize(PIXELS)
    picture.save(buffer := io.BytesIO(), "jpeg", quality=65)
    return buffer.getvalue()
