"""Publishing the tables for Raven, Audacity or Kaleidoscope.

They are too many to be jobs, so they are stored as one zip. People correct them in place, so one
that differs from what was written is neither replaced nor removed.
"""

import json
import shutil
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from barkwave.core.files import atomically
from barkwave.study.places import STORE, files_in
from barkwave.survey.names import TABLE_LIST


def has_tables(folder: Path, stored: str) -> bool:
    """Whether `folder` has the tables of this stored zip, or corrections of them."""
    listed = _listed(folder)
    return listed["from"] == stored and listed["checksums"].keys() <= files_in(folder)


def unpack_tables(folder: Path, stored: str) -> None:
    written = _listed(folder)["checksums"]
    with ZipFile(STORE / stored) as archive:
        wanted = {each.filename: [each.CRC] for each in archive.infolist()}
        # After a kill, a table may be either the earlier one or the new one.
        either = {name: written.get(name, []) + wanted.get(name, []) for name in written | wanted}
        _list(folder, "", either)
        for name, checksums in either.items():
            found = _checksum(path := folder / name)
            if found not in (None, *checksums):
                if wanted.get(name) != written.get(name):
                    _leave(path)
            elif name not in wanted:
                _remove(path, folder)
            elif [found] != wanted[name]:
                with archive.open(name) as table, atomically(path, durable=False) as file:
                    shutil.copyfileobj(table, file)
    _list(folder, stored, wanted)


def remove_tables(folder: Path) -> None:
    for name, checksums in _listed(folder)["checksums"].items():
        if _checksum(folder / name) in (None, *checksums):
            _remove(folder / name, folder)
        else:
            _leave(folder / name)
    (folder / TABLE_LIST).unlink(missing_ok=True)


def _leave(path: Path) -> None:
    print(f"{path} is out of date. It stays, as it was edited.", file=sys.stderr)


def _listed(folder: Path) -> dict[str, Any]:
    try:
        listed = json.loads((folder / TABLE_LIST).read_bytes())
        inside = (name for name in listed["checksums"] if not {"", ".."} & {*name.split("/")})
        return {"from": listed["from"], "checksums": {n: listed["checksums"][n] for n in inside}}
    except (OSError, ValueError, LookupError, TypeError):
        return {"from": "", "checksums": {}}


def _list(folder: Path, stored: str, checksums: dict[str, list[int]]) -> None:
    with atomically(folder / TABLE_LIST) as file:
        file.write(json.dumps({"from": stored, "checksums": checksums}).encode())


def _checksum(path: Path) -> int | None:
    """None if there is no table. A power cut may leave an empty file in its place."""
    if not (path.is_file() and path.stat().st_size):
        return None
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _remove(path: Path, folder: Path) -> None:
    """With any folders that it leaves empty."""
    path.unlink(missing_ok=True)
    with suppress(OSError):
        while (path := path.parent) != folder:
            path.rmdir()
