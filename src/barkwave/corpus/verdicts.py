"""The file of a survey's verdicts: reading it, adding to it and undoing.

Rows are appended, so that a verdict is quick to save and git can merge two copies by keeping the
lines of both. Such a merge may repeat the header, and each row is read by the one above it.
"""

import codecs
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING

from filelock import FileLock

from barkwave.core.files import PARTIAL, atomically
from barkwave.core.spreadsheet import delimited
from barkwave.corpus.excerpts import excerpt_files, save_excerpt
from barkwave.corpus.table import (
    PATH_HEADINGS,
    SEPARATORS,
    Row,
    clean,
    column_key,
    decoded,
    read_bytes,
    table_under,
)
from barkwave.corpus.verdict_rows import FOLDER, Verdict, cells_of, columns_of, verdict_in
from barkwave.errors import BarkwaveError

if TYPE_CHECKING:
    from barkwave.audio.read import Audio

_FOR_GIT = {".gitattributes": "*.csv merge=union", ".gitignore": f".*.lock\n.*{PARTIAL}"}
_PATH_KEYS = {column_key(heading) for heading in PATH_HEADINGS}
_HEADER_WITHIN = 20_000
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def verdicts_file(survey: str) -> Path:
    """Relative to the project."""
    return Path(FOLDER, f"{survey}.csv")


def holds_verdicts(path: Path) -> bool:
    """Whether it is a table with a column of verdicts."""
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return any(map(_separator_of_header, file.read(_HEADER_WITHIN).splitlines()))
    return False


def read_verdicts(file: Path) -> list[Verdict]:
    """One verdict for each span and label, oldest first. See `settled` for contrary rows."""
    return settled(VerdictFile(file).verdicts())


def settled(verdicts: list[Verdict]) -> list[Verdict]:
    """The latest answer to each question. Contrary ones that no time orders come to `unsure`.

    A span that was ever drawn for measuring stays in that sample, so it never trains.
    """
    asked = defaultdict(list)
    for verdict in verdicts:
        asked[verdict.key].append(verdict)
    standing = []
    for own in asked.values():
        if len(own) == 1:
            standing += own
            continue
        own.sort(key=lambda each: (each.time or _LONG_AGO, repr(each)))
        last = own[-1]
        agreed = {each.verdict for each in own if each.time in (None, last.time)} == {last.verdict}
        drawn = [each for each in own if each.purpose == "measure"] or own
        answer = last.verdict if agreed else "unsure"
        standing.append(drawn[-1]._replace(verdict=answer, time=last.time))
    return sorted(standing, key=lambda each: (each.time or _LONG_AGO, each.key))


def add_verdict(file: Path, verdict: Verdict, audio: "Audio") -> tuple[bytes, Verdict | None]:
    """Save a verdict, and an excerpt of `audio`, its recording. Both are on disk on return.

    It returns what was appended, and the verdict as the file now gives it.
    """
    if not clean(verdict.label) or ";" in verdict.label:
        raise BarkwaveError(f"A verdict needs one label, with no semicolon, not {verdict.label!r}.")
    with _locked(file):
        for name, lines in _FOR_GIT.items():
            if not (file.parent / name).exists():
                _write(file.parent / name, f"{lines}\n".encode())
        if not file.exists() or not file.stat().st_size:
            # Without the mark, Excel garbles names that are not English.
            _write(file, codecs.BOM_UTF8 + delimited(Verdict._fields).encode())
        save_excerpt(file, verdict, audio)
        row, saved = _new_row(file, verdict)
        _append(file, row)
    return row, saved


