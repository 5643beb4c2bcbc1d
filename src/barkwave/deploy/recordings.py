"""The recordings that a scan was pointed at: finding them, and knowing each by its contents."""

import os
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from barkwave.audio.read import Audio, UnreadableAudio, open_audio
from barkwave.core.files import Stamp, digest_of, stamp_of
from barkwave.corpus.folders import list_folder
from barkwave.corpus.recording import Skipped
from barkwave.deploy.ledger import Ledger
from barkwave.errors import BarkwaveError
from barkwave.study.code import digest, installation_digest

#: Files are opened this far ahead of the workers, who then find them in the system's cache.
WAVE_BYTES_A_CORE, WAVE_FILES = 1 << 28, 1000


class Found(NamedTuple):
    shown: Path  # as the user would type it
    real: Path
    #: Its place under the deepest folder that holds all the given paths.
    name: str
    size: int


@dataclass
class Opened:
    found: Found
    audio: Audio
    digest: str  # of its bytes
    stamp: Stamp

    @property
    def identity(self) -> str:
        """Another card's file has another, even at the same path and with the same times."""
        return digest(self.found.real, self.digest)

    @property
    def size(self) -> int:
        return self.found.size

    def is_unchanged(self) -> bool:
        with suppress(OSError):
            stamp = stamp_of(self.audio.path)
            if stamp == self.stamp or digest_of(self.audio.path) == self.digest:
                self.stamp = stamp
                return True
        return False


def find_recordings(paths: Sequence[Path]) -> tuple[list[Found], list[Skipped]]:
    """Each file once, however many of the files and folders in `paths` lead to it."""
    files: list[Path] = []
    skipped: list[Skipped] = []
    folders = []
    for path in paths:
        if path.is_dir():
            listing = list_folder(path)
            files += [path / name for name in listing.audio]
            skipped += [Skipped(str(path / name), reason) for name, reason in listing.skipped]
            folders.append(_absolute(path))
            if not listing.audio:
                skipped.append(Skipped(str(path), "a folder with no recordings"))
        elif path.is_file():
            files.append(path)
            folders.append(_absolute(path).parent)
        else:
            skipped.append(Skipped(str(path), "no such file or folder"))
    if not files:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in skipped[:10])
        raise BarkwaveError(f"There is nothing to scan. Give recordings, or folders.{reasons}")
    root = os.path.commonpath(folders)
    found: dict[Path, Found] = {}
    for file in files:
        real = Path(os.path.realpath(file))
        name = _absolute(file).relative_to(root).as_posix()
        found.setdefault(real, Found(file, real, name, _size(real)))
    return list(found.values()), skipped


def open_in_waves(
    found: Sequence[Found | Opened], ledger: Ledger, cores: int
) -> Generator[list[Opened | Skipped]]:
    """Open the files a wave at a time, and the next wave while this one is being scanned.

    That reads all of a file, so the ledger remembers the outcome for as long as its stamp holds.
    """
    form, code = TypeAdapter(tuple[Audio, str]), installation_digest()

    def begin(each: Found | Opened) -> Future[Opened] | Opened:
        if isinstance(each, Opened):
            return each
        with suppress(OSError):
            stamp = stamp_of(each.real)
            if known := ledger.recall(digest(code, each.shown.absolute(), stamp)):
                return Opened(each, *form.validate_json(known), stamp)
        return pool.submit(_open, each)

    def end(each: Any, begun: Future[Opened] | Opened) -> Opened | Skipped:
        if isinstance(begun, Opened):
            return begun
        try:
            opened = begun.result()
        except UnreadableAudio as error:
            return Skipped(str(each.shown), error.reason)
        except OSError as error:
            return Skipped(str(each.shown), f"cannot be read ({error.strerror})")
        with suppress(ValueError):  # JSON cannot hold a path that is not UTF-8
            key = digest(code, opened.audio.path, opened.stamp)
            ledger.remember(key, form.dump_json((opened.audio, opened.digest)))
        return opened

    pool = ThreadPoolExecutor(min(cores, 4))
    try:
        waves = ([(each, begin(each)) for each in wave] for wave in _waves(found, cores))
        for wave, _ in pairwise(chain(waves, [[]])):
            yield [end(*each) for each in wave]
    finally:
        pool.shutdown(cancel_futures=True)


def _open(found: Found) -> Opened:
    stamp = stamp_of(found.real)
    audio = open_audio(found.shown.absolute())  # a link's own name is the one with the time in it
    return Opened(found, audio, digest_of(found.real), stamp)


def _waves(found: Sequence[Found | Opened], cores: int) -> Iterator[Sequence[Found | Opened]]:
    first = size = 0
    for last, each in enumerate(found, 1):
        size += each.size
        if size >= cores * WAVE_BYTES_A_CORE or last in (first + WAVE_FILES, len(found)):
            yield found[first:last]
            first, size = last, 0


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (drops `..` but keeps the names of links)
