"""The store's files. Each is named `<stage>/<key>.<checksum>.<type>`, so that damage shows."""

import hashlib
from pathlib import Path
from typing import Any

import xxhash

from barkwave.study.places import STORE, files_in


def checksum_of(path: Path) -> str:
    algorithm: Any = xxhash.xxh3_64
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def artifact_in(file: str) -> str:
    """A stored file's name without its checksum, which is `<stage>/<key>.<type>`."""
    key, *_, kind = file.split(".")
    return f"{key}.{kind}"


def holds(path: Path, file: str) -> bool:
    """Whether `path` has the content that the name of this stored file promises."""
    return path.is_file() and f".{checksum_of(path)}." in file


def stored_files(stage: str) -> dict[str, str]:
    """The file of each artifact of a stage. Of one that was made twice, the newer counts."""
    found: dict[str, str] = {}
    for file in (f"{stage}/{name}" for name in files_in(STORE / stage) if name.count(".") == 2):
        if (other := found.setdefault(name := artifact_in(file), file)) != file:
            found[name] = max(file, other, key=lambda each: (STORE / each).stat().st_mtime_ns)
    return found
