"""What commands share: options as users type them, and a progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from barkwave.errors import BarkwaveError

Threshold = Annotated[
    list[str] | None,
    Option(
        metavar="[LABEL=]NUMBER",
        help="A threshold for all labels or for one, in place of the model's. May be repeated.",
    ),
]
Precision = Annotated[
    str | None,
    Option(metavar="NUMBER", help="Use each label's threshold for this precision, such as 0.9."),
]
Label = Annotated[
    list[str] | None,
    Option(help="Keep only this label. May be repeated, or list several as 'owl;wren'."),
]
LabelFile = Annotated[
    Path | None, Option(help="Keep only the labels in this file: one a line, or a `label` column.")
]
Overlap = Annotated[float, Option(help="The share of a window that the next repeats.")]
Cores = Annotated[int | None, Option(help="Worker processes.  [default: all cores]")]


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def parsed(
    thresholds: list[str] | None, precision: str | None, labels: list[str] | None, file: Path | None
) -> dict[str, Any]:
    """The keyword arguments of `scan` and `evaluate`."""
    return {
        "threshold": _thresholds(thresholds or []),
        "precision": None if precision is None else number(precision, "--precision 0.9"),
        "labels": [*(labels or []), *listed_in(file)] if file else labels or None,
    }


def _thresholds(typed: list[str]) -> dict[str | None, float]:
    given: dict[str | None, float] = {}
    for text in typed:
        for each in text.split(";") if text.count("=") > 1 else [text]:
            label, _, digits = each.rpartition("=")
            value = number(digits, "--threshold 0.4, or --threshold owl=0.4")
            if given.setdefault(label.strip() or None, value) != value:
                raise BarkwaveError(f"--threshold is given twice for {label or 'all'}. Keep one.")
    return given


def number(text: str, example: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise BarkwaveError(f"{text!r} is not a number. Write {example}.") from None


def listed_in(path: Path) -> list[str]:
    from barkwave.core.spreadsheet import from_text
    from barkwave.corpus.table import find_header, read_table, read_text, unquote

    text = read_text(path)
    if find_header(text, ["label"]):
        table = read_table(path, ["label"])
        cells = [row.cells[table.find("label") or 0] for row in table.rows]
    else:
        cells = list(map(unquote, text.splitlines()))
    return list(map(from_text, cells))
