"""A manifest: a table of `path`, `label` and, if wanted, `group` or `site`."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from barkwave.corpus.draft import Draft, Item, Mark, Tag
from barkwave.corpus.folders import Listing, loosely
from barkwave.corpus.recording import Event, Skipped
from barkwave.corpus.table import Table, clean, column_key, read_table
from barkwave.errors import BarkwaveError

MANIFEST = "manifest.csv"
PATH_HEADINGS = ("path", "file path", "file name", "file")
GROUP_HEADINGS = ("group", "groups", "group id")
SITE_HEADINGS = ("site", "sites", "site id", "site name", "site code")


def read_manifest(
    manifest: Path,
    label_column: str | None,
    listing: Callable[[], Listing],
    has_tables: Callable[[], bool],
) -> Draft:
    """The manifest's rows; one without a label gets None.

    The callables look through the manifest's folder, which may be vast, so only at need.
    """
    table = read_table(manifest, PATH_HEADINGS)
    path_at, group_at = table.find(*PATH_HEADINGS), _group_column(table)
    site_at = table.find(*SITE_HEADINGS)
    assert path_at is not None
    if all(table.find(name) is not None for name in ("offset_s", "duration_s", "score")):
        raise BarkwaveError(
            f"{manifest} holds the detections of a scan, which are a model's guesses. To use them "
            "as labels, scan with `--format raven` and correct those tables."
        )
    label_at = table.find(label_column or "label")
    if label_at is None and has_tables():  # then `label_column` is theirs
        label_at = table.find("label")
    elif label_at is None:
        others = [name for at, name in enumerate(table.columns) if name and at != path_at]
        cure = f"Set `label_column` to one of: {', '.join(others)}" if others else "Add it"
        raise BarkwaveError(f"{manifest} has no column {label_column or 'label'!r}. {cure}.")
    draft = Draft(manifest.parent, sources=[manifest])
    start_at, end_at = table.find("start_s"), table.find("end_s")
    files: dict[str, list[Item]] = defaultdict(list)
    for row in table.rows:
        line, cells = row
        if not cells[path_at] or "\0" in cells[path_at]:
            draft.skipped.append(Skipped(manifest.name, f"line {line} has no path"))
            continue
        label, group, site = (
            "" if at is None else clean(cells[at]) for at in (label_at, group_at, site_at)
        )
        item = Item(_tidy(cells[path_at], manifest), (Tag(label),) * bool(label), (), group, site)
        if start_at is not None and end_at is not None and cells[start_at]:
            event = Event(table.number(row, start_at), table.number(row, end_at), label)
            item = item._replace(tags=(), marks=(Mark(event),))
        files[item.path].append(item)
        if label and label not in draft.classes:
            draft.classes[label] = f"{manifest}, line {line}"
    for rows in files.values():
        tags = tuple(tag for each in rows for tag in each.tags)
        marks = tuple(mark for each in rows for mark in each.marks)
        draft.items.append(rows[0]._replace(tags=tags, marks=marks))
    _respell_missing(draft.items, str(manifest.parent), listing)
    return draft


def _group_column(table: Table) -> int | None:
    found = table.find(*GROUP_HEADINGS)
    alike = [name for name in table.columns if column_key(name).startswith("group")]
    if found is None and alike:  # passing over it could put one group on both sides of a split
        raise BarkwaveError(
            f"{table.path} has a column {alike[0]!r} but none named 'group'. Rename it: "
            "to 'group' if it holds the groups, or else to a name that starts otherwise."
        )
    return found


def _tidy(typed: str, manifest: Path) -> str:
    path = posixpath.normpath(typed.replace("\\", "/"))
    return path.removeprefix(f"{manifest.parent}/") if path.startswith("/") else path


def _respell_missing(items: list[Item], root: str, listing: Callable[[], Listing]) -> None:
    """Find the files whose paths were typed where case and Unicode form do not matter."""
    missing = [
        at
        for at, item in enumerate(items)
        if not os.access(posixpath.join(root, item.path), os.F_OK)
    ]
    on_disk = defaultdict(list)
    for path in listing().audio if missing else ():
        on_disk[loosely(path)].append(path)
    for at in missing:
        if len(alike := on_disk[loosely(items[at].path)]) == 1:
            items[at] = items[at]._replace(path=alike[0])
