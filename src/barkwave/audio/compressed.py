"""Every format but plain WAV, decoded by FFmpeg through PyAV.

A decoder passes over damage, which would make all later sounds early. So each packet is given its
true place in time before it is decoded.
"""

import os
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: FFmpeg also opens playlists, which name other files and addresses. They are not recordings.
_FORMATS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,voc,w64,wav,wv"
_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_PACKETS_BETWEEN_MARKS = 1024
#: Decoding begins this long before the frame that is wanted, as a packet needs those before it.
_LEAD_SECONDS = 1
#: Formats other than FLAC and MP3 may round their packets' times by this much.
_ROUNDING_SECONDS = 0.1
_MOST_TAG_BYTES = 1 << 16
_MOST_FRAME_BYTES = 1441  # of an MP3
SILENCED, _LEFT_OUT = "damaged, and read as silence", "cannot be decoded, and is left out"
_UNDECODABLE = "cannot be decoded: it is damaged, or needs converting to WAV or FLAC"


class Mark(NamedTuple):
    """A place from which an MP3 can be read. Its packets do not say where in time they lie."""

    time: int  # in the stream's own units, as are all times here
    offset: int = 0
    bytes_before: int = 0  # of audio, without tags


@dataclass(frozen=True)
class Compressed:
    sample_rate: int
    channels: int
    frames: int
    lossless: bool
    origin: int  # the time of frame 0, which comes after the encoder's delay
    marks: tuple[Mark, ...]  # none unless it is an MP3

    def decode(self, path: Path, start: int) -> Iterator[tuple[int, Floats]]:
        """From frame `start` or before, pieces (channels, frames), each with its first frame."""
        seconds = start / self.sample_rate - _LEAD_SECONDS
        with _opened(path) as stream:
            time = self.origin + int(seconds / stream.time_base)
            if not self.marks:
                if seconds > 0:
                    _seek(stream, time)
                yield from self._pieces(stream, _packets(stream))
                return
        mark = self.marks[max(0, bisect_right(self.marks, (time,)) - 1)]
        with _opened(path, mark.offset) as stream:
            packets = _mp3_packets(stream, mark, [], [])
            yield from self._pieces(stream, (each for each in packets if each.pts >= time))

    def _pieces(self, stream: Any, packets: Iterable[Any]) -> Iterator[tuple[int, Floats]]:
        scale, slack = float(stream.time_base * self.sample_rate), _slack(stream) * self.sample_rate
        end = None
        for frame in _decoded(stream, packets):
            first = (end or 0) if frame.pts is None else round((frame.pts - self.origin) * scale)
            if end is not None and abs(first - end) <= slack:
                first = end
            if frame.sample_rate == self.sample_rate:
                samples = _samples(frame)
                if len(samples) != self.channels:  # mono and stereo files joined end to end
                    samples = samples.mean(axis=0, keepdims=True)
                yield first, samples
                end = first + frame.samples


def has_audio(path: Path) -> bool:
    with suppress(BarkwaveError), _opened(path):
        return True
    return False


def open_compressed(path: Path) -> tuple[Compressed, str, list[tuple[int, int, str]]]:
    """The samples' layout, the metadata's text, and the frames in doubt with the reason.

    Stated lengths are often wrong, so this passes over all packets. It decodes only the last few.
    """
    marks: list[Mark] = []
    lost: list[tuple[int, int, str]] = []
    with _opened(path) as stream:
        rate, channels, origin = stream.rate, stream.channels, stream.start_time or 0
        scale = float(stream.time_base * rate)
        kind = stream.container.format.name
        if kind == "mp3":
            marks.append(Mark(0))
            packets = _mp3_packets(stream, marks[0], marks, lost)
        else:
            packets = _noting_gaps(stream, lost)
        if not (first := next(packets, None)):
            raise BarkwaveError(_UNDECODABLE)
        last = deque(chain([first], packets), maxlen=8)
        end = last[0].pts
        for frame in _decoded(stream, last):  # a decoder drops an MP3's padding
            end = end if frame.pts is None else frame.pts + frame.samples / scale
        if last[-1].duration:  # and an M4A's last packet leaves it out of its duration
            end = min(end, last[-1].pts + last[-1].duration)
        if kind == "mp3" and _junk_before(path, first.pos):
            lost.insert(0, (origin, end, "its start is damaged, so these times may be early"))
        if kind == "flac" and end > first.pts:
            bytes_a_frame = (last[-1].pos + last[0].size) / (end - first.pts)
            # FLAC numbers its packets. A piece that was cut from a longer file also starts with a
            # late one, but then there are no bytes to show for those before.
            if 0 < first.pts * bytes_a_frame < 2 * (first.pos + first.size):
                origin = 0
                lost.insert(0, (0, first.pts + first.duration, SILENCED))
            junk = np.count_nonzero(np.frombuffer(last[-1], np.uint8))
            if junk > _MOST_TAG_BYTES + 4 * channels * last[-1].duration:
                lost.append((end, end + junk / bytes_a_frame, _LEFT_OUT))
        lossless = not stream.codec_context.codec.lossy
        tags = stream.container.metadata | stream.metadata
    text = "\n".join(f"{key}: {value}" for key, value in tags.items())
    doubts = [(round((a - origin) * scale), round((b - origin) * scale), why) for a, b, why in lost]
    frames = max(0, round((end - origin) * scale))
    return Compressed(rate, channels, frames, lossless, origin, tuple(marks)), text, doubts


