"""Where the samples and the metadata of a WAV file lie, whatever sizes its header states.

Recorders write the sizes last, so one that loses power leaves them wrong. Nor can they count past
4 GiB.
"""

import io
import os
import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: libsndfile's name for each encoding, by its number in the header and the bytes in a sample.
_ENCODINGS = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}
_EXTENSIBLE = 0xFFFE  # the encoding's number then comes later in the header
_MOST_CHUNKS = 100
_READ_BYTES = 1 << 20
_SCRAP_BYTES = 1024  # a recorder that fails at once leaves less than this after the header
_CHUNK_START = re.compile(rb"(?s)(?=[A-Za-z_][\w ]{3}...\0)")
_METADATA = re.compile(rb"RIFF|LIST|guan|wamd|bext|iXML|JUNK|cue |id3 |ID3[ \2-\4]|APETAGEX")
#: Metadata that is known by its first bytes alone, and so even if it was cut short or padded.
_SIGNATURE = re.compile(
    rb"(?s)guan....GUANO|LIST....(INFO|adtl)|iXML....<|(id3 ....)?ID3[\2-\4]\0\0\0|APETAGEX"
)
_TEXT_BYTES = b"\t\r\n" + bytes(range(32, 127))
_TRIGGERED = re.compile(rb"AudioMoth.*(threshold|trigger)")
_MARKER_BYTES = 512
_MOST_QUIET_DAYS = 2

#: Each chunk's name, with the offset and the stated size of its contents.
Chunks = list[tuple[bytes, int, int]]


