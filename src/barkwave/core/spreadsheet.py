"""Writing a table's cells, so that a spreadsheet shows users' text and computes none of it."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

#: A spreadsheet computes a cell that starts like this, unless it is just a signed number.
FORMULA = re.compile(r"\t|\s*[=@]|\s*[+-](?![\d.]*$)")


def as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r", "\n")  # which is quoted, and so cannot start a new row
    return f"'{cell}" if FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """The inverse of `as_text`, for reading back a table that barkwave wrote."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell[1:]) else cell


def delimited(cells: Iterable[Any], separator: str = ",", ending: str = "\n") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator=ending).writerow(cells)
    return line.getvalue()
