"""Show a corpus check on the terminal."""

import re
from collections.abc import Iterable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from barkwave.corpus.check import Check, Tally

_NAMED_PER_REASON = 20


def print_check(result: Check, console: Console | None = None) -> None:
    console = console or Console()
    counts = [
        f"{len(result.classes)} classes, {result.recordings} recordings, {result.groups} groups, "
        f"{_duration(result.seconds)}"
    ] * bool(result.recordings or result.verdicts is None)
    if result.verdicts is not None:
        counts.append(f"{sum(sum(each[1:]) for each in result.verdicts)} verdicts")
    heading = f"{', '.join(map(str, result.paths))}: {', and '.join(counts)}"
    console.print(_plain(heading, "bold"), soft_wrap=True)
    if result.classes:
        console.print(_classes(result))
    if result.verdicts:
        console.print(_verdicts(result.verdicts))
    if result.grouping:
        console.print(_plain(result.grouping), soft_wrap=True)
    reasons: dict[str, list[str]] = {}
    for path, reason in result.skipped:
        reasons.setdefault(reason, []).append(path)
    for reason, paths in reasons.items():
        for path in paths[:_NAMED_PER_REASON]:
            console.print(Text("Skipped ", "yellow") + _plain(f"{path}: {reason}"), soft_wrap=True)
        if more := len(paths[_NAMED_PER_REASON:]):
            console.print(_plain(f"… and {more} more: {reason}"), soft_wrap=True)
    for warning in result.warnings:
        console.print(Text("Warning ", "bold yellow") + _plain(warning.message), soft_wrap=True)
    if not result.warnings:
        console.print("No problems found.", style="green")


def _classes(result: Check) -> Table:
    annotated = any(each.events for each in result.classes)
    table = Table(box=None, pad_edge=False)
    table.add_column("class", overflow="fold")
    for heading in ["files", "groups", *["events"] * annotated, "audio", "each (s)", "rates (Hz)"]:
        table.add_column(heading, justify="right", overflow="fold")
    for each in result.classes:
        table.add_row(
            _plain(each.label),
            *map(str, [each.recordings, each.groups, *[each.events] * annotated]),
            _duration(each.seconds),
            f"{each.shortest_s:.1f}–{each.longest_s:.1f}",
            ", ".join(map(str, each.sample_rates)),
        )
    return table


def _verdicts(tallies: Iterable[Tally]) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("verdicts on", overflow="fold")
    for heading in ("yes", "no", "unsure", "for measuring"):
        table.add_column(heading, justify="right")
    for label, *counts in tallies:
        table.add_row(_plain(str(label)), *map(str, counts))
    return table


def _plain(text: str, style: str = "") -> Text:
    """Users' text, with neither markup nor terminal codes."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text), style)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
