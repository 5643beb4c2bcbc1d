"""Putting files into the store, and taking damaged ones out. Each name holds a checksum."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from barkwave.core.files import atomically
from barkwave.study.places import SHARED, STORE
from barkwave.study.stored import checksum_of, holds

log = logging.getLogger("barkwave")


class Shelved:
    """A file that is being written. Its `name` in the store is known once that is over."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.name = file, ""


@contextmanager
def shelving(folder: str, stem: str, suffix: str, durable: bool = True) -> Iterator[Shelved]:
    """A `durable` file waits for the disk. A survey's do, as some cannot be made again."""
    unnamed = STORE / folder / f".{uuid.uuid4().hex}"
    with atomically(unnamed, durable=durable) as file:
        yield (shelved := Shelved(file))
    shelved.name = f"{folder}/{stem}.{checksum_of(unnamed)}{suffix}"
    unnamed.replace(STORE / shelved.name)


def shelve(folder: str, stem: str, suffix: str, content: bytes) -> str:
    with shelving(folder, stem, suffix) as shelved:
        shelved.file.write(content)
    return shelved.name


def shelved_in(folder: str, suffix: str) -> list[str]:
    """The files of a folder, oldest first."""
    paths = sorted((STORE / folder).glob(f"[!.]*{suffix}"), key=_age)
    return [f"{folder}/{path.name}" for path in paths]


def is_whole(name: str) -> bool:
    """A damaged file is named and removed."""
    if not (whole := holds(STORE / name, name)) and (STORE / name).exists():
        log.warning("%s is damaged.", STORE / name)
        discard(name)
    return whole


def discard(name: str) -> None:
    for folder in (STORE, SHARED):
        (folder / name).unlink(missing_ok=True)


def _age(path: Path) -> tuple[int, str]:
    return path.stat().st_mtime_ns, path.name
