"""Telling whether a file has changed, and writing one whole or not at all."""

import hashlib
import os
import stat
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"
#: Size, mtime, ctime, and what tells apart two files that agree in those.
Stamp = tuple[int, int, int, int]
_FAT_TICK_NS = 10_000_000
_SAMPLE_BYTES = 4096


def stamp_of(path: Path | str) -> Stamp:
    """A quick sign that a file is still the one that was seen before.

    Two recorders on one schedule write files of the same size and times. The inode number tells
    them apart, except on a FAT or exFAT card, where it is made up anew at each mount. Such a card
    is known by its coarse times, and a sample of the contents is used there.
    """
    status = os.stat(path)  # noqa: PTH116 (a Path for each of 100,000 files is slow)
    size, identity = status.st_size, status.st_ino
    if status.st_ctime_ns % _FAT_TICK_NS == 0 and stat.S_ISREG(status.st_mode):
        identity = 0
        with Path(path).open("rb") as file:
            for at in (0, size // 2, max(0, size - _SAMPLE_BYTES)):
                file.seek(at)
                identity = zlib.crc32(file.read(_SAMPLE_BYTES), identity)
    return size, status.st_mtime_ns, status.st_ctime_ns, identity


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomically(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write under another name, then rename: a kill or a full disk leaves nothing at `path`.

    A `durable` file is whole after a power cut too, at the cost of waiting for the disk.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
