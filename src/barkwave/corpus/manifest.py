"""A manifest: a table whose rows label files, or stretches of them."""

import math
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from barkwave.corpus import birdnet
from barkwave.corpus.draft import Draft, Item, Mark, Tag, labels_in
from barkwave.corpus.folders import Listing, loosely
from barkwave.corpus.recording import BACKGROUND, Event, Skipped
from barkwave.corpus.spelling import some
from barkwave.corpus.table import (
    PATH_HEADINGS,
    NoSuchColumn,
    Row,
    Table,
    clean,
    column_key,
    is_blank,
    read_table,
)
from barkwave.corpus.ticks import Ticks, events_of, find_ticks
from barkwave.corpus.times import Times, find_times, time_columns
from barkwave.errors import BarkwaveError

MANIFEST = "manifest.csv"
GROUP_HEADINGS = ("group", "groups", "group id")
SITE_HEADINGS = ("site", "sites", "site id", "site name", "site code")
_NUMBERED = re.compile(r"(\d{1,9})([.,]0*)?")
_CHANNELS = {"left": 1, "l": 1, "right": 2, "r": 2, "mix": 0, "mono": 0, "stereo": 0, "both": 0}


def read_manifest(
    manifest: Path,
    label_column: str | None,
    listing: Callable[[], Listing],
    has_tables: Callable[[], bool],
) -> Draft:
    """An item for each file. One that no row labels has neither tags nor marks.

    The callables look through the manifest's folder, which may be vast, so only at need.
    """
    table = read_table(manifest, PATH_HEADINGS)
    if all(table.find(name) is not None for name in ("offset_s", "duration_s", "score")):
        raise BarkwaveError(
            f"{manifest} holds the detections of a scan, which are a model's guesses. To use them "
            "as labels, scan with `--format raven` and correct those tables."
        )
    if table.find("verdict") is not None:
        raise BarkwaveError(
            f"{manifest} has a column 'verdict', so a rejected row would become a label here. "
            "List the file itself under a study's `corpus`, where it is read as verdicts."
        )
    draft = Draft(manifest.parent, sources=[manifest])
    draft.has_label_column = table.find(label_column or "label") is not None
    files = _rows_by_file(table, draft, listing)
    times, draft.notes = find_times(table, files)
    column = _label_column(table, label_column, has_tables, timed=times is not None)
    channels = _channels(table, draft.notes)
    places = _group_column(table), table.find(*SITE_HEADINGS)
    if birdnet.is_birdnet(table):
        draft.notes.append(birdnet.NOTE)
    if isinstance(column, Ticks) and column.others:
        draft.notes.append(
            f"{manifest.name}: the columns of 0 and 1 are the species, and these are not used: "
            f"{some(column.others, 10)}."
        )
    for path, rows in files.items():
        tags, marks = ((), ()) if column is None else _labelled(rows, column, times, channels)
        group, site = (_agreed(table, path, rows, at) for at in places)
        draft.items.append(item := Item(path, tags, marks, group, site))
        for label in item.labels:
            if label not in draft.classes:
                draft.classes[label] = f"{manifest}, line {rows[0].line}"
    return draft


def _rows_by_file(
    table: Table, draft: Draft, listing: Callable[[], Listing]
) -> dict[str, list[Row]]:
    at = table.find(*PATH_HEADINGS)
    assert at is not None
    typed = {row.cells[at] for row in table.rows if row.cells[at] and "\0" not in row.cells[at]}
    paths, files = _on_disk(typed, str(draft.root), listing), defaultdict(list)
    for row in table.rows:
        if row.cells[at] in paths:
            files[paths[row.cells[at]]].append(row)
        else:
            draft.skipped.append(Skipped(table.path.name, f"line {row.line} has no path"))
    return files


def _label_column(
    table: Table, asked: str | None, has_tables: Callable[[], bool], timed: bool
) -> int | Ticks | None:
    """The column that names each row's labels, or those that tick them. None if tables do."""
    if (found := table.find(asked or "label")) is not None:
        return found
    if not timed and has_tables():  # then `label_column` is theirs
        return table.find("label")
    known = (PATH_HEADINGS, GROUP_HEADINGS, SITE_HEADINGS, ["channel"])
    taken = {*time_columns(table), *(table.find(name) for names in known for name in names)}
    if not asked and (ticks := find_ticks(table, taken)):
        return ticks
    others = [name for at, name in enumerate(table.columns) if name and at not in taken]
    cure = f"Set `label_column` to one of: {some(others, 30)}" if others else "Add it"
    if others and not asked:
        cure += ". Or, for a column a species, keep only columns of 0 and 1 beside paths and times"
    error = NoSuchColumn if asked else BarkwaveError
    raise error(f"{table.path} has no column {asked or 'label'!r}. {cure}.")