class VerdictFile:
    """A file of verdicts that is in use. Its rows are read again only if another has changed it."""

    def __init__(self, file: Path) -> None:
        self.file, self._lock = file, RLock()
        self._content, self._rows = b"", list[tuple[slice, Verdict]]()

    def verdicts(self) -> list[Verdict]:
        """One for each judged row. They are not `settled`."""
        with self._lock:
            if (content := self._on_disk()) != self._content:
                self._rows, self._content = list(_rows(self.file, content)), content
            return [verdict for _, verdict in self._rows]

    def add(self, verdict: Verdict, audio: "Audio") -> None:
        with self._lock:
            row, saved = add_verdict(self.file, verdict, audio)
            if saved and self._on_disk() == (content := self._content + row):
                lines = len(content.splitlines())
                self._rows.append((slice(lines - 1, lines), saved))
                self._content = content

    def withdraw(self, verdict: Verdict) -> None:
        """Take out the last row that gave this verdict, so that any earlier one stands again."""
        with self._lock, _locked(self.file):
            span, rows = verdict.span, enumerate(self.verdicts())
            same_span = [(at, each) for at, each in rows if each.span == span]
            answer = verdict.key, verdict.verdict
            if not (given := [at for at, each in same_span if (each.key, each.verdict) == answer]):
                return
            (gone, _), *later = self._rows[given[-1] :]
            kept, count = self._content.splitlines(keepends=True), gone.stop - gone.start
            del kept[gone]
            _write(self.file, content := b"".join(kept))
            moved = [(slice(at.start - count, at.stop - count), each) for at, each in later]
            self._content, self._rows[given[-1] :] = content, moved
            if len(same_span) == 1:
                for excerpt in excerpt_files(self.file, verdict):
                    excerpt.unlink(missing_ok=True)

    def _on_disk(self) -> bytes:
        return read_bytes(self.file) if self.file.exists() else b""


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(file.with_name(f".{file.name}.lock")):
            yield
    except OSError as error:
        raise BarkwaveError(
            f"{file} cannot be written: {error.strerror}. Close it in any spreadsheet, "
            "and check that its disk has room."
        ) from None


def _write(file: Path, content: bytes) -> None:
    with atomically(file.resolve()) as out:
        out.write(content)


def _append(file: Path, row: bytes) -> None:
    size = file.stat().st_size
    try:
        with file.open("ab") as out:
            out.write(row)
            out.flush()
            os.fsync(out.fileno())
    except OSError:
        os.truncate(file, size)  # Half a row, left by a full disk, could say something else.
        raise


def _separator_of_header(line: str) -> str | None:
    """None unless the line is a header."""
    if "verdict" in line.lower():
        for separator in SEPARATORS:
            keys = set(map(column_key, line.split(separator)))
            if "verdict" in keys and keys & _PATH_KEYS:
                return separator
    return None


def _no_header(file: Path) -> BarkwaveError:
    return BarkwaveError(
        f"{file} needs a header row with the columns path, start_s, end_s, label and verdict."
    )


def _rows(file: Path, content: bytes) -> Iterator[tuple[slice, Verdict]]:
    """Each judged row's lines, counted from 0, and its verdict."""
    lines = list(io.StringIO(decoded(file, content).replace("\ufeff", "")))
    headers = {at: mark for at, line in enumerate(lines) if (mark := _separator_of_header(line))}
    if not headers and "".join(lines).strip():
        raise _no_header(file)
    for first, end in pairwise([*headers, len(lines)]):
        table = table_under(file, "\n" * first + "".join(lines[first:end]), first, headers[first])
        columns = columns_of(table)
        for row in table.rows:
            last = row.line + sum(cell.count("\n") for cell in row.cells)
            if verdict := verdict_in(table, columns, row):
                yield slice(row.line - 1, last), verdict


def _new_row(file: Path, verdict: Verdict) -> tuple[bytes, Verdict | None]:
    """The text to append, laid out as the file's last header is. That gains any column it lacks."""
    content = file.read_bytes()
    start, header, separator = _last_header(file, content)
    below = content[start + len(header.encode()) :][:2000]
    ending = "\r\n" if below.startswith(b"\r\n") else "\n"
    table = table_under(file, header.lstrip("\ufeff"), 0, separator)
    columns, count = columns_of(table), len(table.columns)
    if lacking := [name for name in Verdict._fields if name not in columns]:
        at = start + len(header.encode())
        _write(file, content[:at] + separator.join(["", *lacking]).encode() + content[at:])
        columns |= {name: count + at for at, name in enumerate(lacking)}
    commas = separator != "," and re.search(rb"[;\t]-?\d+,\d+[;\t]", below)
    cells = [""] * (count + len(lacking))
    for name, text in cells_of(verdict, "," if commas else ".").items():
        cells[columns[name]] = text
    row = ending * (not content.endswith(b"\n")) + delimited(cells, separator, ending)
    return row.encode(), verdict_in(table, columns, Row(0, [cell.strip() for cell in cells]))


def _last_header(file: Path, content: bytes) -> tuple[int, str, str]:
    """Its place, its text and its separator, found without reading each row."""
    start = len(content)
    while (at := max(content.rfind(word, 0, start) for word in (b"erdict", b"ERDICT"))) >= 0:
        start = max(content.rfind(ending, 0, at) for ending in (b"\n", b"\r")) + 1
        line = content[start : start + _HEADER_WITHIN].splitlines()[0]
        header = line.decode(errors="replace")
        if separator := _separator_of_header(header):
            return start, header, separator
    raise _no_header(file)
