"""Telling whether a file has changed, and writing one whole or not at all."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".partial"
#: Size, mtime, ctime and inode. Two recorders on one schedule write the same first two.
Stamp = tuple[int, int, int, int]


def stamp_of(path: Path | str) -> Stamp:
    status = os.stat(path)  # noqa: PTH116 (a Path for each of 100,000 files is slow)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomically(path: Path) -> Iterator[BinaryIO]:
    """Write under another name, then rename: a kill or a full disk leaves nothing at `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL}")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
