"""Publishing a table for each recording. They are too many to be jobs, so they travel as a zip."""

import sys
from pathlib import Path
from zipfile import ZipFile

from barkwave.core.files import atomically
from barkwave.corpus.scan_tables import has_its_seal
from barkwave.study.places import STORE, files_in
from barkwave.survey.names import TABLE_FOLDERS

#: In the tables' folder, it names the zip that they came from.
MARK = ".barkwave-tables"


def has_tables(folder: Path, stored: str) -> bool:
    """Whether `folder` has the tables of this stored zip, or users' corrections of them."""
    if not (STORE / stored).exists():
        return False
    with ZipFile(STORE / stored) as archive:
        wanted, present = set(archive.namelist()), _present(folder)
    marks = {name: (folder / name).read_text() for name in present if name.endswith(MARK)}
    return wanted <= present and marks == dict.fromkeys(_marks(wanted), stored)


def unpack_tables(folder: Path, stored: str) -> None:
    """A table that someone has edited is neither replaced nor removed."""
    edited = []
    with ZipFile(STORE / stored) as archive:
        wanted = set(archive.namelist())
        for name in sorted(wanted | _present(folder)):
            path, content = folder / name, archive.read(name) if name in wanted else None
            if name.endswith(MARK):
                path.unlink()
            elif path.is_file() and path.read_bytes() == content:
                continue
            elif path.is_file() and path.stat().st_size and not has_its_seal(path):
                edited += [path] * (name in wanted)
            elif content is None:
                path.unlink(missing_ok=True)
            else:
                with atomically(path, durable=False) as file:
                    file.write(content)
    for mark in _marks(wanted):
        (folder / mark).write_text(stored)
    for path in edited:
        print(f"{path} is out of date. It stays, as it was edited.", file=sys.stderr)


def _present(folder: Path) -> set[str]:
    return {f"{each}/{name}" for each in TABLE_FOLDERS for name in files_in(folder / each)}


def _marks(names: set[str]) -> set[str]:
    return {f"{name.partition('/')[0]}/{MARK}" for name in names}