def _labelled(
    rows: list[Row], column: int | Ticks, times: Times | None, channels: Callable[[Row], int]
) -> tuple[tuple[Tag, ...], tuple[Mark, ...]]:
    """What one file's rows say."""
    ticked = isinstance(column, Ticks)
    tags, events = [], defaultdict(list)
    for row in rows:
        span, channel = times.span(row) if times else None, channels(row)
        labels = column.labels(row) if isinstance(column, Ticks) else labels_in(row.cells[column])
        for label in labels or [""]:
            if span:
                events[channel].append(Event(span[0], span[1], label))
            elif label:
                tags.append(Tag(label, channel))
            elif ticked:  # The species that it leaves open may be anywhere.
                events[channel].append(Event(0.0, math.inf, ""))
    if ticked:
        tags += [Tag(BACKGROUND, channel) for channel in events]  # in case all windows are empty
        events.update({channel: list(events_of(own)) for channel, own in events.items()})
    marks = (Mark(event, channel) for channel, own in events.items() for event in own)
    return tuple(dict.fromkeys(tags)), tuple(marks)


def _channels(table: Table, notes: list[str]) -> Callable[[Row], int]:
    """A function that gives a row's channel, counted from 1, or 0 for the mix of them."""
    if (at := table.find("channel")) is None:
        return lambda row: 0
    cells = {row.cells[at] for row in table.rows if not is_blank(row.cells[at])}
    numbers = {cell: int(found[1]) for cell in cells if (found := _NUMBERED.fullmatch(cell))}
    if 0 in numbers.values():
        notes.append(f"{table.path.name}: `channel` holds a 0, so it is taken to count from 0.")
        numbers = {cell: number + 1 for cell, number in numbers.items()}
    numbers |= {cell: _CHANNELS[cell.lower()] for cell in cells if cell.lower() in _CHANNELS}
    if odd := cells - set(numbers):
        notes.append(
            f"{table.path.name}: the channels are heard together where `channel` is not a number "
            f"or left or right, as in {min(odd)!r}."
        )
    return lambda row: numbers.get(row.cells[at], 0)


def _agreed(table: Table, path: str, rows: list[Row], at: int | None) -> str:
    """What a file's rows say in this column. Some of them may leave it blank."""
    if at is None:
        return ""
    first, *others = [row for row in rows if clean(row.cells[at])] or rows
    name = clean(first.cells[at])
    for line, cells in others if name else ():
        if cells[at] != first.cells[at] and clean(cells[at]).casefold() != name.casefold():
            raise BarkwaveError(
                f"{table.path}, lines {first.line} and {line}: {path} has two values of "
                f"{table.columns[at]!r}, {name!r} and {cells[at]!r}. A file stays on one side of "
                "a split, so give all of its rows the same one."
            )
    return name


def _group_column(table: Table) -> int | None:
    found = table.find(*GROUP_HEADINGS)
    alike = [name for name in table.columns if column_key(name).startswith("group")]
    if found is None and alike:  # passing over it could put one group on both sides of a split
        raise BarkwaveError(
            f"{table.path} has a column {alike[0]!r} but none named 'group'. Rename it: "
            "to 'group' if it holds the groups, or else to a name that starts otherwise."
        )
    return found


def _on_disk(typed: Iterable[str], root: str, listing: Callable[[], Listing]) -> dict[str, str]:
    """Each path tidied, and respelt if it was typed where case and Unicode form do not matter."""
    paths = {
        text: posixpath.normpath(text.replace("\\", "/")).removeprefix(f"{root}/") for text in typed
    }
    missing = [
        text for text, path in paths.items() if not os.access(posixpath.join(root, path), os.F_OK)
    ]
    spellings = defaultdict(list)
    for path in listing().audio if missing else ():
        spellings[loosely(path)].append(path)
    for text in missing:
        if len(alike := spellings[loosely(paths[text])]) == 1:
            paths[text] = alike[0]
    return paths
