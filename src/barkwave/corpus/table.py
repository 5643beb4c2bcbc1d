"""Delimited text as people and spreadsheets save it. Every cell stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from barkwave.corpus.numbers import decimal_marks, require_certain, to_number
from barkwave.errors import BarkwaveError

MOST_BYTES = 500_000_000
SEPARATORS = "\t,;|"
PATH_HEADINGS = (
    "path",
    "file path",
    "file name",
    "file",
    "audio file",
    "audio path",
    "sound files",
)
_TITLE_LINES = 50
_UNSEEN = re.compile(r"[\x00-\x1f\x7f\u200b\ufeff]")


def clean(text: str) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", " ".join(_UNSEEN.sub(" ", text).split()))


@lru_cache(1 << 16)
def label_key(label: str) -> str:
    """What all spellings of one label share."""
    return clean(label).casefold()


def column_key(name: str) -> str:
    """A heading without case or punctuation: `Begin Time (s)` and R's `Begin.Time..s.` are one."""
    return re.sub(r"[\W_]", "", clean(name).casefold())


def is_blank(cell: str) -> bool:
    """Whether a cell that should hold a number is empty, or is a data frame's word for that."""
    return cell.casefold() in ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")


class NoSuchColumn(BarkwaveError):
    """A table lacks the column that `label_column` names."""


class Row(NamedTuple):
    line: int
    cells: list[str]  # trimmed, one for each column


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]  # as typed
    rows: list[Row]

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        keys = [column_key(column) for column in self.columns]
        for name in names:
            if keys.count(key := column_key(name)) > 1:
                raise BarkwaveError(f"{self.path} has two columns named {name!r}. Rename one.")
            if key in keys:
                return keys.index(key)
        return None

    def number(self, row: Row, column: int) -> float:
        """A cell as a finite number, with a decimal point or a decimal comma."""
        if (value := to_number(row.cells[column])) is None:
            raise BarkwaveError(
                f"{self.path}, line {row.line}: {self.columns[column]!r} should be a number "
                f"such as 12.5, not {row.cells[column]!r}."
            )
        require_certain(row.cells[column], self._decimal_marks, self.path, row.line)
        return value

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return decimal_marks(set().union(*(row.cells for row in self.rows)))


def read_text(path: Path) -> str:
    return decoded(path, read_bytes(path))


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise BarkwaveError(f"{path} is over {MOST_BYTES // 10**6} MB. Split the table.")
        return path.read_bytes()
    except OSError as error:
        raise BarkwaveError(f"{path} cannot be read: {error.strerror}.") from None


def decoded(path: Path, content: bytes) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise BarkwaveError(
            f"{path} is not UTF-8 text. Save it as UTF-8: in Excel, choose 'CSV UTF-8'."
        ) from None


def find_header(text: str, headings: Collection[str]) -> tuple[int, str] | None:
    """How many lines stand above the header, which holds one of `headings`, and its separator."""
    keys = {column_key(heading) for heading in headings}
    found = []
    for above, line in enumerate(islice(io.StringIO(text), _TITLE_LINES)):
        for separator in SEPARATORS:
            cells = [cell for cell in line.split(separator) if cell.strip()]
            if keys.intersection(map(column_key, cells)):
                found.append((len(cells) == 1, above, -len(cells), separator))
    # A line of one cell is more likely a title than a header.
    return min(found)[1::2] if found else None


def read_table(path: Path, headings: Collection[str]) -> Table:
    """Read the table whose header holds one of `headings`, spelt as `column_key` allows.

    Titles above the header, empty rows and repeats of the header are passed over.
    """
    text = read_text(path)
    if (header := find_header(text, headings)) is None:
        raise BarkwaveError(
            f"{path} needs a header row with a column named {next(iter(headings))!r}, "
            "its columns set apart by commas, semicolons or tabs."
        )
    return table_under(path, text, *header)


def table_under(path: Path, text: str, above: int, separator: str) -> Table:
    """The table whose header has `above` lines of `text` before it."""
    (_, columns), *body = _split(path, text, above, separator)
    rows = []
    for line, cells in body:
        if any(cells[len(columns) :]):
            quote = f"Put quotes around any cell that holds {separator!r}"
            cure = "Take the tabs out of its cells" if separator == "\t" else quote
            raise BarkwaveError(
                f"{path}, line {line}: {len(cells)} cells under {len(columns)} headings. {cure}."
            )
        if cells != columns:
            rows.append(Row(line, (cells + [""] * len(columns))[: len(columns)]))
    return Table(path, columns, rows)


def _split(path: Path, text: str, above: int, separator: str) -> Iterator[Row]:
    lines = islice(io.StringIO(text), above, None)
    # Raven writes a note's quotation marks as they were typed, paired or not.
    tabs = separator == "\t"
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if tabs else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    line = above + 1
    try:
        for cells in reader:
            if any(cells := [(unquote(cell) if tabs else cell).strip() for cell in cells]):
                yield Row(line, cells)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise BarkwaveError(f"{path}, line {line}: {error}. Check its quotation marks.") from None


def unquote(cell: str) -> str:
    """A tab-separated cell without the quotes that a spreadsheet may have put around it."""
    quoted = re.fullmatch(r'\s*"((?:[^"]|"")*)"\s*', cell) if '"' in cell else None
    return quoted[1].replace('""', '"') if quoted else cell
