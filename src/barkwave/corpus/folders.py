"""Find the recordings and tables under a folder."""

import os
import re
import unicodedata
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from barkwave.audio.read import is_audio
from barkwave.corpus.recording import Skipped
from barkwave.errors import BarkwaveError

_DECODED = (
    "wav wave bwf rf64 w64 flac ogg oga opus mp3 mp2 m4a aac wma amr wv aif aiff aifc au snd caf "
    "voc nist sph"
)
_NOT_DECODED = "wac w4v sud"  # these are audio too, so they are named when they are left out
AUDIO_SUFFIXES = tuple(f".{suffix}" for suffix in f"{_DECODED} {_NOT_DECODED}".split())
TABLE_SUFFIXES = (".txt", ".csv", ".tsv")
_EXTENSION = re.compile(r"\.\d?[a-z][\w~-]*$")
_SYSTEM_FOLDERS = {
    "__macosx",
    "__pycache__",
    "$recycle.bin",
    "@eadir",
    "lost+found",
    "system volume information",
}


@dataclass
class Listing:
    """Sorted paths under a folder, relative to it, with forward slashes."""

    audio: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def list_folder(root: Path) -> Listing:
    """Walk `root`, past hidden and system files, following links that do not lead back up."""
    listing = Listing()
    real_root = root.resolve()
    waiting = deque([("", frozenset([real_root, *real_root.parents]))])
    while waiting:
        prefix, above = waiting.popleft()
        try:
            entries = list(os.scandir(root / prefix))
        except OSError as error:
            if not prefix:
                raise BarkwaveError(f"{root} cannot be read: {error.strerror}.") from None
            listing.skipped.append(Skipped(prefix[:-1], f"cannot be read ({error.strerror})"))
            continue
        for entry in entries:
            name, path = entry.name.lower(), prefix + entry.name
            if name.startswith((".", "~$")) or name in _SYSTEM_FOLDERS:
                continue
            if (shown := os.fsencode(path).decode(errors="replace")) != path:
                listing.skipped.append(Skipped(shown, "its name is not UTF-8: rename it"))
            elif _is_folder(entry):
                if (real := Path(entry).resolve()) not in above:
                    listing.folders.append(path)
                    waiting.append((path + "/", above | {real}))
            elif name.endswith(AUDIO_SUFFIXES) or (
                not _EXTENSION.search(name) and is_audio(Path(entry))
            ):
                listing.audio.append(path)
            elif name.endswith(TABLE_SUFFIXES):
                listing.texts.append(path)
            elif entry.is_symlink() and not os.access(entry, os.F_OK):
                listing.skipped.append(Skipped(path, "a link that leads nowhere"))
    for paths in (listing.audio, listing.texts, listing.folders):
        paths.sort()
    return listing


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself
        return False


def loosely(path: str) -> str:
    """A path as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", path).casefold()
