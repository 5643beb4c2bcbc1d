"""Recordings as recorders leave them, built byte by byte."""

import struct

import av
import numpy as np

RATE = 8000


def noise(*shape):
    return np.random.default_rng(0).uniform(-0.5, 0.5, shape).astype(np.float32)


def pcm(samples):
    return np.round(samples * 32768).astype("<i2").tobytes()


def chunk(name, contents, pad=True):
    return struct.pack("<4sI", name, len(contents)) + contents + bytes(pad and len(contents) % 2)


def guano(*fields):
    return chunk(b"guan", "\n".join(["GUANO|Version: 1.0", *fields]).encode())


def comment(text):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode() + b"\0"))


def wav(samples, *, after=b"", before=b"", rate=RATE, stated=None, total=None):
    """A mono 16-bit file. `stated` is the size that it claims for its samples."""
    form = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16))
    size = struct.pack("<I", len(samples) if stated is None else stated)
    body = b"WAVE" + form + before + b"data" + size + samples + after
    return b"RIFF" + struct.pack("<I", len(body) if total is None else total) + body


def quiet_marker(blocks):
    """What an AudioMoth on a trigger writes in place of so many blocks of 512 bytes."""
    bits = [1 if digit == "1" else -1 for digit in reversed(f"{blocks:032b}")]
    return struct.pack("<32h448x", *bits)


def write_m4a(path, samples, rate):
    with av.open(path, "w", format="ipod") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.float32([samples]), "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
