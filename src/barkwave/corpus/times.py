"""Which columns of a manifest say where in its file a row lies."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from barkwave.audio.read import UnreadableAudio, open_audio
from barkwave.corpus.numbers import to_number
from barkwave.corpus.table import Row, Table, column_key, is_blank
from barkwave.errors import BarkwaveError

_ROLES = {
    "start": "start|begin|beg|onset|from|[tx]min|t0",
    "end": "end|stop|finish|to|[tx]max|t1",
    "offset": "offset",  # where a sound ends beside `onset`, and elsewhere where it starts
    "length": "duration|dur|length|delta",
    "moment": "time|timestamp",
}
_SECONDS_IN = dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1.0)
_SECONDS_IN |= dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 0.001)
_SECONDS_IN |= dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0)
_HEADING = re.compile(
    "(time|t|event|call|clip|segment|seg|window|selection|annotation|label|file)?"
    f"({'|'.join(f'(?P<{role}>{words})' for role, words in _ROLES.items())})"
    f"(time)?(in)?(?P<unit>{'|'.join(_SECONDS_IN)}|samples?|frames?|h*m+ss)"
)
_COLONS = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
#: So many files are opened, to tell times within them from the times of day at which they lie.
_FILES_TRIED = 15


class _Column(NamedTuple):
    at: int
    role: str
    unit: str


class Times(NamedTuple):
    table: Table
    start: _Column
    end: _Column  # or the length

    def span(self, row: Row) -> tuple[float, float] | None:
        """A row's start and end in seconds, or None if it speaks of its whole file."""
        if is_blank(row.cells[self.start.at]) and (
            self.end.role == "length" or is_blank(row.cells[self.end.at])
        ):
            return None
        start, end = self._seconds(row, self.start), self._seconds(row, self.end)
        if self.end.role == "length":
            end = round(start + end, 9)
        if end < start:
            raise BarkwaveError(f"{self.table.path}, line {row.line}: it ends before it begins.")
        return max(start, 0.0), max(end, 0.0)

    def _seconds(self, row: Row, column: _Column) -> float:
        if (seconds := _spelt_out(row.cells[column.at])) is not None:
            return seconds
        return round(self.table.number(row, column.at) * _SECONDS_IN.get(column.unit, 1), 9)


def time_columns(table: Table) -> list[int]:
    return [column.at for column in _columns(table)]


def find_times(table: Table, files: Mapping[str, list[Row]]) -> tuple[Times | None, list[str]]:
    """The columns that time the rows of these `files`, and a note of any others like them."""
    columns = [
        column
        for column in _columns(table)
        if not all(is_blank(row.cells[column.at]) for row in table.rows)
    ]
    pairs = [Times(table, *pair) for pair in _pairs(table, columns)]
    times = next((each for each in pairs if _lie_within(each, files)), None)
    unused = [each for each in columns if not times or each not in (times.start, times.end)]
    if not unused:
        return times, []
    names = ", ".join(repr(table.columns[each.at]) for each in unused)
    if times:
        used = " and ".join(repr(table.columns[each.at]) for each in (times.start, times.end))
        return times, [f"{table.path.name}: rows are timed by {used}, and not by {names}."]
    cause = "do not lie within the audio" if pairs else "do not give a start and an end in seconds"
    problem = f"the times in {names} {cause}"
    cure = "To label part of a file, give `start_s` and `end_s`, in seconds from its start."
    for rows in files.values():
        placing = (each.at for each in unused if each.role not in ("length", "moment"))
        if rows[1:] and any(len({row.cells[at] for row in rows}) > 1 for at in placing):
            raise BarkwaveError(f"{table.path}, line {rows[1].line}: {problem}. {cure}")
    return None, [f"{table.path.name}: each row labels its whole file, as {problem}. {cure}"]


def _columns(table: Table) -> Iterator[_Column]:
    for at, name in enumerate(table.columns):
        if found := _HEADING.fullmatch(column_key(name)):
            yield _Column(at, next(filter(found.group, _ROLES)), found["unit"])


def _pairs(table: Table, columns: list[_Column]) -> list[tuple[_Column, _Column]]:
    """Each start with an end or a length, the likeliest first."""
    of = defaultdict(list)
    for column in sorted(columns, key=lambda column: not column.unit):
        counts_samples = column.unit.startswith(("sample", "frame"))
        if not counts_samples and any(_read(row, column) is not None for row in table.rows):
            of[column.role].append(column)
    starts, ends, offsets, lengths = (of[role] for role in ("start", "end", "offset", "length"))
    if any("onset" in column_key(table.columns[each.at]) for each in starts):
        ends, offsets = ends + offsets, []
    pairs = [*product(starts, ends), *product(offsets, lengths), *product(starts, lengths)]
    if not (starts and ends):
        pairs += [*product(starts, offsets), *product(offsets, ends)]
    for offset in offsets:  # Beside this column, Raven's times run on from one file to the next.
        if column_key(table.columns[offset.at]).startswith("file"):
            pairs = [pair for pair in pairs if _agree(table, pair[0], offset)]

    def may_be_clock(pair: tuple[_Column, _Column]) -> bool:
        return not pair[0].unit and any(":" in row.cells[pair[0].at] for row in table.rows)

    return sorted(pairs, key=may_be_clock)


def _agree(table: Table, one: _Column, other: _Column) -> bool:
    return all(abs((_read(row, one) or 0) - (_read(row, other) or 0)) < 0.1 for row in table.rows)


def _lie_within(times: Times, files: Mapping[str, list[Row]]) -> bool:
    """Whether they can be times within the files, rather than those of each file as a whole.

    A manifest may give the time of day, or where in a longer recording each file was cut.
    """
    timed = {
        path: spans
        for path, rows in files.items()
        if (spans := [row for row in rows if _read(row, times.start) is not None])
    }
    outside = []
    for path in list(timed)[:: max(1, len(timed) // _FILES_TRIED)]:
        row = min(timed[path], key=lambda row: _read(row, times.start) or 0)
        start, end = _read(row, times.start) or 0, _read(row, times.end) or 0
        lengths = [end if times.end.role == "length" else end - start]
        if row.cells[times.end.at].count(":") == 1 and not times.end.unit:
            lengths.append(60 * lengths[0])  # 06:30 may be hours and minutes
        with suppress(OSError, UnreadableAudio):
            audio = open_audio(times.table.path.parent / path)
            whole = any(abs(each - audio.seconds) < audio.seconds / 50 for each in lengths)
            shifted = whole and start > audio.seconds / 50 and len(timed[path]) == 1
            outside.append(shifted or audio.true_time(max(start, 0)) >= audio.seconds)
    return 2 * sum(outside) <= len(outside)


def _read(row: Row, column: _Column) -> float | None:
    """A cell in seconds, or None if it is not a time."""
    if (number := to_number(cell := row.cells[column.at])) is None:
        return _spelt_out(cell)
    return number * _SECONDS_IN.get(column.unit, 1)


def _spelt_out(text: str) -> float | None:
    """`mm:ss`, `hh:mm:ss` or `1.5 s`, in seconds."""
    if text.endswith("s"):
        return to_number(text[:-1])
    if not (found := _COLONS.fullmatch(text)):
        return None
    hours, minutes, seconds = (to_number(part) or 0 for part in found.groups("0"))
    return round(3600 * hours + 60 * minutes + seconds, 9)
