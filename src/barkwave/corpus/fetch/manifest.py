"""Adding to a manifest.csv that its owner may have edited."""

import io
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from barkwave.core.files import atomically
from barkwave.core.spreadsheet import as_text, delimited
from barkwave.corpus.fetch.client import printable
from barkwave.corpus.manifest import GROUP_HEADINGS, MANIFEST
from barkwave.corpus.table import PATH_HEADINGS, Table, find_header, read_table, read_text

# A study accepts these other headings too. Adding a column of ours would hide the user's.
_HEADINGS = {"path": PATH_HEADINGS, "group": GROUP_HEADINGS}


def listed_paths(folder: Path) -> dict[str, str]:
    """Each path in a folder's manifest, by its row's `source_id` or else its file's stem."""
    if not (folder / MANIFEST).exists():
        return {}
    table = read_table(folder / MANIFEST, PATH_HEADINGS)
    path_at, id_at = _find(table, "path"), _find(table, "source_id")
    assert path_at is not None
    paths = {}
    for _, cells in table.rows:
        if cells[path_at]:
            path = PureWindowsPath(cells[path_at])  # takes either slash
            paths[(id_at is not None and cells[id_at]) or path.stem] = path.as_posix()
    return paths


def add_row(folder: Path, row: Mapping[str, str]) -> None:
    """Append a row and any heading that it needs, in one step. Every other byte stays."""
    file = folder / MANIFEST
    cells = {name: as_text(printable(cell)) for name, cell in row.items()}
    text = _extended(file, cells) if file.exists() else delimited(cells) + delimited(cells.values())
    with atomically(file) as sink:
        sink.write(text.encode())


def _extended(file: Path, row: Mapping[str, str]) -> str:
    table = read_table(file, PATH_HEADINGS)
    header = find_header(read_text(file), PATH_HEADINGS)
    assert header is not None
    above, separator = header
    places = {name: _find(table, name) for name in row}
    known = {at: row[name] for name, at in places.items()}
    new = [name for name, at in places.items() if at is None]
    cells = [known.get(at, "") for at in range(len(table.columns))] + [row[name] for name in new]

    lines = io.StringIO(file.read_bytes().decode(), newline="").readlines()
    last = above + sum(column.count("\n") for column in table.columns)  # headings may wrap
    headings = lines[last].rstrip("\r\n")
    ending = lines[last].removeprefix(headings) or "\n"
    lines[last] = separator.join([headings, *new]) + ending
    gap = "" if lines[-1].endswith(("\r", "\n")) else ending
    return "".join(lines) + gap + delimited(cells, separator, ending)


def _find(table: Table, name: str) -> int | None:
    return table.find(*_HEADINGS.get(name, (name,)))