@dataclass(frozen=True)
class Wav:
    sample_rate: int
    channels: int
    encoding: str
    frame_bytes: int
    #: For each run of samples: its first frame in the recording, its offset, and its frames.
    #: The recording is silent between runs, which happens only in an AudioMoth's triggered file.
    runs: tuple[tuple[int, int, int], ...]

    @property
    def frames(self) -> int:
        first, _, count = self.runs[-1]
        return first + count

    @property
    def lossless(self) -> bool:
        return not self.encoding.endswith("LAW")

    def decode(self, path: Path, start: int) -> Iterator[tuple[int, Floats]]:
        """From frame `start` on, pieces of shape (channels, frames), each with its first frame."""
        step = max(1, _READ_BYTES // 4 // self.frame_bytes)
        form = {"samplerate": self.sample_rate, "channels": self.channels, "subtype": self.encoding}
        with path.open("rb") as file:
            endian = "BIG" if _byte_order(file) == ">" else "LITTLE"
            for first, offset, count in self.runs[max(0, bisect_right(self.runs, (start,)) - 1) :]:
                for at in range(max(0, start - first), count, step):
                    size = min(step, count - at) * self.frame_bytes
                    raw = io.BytesIO(_read(file, offset + at * self.frame_bytes, size))
                    samples, _ = soundfile.read(
                        raw, dtype="float32", always_2d=True, format="RAW", endian=endian, **form
                    )
                    yield first + at, samples.T

    def stored_frame(self, frame: float) -> float:
        """Where a frame lies for a program that plays the file without its quiet stretches."""
        first, offset, count = self.runs[max(0, bisect_right(self.runs, (frame,)) - 1)]
        return (offset - self.runs[0][1]) / self.frame_bytes + min(frame - first, count)

    def true_frame(self, stored: float) -> float:
        """The inverse of `stored_frame`."""
        at = self.runs[0][1] + stored * self.frame_bytes
        index = max(0, bisect_right(self.runs, at, key=lambda run: run[1]) - 1)
        first, offset, _ = self.runs[index]
        return first + (at - offset) / self.frame_bytes


def _is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RIFX", b"RF64", b"BW64") and head[8:12] == b"WAVE"


def open_wav(path: Path) -> tuple[Wav | None, str]:
    """The samples' layout and the metadata's text. There is no layout unless it is a plain WAV."""
    with path.open("rb") as file:
        if not _is_wav(file.read(12)):
            return None, ""
        size = os.fstat(file.fileno()).st_size
        chunks = _walk(file, 12)
        if not chunks or chunks[-1][0] != b"data":
            return None, ""
        _, offset, stated = chunks.pop()
        if large := _contents(file, chunks, b"ds64"):
            stated = int.from_bytes(large[8:16], "little")
        end, metadata_at = _end_of_samples(file, offset, stated, size)
        chunks += _walk(file, metadata_at)
        if any(name == b"RIFF" and length > _SCRAP_BYTES for name, _, length in chunks):
            raise BarkwaveError("holds several WAV files end to end: split it")
        text = b"\n".join(_contents(file, chunks, name) for name in (b"LIST", b"guan"))

        order = _byte_order(file)
        form = _contents(file, chunks, b"fmt ").ljust(26, b"\0")
        number, channels, rate, bits, extended = struct.unpack_from(f"{order}HHI6xH8xH", form)
        width = (bits + 7) // 8
        encoding = _ENCODINGS.get((extended if number == _EXTENSIBLE else number, width))
        if not encoding and end > offset + stated + _SCRAP_BYTES:
            raise BarkwaveError(
                "compressed, and longer than its header says: convert it with FFmpeg's "
                "option -ignore_length 1"
            )
        if not encoding or not channels:
            return None, text.decode(errors="replace")
        runs = [(0, offset, (end - offset) // (width * channels))]
        triggered = re.search(r"\dT(?!\d)", path.name, re.I) or _TRIGGERED.search(text)
        if triggered and (encoding, channels) == ("PCM_16", 1):
            runs = list(_runs_between_markers(file, offset, end))
            if runs[-1][0] - (end - offset) // 2 > _MOST_QUIET_DAYS * 86400 * rate:
                raise BarkwaveError(f"damaged: it claims over {_MOST_QUIET_DAYS} days of quiet")
    wav = Wav(rate, channels, encoding, width * channels, tuple(runs))
    return wav, text.decode(errors="replace")


def _walk(file: BinaryIO, at: int) -> Chunks:
    """The chunks that follow one another from here, as far as the one that holds the samples."""
    order = _byte_order(file)
    chunks: Chunks = []
    while len(chunks) < _MOST_CHUNKS:
        head = _read(file, at, 9)
        padded = head.startswith(b"\0")  # after a chunk of odd size; some writers forget it
        head, at = head[padded:], at + padded
        if len(head) < 8 or not all(32 <= byte < 127 for byte in head[:4]):
            break
        name, size = struct.unpack_from(f"{order}4sI", head)
        chunks.append((name, at + 8, size))
        if name == b"data":
            break
        at += 8 + size
        at += size % 2 and not _read(file, at, 1).isalpha()
    return chunks


def _end_of_samples(file: BinaryIO, offset: int, stated: int, size: int) -> tuple[int, int]:
    """The offsets at which the samples end, and at which the metadata after them begins."""
    end = after = offset + stated
    if end > size or not _metadata_follows(file, end, size):
        after = _start_of_metadata(file, offset, size)
        if after < end:
            end = after
        elif after - end > _READ_BYTES or not _is_text(_read(file, end, after - end)):
            end = _without_filling(file, end, after)
        if end - offset < _SCRAP_BYTES:
            end = offset
    if end - offset < 64 * _SCRAP_BYTES and _is_text(_read(file, offset, end - offset)):
        end = offset
    return end, after


def _metadata_follows(file: BinaryIO, at: int, size: int) -> bool:
    named = _METADATA.match(_read(file, at, 9).removeprefix(b"\0"))
    stated_size = 8 + struct.unpack(f"{_byte_order(file)}I", _read(file, 4, 4))[0]
    ends = (size, min(size, stated_size))
    return size - at < 2 or bool(named) or any(_chunks_reach(file, at, end) for end in ends)


def _start_of_metadata(file: BinaryIO, offset: int, size: int) -> int:
    tail_at = max(offset, size - _READ_BYTES)
    tail = _read(file, tail_at, _READ_BYTES)
    end = size - 128 if tail[-128:].startswith(b"TAG") else size  # an ID3v1 tag
    places = (tail_at + found.start() for found in _CHUNK_START.finditer(tail))
    start = next((at for at in places if _chunks_reach(file, at, end)), end)
    return min(start, tail_at + found.start()) if (found := _SIGNATURE.search(tail)) else start


def _without_filling(file: BinaryIO, start: int, end: int) -> int:
    """Where recording stopped, in a file that the recorder had first filled with 0 or 0xFF."""
    for last in range(end, start, -_READ_BYTES):
        first = max(start, last - _READ_BYTES)
        if count := len(_read(file, first, last - first).rstrip(b"\0\xff")):
            return end if end - first - count < _SCRAP_BYTES else first + count
    return start


def _chunks_reach(file: BinaryIO, at: int, end: int) -> bool:
    """Whether chunks lead from here to `end`, which samples all but never seem to do."""
    return any(0 <= end - offset - size <= 1 for _, offset, size in _walk(file, at))


def _is_text(data: bytes) -> bool:
    """Zeros do not count, as they pad text but are also digital silence."""
    filled = data.replace(b"\0", b"")
    mostly = len(filled.translate(None, _TEXT_BYTES)) <= len(filled) // 10
    spaced = len(filled) < 256 or re.search(rb"[\s=,]", filled)  # quiet 8-bit sound is all letters
    return bool(mostly and spaced and re.search(rb"[A-Za-z]{4}|\A[ -~\s]{4,}\0*\Z", data))


def _runs_between_markers(file: BinaryIO, offset: int, end: int) -> Iterator[tuple[int, int, int]]:
    """An AudioMoth on a trigger writes one block of 512 bytes in place of each quiet stretch.

    The block starts with 32 samples of 1 or -1, which are the bits of the number of blocks that it
    stands for, lowest first. The rest of it is zeros.
    """
    frame = 0
    for at in range(offset + -offset % _MARKER_BYTES, end, _READ_BYTES):
        data = _read(file, at, min(_READ_BYTES, end - at))
        count = len(data) // _MARKER_BYTES * _MARKER_BYTES // 2
        blocks = np.frombuffer(data, "<i2", count).reshape(-1, _MARKER_BYTES // 2)
        for row in np.flatnonzero((np.abs(blocks[:, :32]) == 1).all(axis=1)).tolist():
            quiet = sum(1 << bit for bit in range(32) if blocks[row, bit] == 1)
            if quiet and not blocks[row, 32:].any():
                marker = at + row * _MARKER_BYTES
                yield frame, offset, (marker - offset) // 2
                frame += (marker - offset + quiet * _MARKER_BYTES) // 2
                offset = marker + _MARKER_BYTES
    yield frame, offset, (end - offset) // 2


def _byte_order(file: BinaryIO) -> str:
    return ">" if _read(file, 0, 4) == b"RIFX" else "<"


def _contents(file: BinaryIO, chunks: Chunks, name: bytes) -> bytes:
    found = (_read(file, at, min(size, 1 << 16)) for each, at, size in chunks if each == name)
    return b"\n".join(found)


def _read(file: BinaryIO, at: int, size: int) -> bytes:
    file.seek(at)
    return file.read(size)
