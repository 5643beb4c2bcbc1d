"""Hash and inspect each recording once, and remember the answer until the file changes."""

import hashlib
import json
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from barkwave.audio.read import Doubt, UnreadableAudio, open_audio
from barkwave.core.files import Stamp, atomically, digest_of, stamp_of
from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.fingerprint import fingerprint
from barkwave.corpus.judged_sound import JudgedSound

#: File times can be this coarse, so a file hashed sooner may change again and keep its stamp.
SETTLED_NS = 2_000_000_000
_SAVE_EVERY_S = 60  # an interrupted first look at a large corpus keeps its work


class _Entry(NamedTuple):
    stamp: Stamp | None = None  # None: not to be remembered
    digest: str = ""
    frames: int = 0
    sample_rate: int = 0
    channels: int = 0
    start: str = ""
    recorder: str = ""
    doubts: Sequence[Doubt] = ()
    retimed: bool = False
    fingerprint: str = ""  # in Base64
    problem: str = ""


def index_files(paths: Sequence[Path], index: Path | None = None) -> list[AudioFile | str]:
    """For each absolute path, its sound, or the reason that it cannot be used."""
    entries = _load(index) if index else {}
    stale = [path for path in paths if not _is_current(entries.get(str(path)), path)]
    saved = time.monotonic()
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for start in range(0, len(stale), 256):
            batch = stale[start : start + 256]
            mapper = pool.map if any(map(_is_large, batch)) else map
            entries.update(zip(map(str, batch), mapper(_inspect, batch), strict=True))
            if index and time.monotonic() - saved > _SAVE_EVERY_S:
                _save(index, entries)
                saved = time.monotonic()
    if index and any(entries[str(path)].stamp for path in stale):
        _save(index, entries)
    return [_sound(path, entries[str(path)]) for path in paths]


def index_spans(sounds: Sequence[JudgedSound], index: Path | None) -> list[JudgedSound | str]:
    """The same for judged spans. Of a recording, only the span's own seconds are read."""
    entries, has_news = _load(index) if index and sounds else {}, False
    found: list[JudgedSound | str] = []
    for sound in sounds:
        key = f"{sound.path} {sound.verdict.span[1:]}"
        if not _is_current(entries.get(key), sound.path):
            entries[key], has_news = _inspect_span(sound), True
        _, content, frames, rate, *_, problem = entries[key]
        found.append(
            problem or replace(sound, content=content, sample_rate=rate, seconds=frames / rate)
        )
    if index and has_news:
        _save(index, entries)
    return found


def _inspect_span(sound: JudgedSound) -> _Entry:
    try:
        now, stamp = time.time_ns(), stamp_of(sound.path)
        samples, content, rate = sound.excerpt()
    except OSError as error:
        return _Entry(problem=f"cannot be read ({error.strerror})")
    except UnreadableAudio as error:
        return _Entry(problem=error.reason)
    return _Entry(stamp if abs(now - stamp[2]) > SETTLED_NS else None, content, len(samples), rate)


def _sound(path: Path, entry: _Entry) -> AudioFile | str:
    stamp, digest, frames, rate, channels, start, recorder, doubts, retimed, sketch, problem = entry
    clock = datetime.fromisoformat(start) if start else None
    facts = frames, rate, channels, clock, recorder, tuple(map(Doubt._make, doubts)), retimed
    return problem or AudioFile(path, digest, *facts, b64decode(sketch), stamp)


def _is_current(entry: _Entry | None, path: Path) -> bool:
    try:
        return entry is not None and entry.stamp == stamp_of(path)
    except OSError:
        return False


def _is_large(path: Path) -> bool:
    """Threads hash large files side by side. With small ones they only wait for each other."""
    with suppress(OSError):
        return path.stat().st_size > 1 << 18
    return False


def _inspect(path: Path) -> _Entry:
    try:
        if not path.is_file():
            return _Entry(problem="not a file" if path.exists() else "no such file")
        now, stamp = time.time_ns(), stamp_of(path)
        audio = open_audio(path)
        digest = digest_of(path)
        sketch = b64encode(fingerprint(audio)).decode()
        problem = "" if sketch else "silent"
    except OSError as error:
        return _Entry(problem=f"cannot be read ({error.strerror})")
    except UnreadableAudio as error:
        return _Entry(problem=error.reason)  # quick to find again, and it may pass
    settled = abs(now - stamp[2]) > SETTLED_NS
    start = audio.start.isoformat() if audio.start else ""
    facts = audio.frames, audio.sample_rate, audio.channels, start, audio.recorder, audio.doubts
    return _Entry(stamp if settled else None, digest, *facts, audio.retimed, sketch, problem)


def _seal(body: bytes) -> bytes:
    """Differs if the index is damaged, or if other code or another decoder made it."""
    return hashlib.sha256(_makers() + body).hexdigest().encode()


@cache
def _makers() -> bytes:
    package = Path(__file__).parents[1]
    code = "corpus/index corpus/fingerprint corpus/excerpts corpus/judged_sound core/files"
    code += " audio/read audio/wav audio/compressed audio/clock"
    sources = b"".join((package / f"{name}.py").read_bytes() for name in code.split())
    return sources + metadata.version("av").encode()


def _load(index: Path) -> dict[str, _Entry]:
    try:
        seal, _, body = index.read_bytes().partition(b"\n")
    except OSError:
        return {}
    if seal != _seal(body):
        return {}
    return {path: _Entry(tuple(row[0]), *row[1:]) for path, row in json.loads(body).items()}


def _save(index: Path, entries: dict[str, _Entry]) -> None:
    # Another run may have added entries meanwhile. Any entry is safe: its stamp vouches for it.
    merged = _load(index) | entries
    body = json.dumps({path: entry for path, entry in merged.items() if entry.stamp}).encode()
    # A full or read-only disk costs only time, and the seal catches what a power cut leaves.
    with suppress(OSError), atomically(index, durable=False) as file:
        file.write(_seal(body) + b"\n" + body)