@contextmanager
def _opened(path: Path, mp3_offset: int = 0) -> Iterator[Any]:
    """The file's first audio stream."""
    import av

    options = {"format_whitelist": _FORMATS, "skip_initial_bytes": str(mp3_offset)}
    try:
        with av.open(
            f"file:{path}",
            format="mp3" if mp3_offset else None,
            container_options=options,
            metadata_errors="replace",
        ) as container:
            stream = next(iter(container.streams.audio), None)
            if not (stream and stream.codec_context and stream.rate and stream.channels):
                raise BarkwaveError(_UNDECODABLE)
            stream.codec_context.thread_count = 1
            if container.format.name == "flac":  # a damaged frame would otherwise be a loud burst
                stream.codec_context.options = {"err_detect": "crccheck+explode"}
            yield stream
    except av.FFmpegError:
        raise BarkwaveError(_UNDECODABLE) from None


def _seek(stream: Any, time: int) -> None:
    import av

    try:
        stream.container.seek(time, stream=stream)
    except av.FFmpegError:  # the search ran into damage
        stream.container.seek(0)


def _packets(stream: Any) -> Iterator[Any]:
    import av

    with suppress(av.InvalidDataError, av.EOFError):  # a file that was cut short
        yield from (packet for packet in stream.container.demux(stream) if packet.size)


def _slack(stream: Any) -> float:
    return 0 if stream.container.format.name in ("flac", "mp3") else _ROUNDING_SECONDS


def _noting_gaps(stream: Any, lost: list[tuple[int, int, str]]) -> Iterator[Any]:
    """The packets of a format that states their times. Gaps between them are added to `lost`."""
    slack, end = _slack(stream) / stream.time_base, None
    for packet in _packets(stream):
        if packet.pts is None:
            continue
        if end is not None and packet.pts < end - slack - (packet.duration or 0):
            raise BarkwaveError("holds several recordings end to end: convert it to WAV")
        if end is not None and packet.pts > end + slack:
            lost.append((end, packet.pts, SILENCED))
        end = packet.pts + (packet.duration or 0)
        yield packet


def _mp3_packets(
    stream: Any, start: Mark, marks: list[Mark], lost: list[tuple[int, int, str]]
) -> Iterator[Any]:
    """An MP3's sound packets, with their times set. Adds to `marks` and `lost` on the way.

    Damaged bytes are taken to have lasted as long as that many bytes did before them.
    """
    time, _, before = start
    junk, is_tag, count, duration, kind = 0, False, 0, 0, None
    for packet in _packets(stream):
        head = bytes(memoryview(packet)[:8]).ljust(8)
        is_frame = head[0] == 0xFF and head[1] >= 0xE0
        this_kind = is_frame and (head[1] & 0x1E, head[2] & 0x0C)  # version, layer and rate
        kind = kind or this_kind
        if not is_frame or this_kind != kind:
            is_tag = is_tag and not is_frame if junk else head.startswith(_TAGS)
            junk += packet.size
            continue
        duration = duration or packet.duration
        if junk and before and is_tag:
            time += duration  # FFmpeg hands over a tag and the frame after it as one packet
        elif junk and before:
            gap = max(1, round(junk * time / before / duration)) * duration
            lost.append((time, time + gap, f"{SILENCED}; later times may be off"))
            time, before = time + gap, before + junk
            stream.codec_context.flush_buffers()  # or it would take old bytes for the lost ones
        elif (count := count + 1) % _PACKETS_BETWEEN_MARKS == 0:
            marks.append(Mark(time, packet.pos, before))
        packet.pts = packet.dts = time
        time, before, junk = time + duration, before + packet.size, 0
        yield packet
    if before and junk > 4096 and not is_tag:
        lost.append((time, time + junk * time // before, _LEFT_OUT))


def _junk_before(path: Path, offset: int) -> bool:
    """Whether more lies before an MP3's first packet than tags, a header and part of a frame."""
    with path.open("rb") as file:
        at = 0
        while (head := file.read(10)).startswith(b"ID3"):
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:])))
            at = file.seek(size, os.SEEK_CUR)
        between = head + file.read(max(0, offset - at - len(head)))
    return len(between.lstrip(b"\0") if at else between) > 2 * _MOST_FRAME_BYTES


def _decoded(stream: Any, packets: Iterable[Any]) -> Iterator[Any]:
    import av

    is_vorbis = (stream.container.format.name, stream.codec_context.name) == ("ogg", "vorbis")
    for packet in packets:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            continue  # the gap that this leaves is read as silence
        if frames and is_vorbis:
            # Where Vorbis changes its block size, only the end of a packet is timed rightly.
            frames[0].pts = min(packet.pts, packet.pts + packet.duration - frames[0].samples)
        yield from frames
    with suppress(av.FFmpegError):
        yield from stream.decode(None)  # what the decoder has held back


def _samples(frame: Any) -> Floats:
    """(channels, frames), with integers scaled to lie within ±1."""
    samples = frame.to_ndarray().reshape(-1, frame.samples)
    if not frame.format.is_planar:
        samples = samples.reshape(frame.samples, -1).T
    if samples.dtype.kind == "f":
        return samples
    scaled = samples.astype(np.float32) / np.float32(2 ** (8 * samples.itemsize - 1))
    return scaled - 1 if samples.dtype.kind == "u" else scaled
