"""Raven's selection tables, of one recording or of a sequence of them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from barkwave.core.spreadsheet import from_text
from barkwave.corpus import birdnet
from barkwave.corpus.draft import Mark
from barkwave.corpus.numbers import to_number
from barkwave.corpus.recording import Event
from barkwave.corpus.table import (
    NoSuchColumn,
    Row,
    Table,
    clean,
    column_key,
    find_header,
    read_table,
)
from barkwave.errors import BarkwaveError

_BEGIN = ("Begin Time (s)", "Begin Time")
_END = ("End Time (s)", "End Time")
_OFFSET = ("File Offset (s)", "File Offset")
_DELTA = ("Delta Time (s)", "Delta Time")
#: The last headings that `barkwave scan` writes. Its first version left out the middle two.
_SCAN_HEADINGS = re.compile(r"beginfile (beginpath fileoffsets )?annotation score\b")

#: Headings, as `column_key` spells them, that Raven, a detector or a data frame wrote.
_NOT_A_LABEL = re.compile(
    r"|x|unnamed\d+|selection|view|channel|confidence|score|probability|occupancy"
    r"|(beg|begin|end)(time|file|path|date|clock|hour|sample).*|fileoffset.*"
    r"|(low|high|min|max|peak|center|delta|avg|agg|inband|rms|frms|q1|q3|iqr)"
    r"(freq|time|power|amp|entropy|bw|dur|corr|lag).*"
    r"|(time|freq|dur|bw)\d+(s|hz|rel)?|pfc.*|snr.*"
)
_REMARKS = re.compile(r"(note|comment|remark)s?")
_UNIT = re.compile(r"\((s|ms|k?Hz|Hz/ms|dB[^)]*|U|bits|samples|frames|degrees|%)\)$", re.I)
_FRACTION = re.compile(r"-?\d*[.,]\d+")


def is_raven(head: str) -> bool:
    """Whether a text that begins so is a selection table."""
    return "begin" in head.lower() and find_header(head, _BEGIN) is not None


def read_raven(path: Path) -> Table:
    return read_table(path, _BEGIN)


def rows_by_file(table: Table) -> dict[str, list[Row]]:
    """Rows under the recording that they name, or all under "" if the table names none."""
    for heading in ("Begin Path", "Begin File"):
        at = table.find(heading)
        if at is not None and any(row.cells[at] for row in table.rows):
            rows = defaultdict(list)
            for row in table.rows:
                if not row.cells[at]:
                    raise BarkwaveError(f"{table.path}, line {row.line}: fill in {heading!r}.")
                rows[from_text(row.cells[at])].append(row)
            if len(rows) > 1 and table.find(*_OFFSET) is None:
                raise BarkwaveError(_needs(table, _OFFSET[0]))
            return rows
    if spans_files(table):
        raise BarkwaveError(_needs(table, "Begin File"))
    return {"": table.rows}


def spans_files(table: Table) -> bool:
    """Whether its times run on from one recording into the next."""
    begin, offset = table.find(*_BEGIN), table.find(*_OFFSET)
    if begin is None or offset is None:
        return False
    # Raven rounds offsets more coarsely than times.
    return any(abs(table.number(r, begin) - table.number(r, offset)) > 0.1 for r in table.rows)


def _needs(table: Table, measurement: str) -> str:
    return (
        f"{table.path} spans several recordings, so it needs the column {measurement!r}. "
        "Add that measurement in Raven, and save the table again."
    )


def label_columns(tables: Sequence[Table], asked: str | None) -> list[int | None]:
    """Where each table keeps its labels: in the column asked for, or in its only candidate."""
    # A column that is blank in one table may be the one that holds the others' labels.
    filled = {column_key(name) for table in tables for name in _candidates(table)}
    chosen = []
    for table in tables:
        names = [name for name in table.columns if column_key(name) in filled]
        likely = [name for name in names if not _REMARKS.fullmatch(column_key(name))]
        if birdnet.is_birdnet(table):  # Its names for one species are one candidate.
            named = [table.find(name) for name in birdnet.SPECIES_COLUMNS]
            spare = [table.columns[at] for at in named if at is not None][1:]
            likely = [name for name in likely if name not in spare]
        found = table.find(asked) if asked else table.find(*likely)
        if table.rows and (found is None or (not asked and len(likely) > 1)):
            if asked:
                problem = f"has no column {asked!r}"
            else:
                problem = f"has {'several columns' if likely else 'no column'} that could be labels"
            cure = f"Set `label_column` to one of: {', '.join(names)}" if names else "Add one"
            raise (NoSuchColumn if asked else BarkwaveError)(f"{table.path} {problem}. {cure}.")
        chosen.append(found)
    return chosen


def _candidates(table: Table) -> list[str]:
    names = []
    for at, name in enumerate(table.columns):
        if not _NOT_A_LABEL.fullmatch(column_key(name)) and not _UNIT.search(name):
            values = [row.cells[at] for row in table.rows if row.cells[at]]
            if not all(map(_FRACTION.fullmatch, values)):  # neither blank nor a measurement
                names.append(name)
    return names


def raven_marks(table: Table, rows: Sequence[Row], label_at: int | None) -> list[Mark]:
    """One mark a selection and channel, timed from the start of the recording where it begins."""
    begin_at, end_at, delta_at = table.find(*_BEGIN), table.find(*_END), table.find(*_DELTA)
    offset_at, channel_at = table.find(*_OFFSET), table.find("Channel")
    assert begin_at is not None
    if birdnet.is_birdnet(table):
        channel_at = None  # It hears the mean of the channels, and always writes 1.
        rows = [row for row in rows if birdnet.NO_CALL not in row.cells]
    scanned = _SCAN_HEADINGS.search(" ".join(map(column_key, table.columns)))
    if scanned and channel_at is not None and {row.cells[channel_at] for row in rows} == {"1"}:
        channel_at = None  # A scan of the mean of the channels writes 1 too.
    # A scan gives real times, which in a triggered or time-expanded file are not its offsets.
    real_time = bool(scanned and scanned[1]) and len(rows) == len(table.rows)
    marks = []
    for row in rows:
        start = table.number(row, begin_at)
        if end_at is not None:
            end = table.number(row, end_at)
        elif delta_at is not None:
            end = start + table.number(row, delta_at)
        else:
            raise BarkwaveError(f"{table.path} needs the column {_END[0]!r}.")
        if end < start:
            raise BarkwaveError(f"{table.path}, line {row.line}: it ends before it begins.")
        if offset_at is not None and not real_time:
            offset = table.number(row, offset_at)
            start, end = offset, round(offset + (end - start), 6)
        label = "" if label_at is None else clean(from_text(row.cells[label_at]))
        channel = None if channel_at is None else to_number(row.cells[channel_at])
        event = Event(max(start, 0.0), max(end, 0.0), label)
        marks.append(Mark(event, int(channel or 0), real_time))
    # Each view (Waveform, Spectrogram) repeats the selection, sometimes without its label.
    labelled = {event[:2] for event, *_ in marks if event.label}
    return [each for each in marks if each.event.label or each.event[:2] not in labelled]
