"""A verdict, and its row in a file that people, spreadsheets and git all rewrite."""

import math
import posixpath
import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from barkwave.core.spreadsheet import FORMULA
from barkwave.corpus.table import PATH_HEADINGS, Row, Table, clean, is_blank, label_key
from barkwave.errors import BarkwaveError

#: Where a project keeps its verdicts.
FOLDER = "data/reviews"
_DECIMALS = 4

Answer = Literal["yes", "no", "unsure"]
Purpose = Literal["improve", "measure"]

_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("yes", "y", "true", "1"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0"), "no"),
    **dict.fromkeys(("unsure", "u", "?", "maybe"), "unsure"),
}
_PURPOSES: dict[str, Purpose] = {"improve": "improve", "measure": "measure"}
_CHANNELS: dict[str, int | Literal["mix"]] = {"": "mix", "mix": "mix", "left": 1, "right": 2}
#: Text that a spreadsheet would take for a number, a date or a truth value, and respell.
_RESPELT = re.compile(
    r"(?=.*\d)([\d\s.,:/%e+-]|jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)+|true|false",
    re.IGNORECASE,
)


class Verdict(NamedTuple):
    """What a listener said of one label in one span of a recording."""

    path: str  # absolute, or relative to the project
    start_s: float  # in true time
    end_s: float
    channel: int | Literal["mix"]  # counted from 1
    label: str
    verdict: Answer
    purpose: Purpose = "improve"
    model: str = ""
    score: float | None = None
    #: For the measuring sample, the chance that the span had of being drawn.
    chance: float | None = None
    site: str = ""
    #: The SHA-256 of the recording's bytes, by which it is known once it has moved.
    recording: str = ""
    #: When it was given. `add_verdict` takes None for now.
    time: datetime | None = None

    @property
    def span(self) -> tuple[str, str, float, float]:
        """The audio that was judged, with times as exact as the file holds them."""
        times = (round(self.start_s, _DECIMALS), round(self.end_s, _DECIMALS))
        return self.recording or self.path, str(self.channel), *times

    @property
    def key(self) -> tuple[str, str, float, float, str]:
        """Verdicts that share it answer the same question."""
        return *self.span, label_key(self.label)

    @property
    def audio_channel(self) -> int | Literal["mix"]:
        """Counted from 0, as `Audio` takes it."""
        return "mix" if self.channel == "mix" else self.channel - 1

    @property
    def listed_path(self) -> str:
        """As in any manifest, a relative path starts from the file's own folder."""
        return self.path if posixpath.isabs(self.path) else posixpath.relpath(self.path, FOLDER)


def cells_of(verdict: Verdict, decimal_mark: str) -> dict[str, str]:
    """The text of each column."""

    def number(value: float | None) -> str:
        text = "" if value is None else f"{value:.10g}"
        # Three decimals would be read as thousands where the other mark is the decimal one.
        return re.sub(r"^-?[1-9]\d*\.\d{3}$", r"\g<0>0", text).replace(".", decimal_mark)

    time = (verdict.time or datetime.now(UTC)).astimezone(UTC)
    return {
        "path": _as_text(verdict.listed_path),
        "start_s": number(verdict.span[2]),
        "end_s": number(verdict.span[3]),
        "channel": str(verdict.channel),
        "label": _as_text(clean(verdict.label)),
        "verdict": verdict.verdict,
        "purpose": verdict.purpose,
        "model": _as_text(verdict.model),
        "score": number(verdict.score),
        "chance": number(verdict.chance),
        "site": _as_text(verdict.site),
        "recording": _as_text(verdict.recording),
        "time": f"{time:%Y%m%dT%H%M%S.%f}Z",  # ISO 8601, in a form that no spreadsheet respells
    }


def columns_of(table: Table) -> dict[str, int]:
    """Where the table has each of a verdict's fields."""
    others = {"path": PATH_HEADINGS}
    found = {name: table.find(*others.get(name, [name])) for name in Verdict._fields}
    for name in ("path", "start_s", "end_s", "label"):
        if found[name] is None:
            raise BarkwaveError(f"{table.path} holds verdicts, so it needs a column {name!r}.")
    return {name: at for name, at in found.items() if at is not None}


def verdict_in(table: Table, columns: dict[str, int], row: Row) -> Verdict | None:
    """None for a row that is not judged yet."""
    cells = dict.fromkeys(Verdict._fields, "")
    cells |= {name: _from_text(row.cells[at]) for name, at in columns.items()}

    def require(good: object, name: str, what: str) -> None:
        if not good:
            raise BarkwaveError(
                f"{table.path}, line {row.line}: {name!r} should be {what}, not {cells[name]!r}."
            )

    def optional(name: str) -> float | None:
        return None if is_blank(cells[name]) else table.number(row, columns[name])

    if not (answer := cells["verdict"].lower()):
        return None
    purpose, channel, digest = (
        "" if is_blank(cells[name]) else cells[name].lower()
        for name in ("purpose", "channel", "recording")
    )
    purpose = purpose or ("improve" if is_blank(cells["chance"]) else "measure")
    start, end = table.number(row, columns["start_s"]), table.number(row, columns["end_s"])
    numbered = re.fullmatch(r"([1-9]\d{0,2})([.,]0*)?", channel)
    require(answer in _ANSWERS, "verdict", "yes, no or unsure")
    require(purpose in _PURPOSES, "purpose", "improve, measure or blank")
    require(numbered or channel in _CHANNELS, "channel", "a number from 1, or mix")
    require(cells["path"] and "\0" not in cells["path"], "path", "a recording")
    require(clean(cells["label"]) and ";" not in cells["label"], "label", "one label")
    require(start >= 0, "start_s", "0 or more")
    require(start < end < math.inf, "end_s", "after the start")
    require(re.fullmatch(r"([\da-f]{64})?", digest), "recording", "a SHA-256 in hex, or blank")
    return Verdict(
        posixpath.normpath(posixpath.join(FOLDER, cells["path"].replace("\\", "/"))),
        start,
        end,
        int(numbered[1]) if numbered else _CHANNELS[channel],
        clean(cells["label"]),
        _ANSWERS[answer],
        _PURPOSES[purpose],
        cells["model"],
        optional("score"),
        optional("chance"),
        cells["site"],
        digest,
        _time_in(cells["time"]),
    )


def _time_in(cell: str) -> datetime | None:
    """A time only orders verdicts on one span, so one that cannot be read stops nothing."""
    try:
        time = datetime.fromisoformat(cell)
    except ValueError:
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _at_risk(text: str) -> bool:
    bare = text.lstrip("'")
    return bool(FORMULA.match(bare) or _RESPELT.fullmatch(bare))


def _as_text(text: str) -> str:
    text = re.sub(r"[\r\n\t]", " ", text)  # git merges by line
    return f"'{text}" if _at_risk(text) else text


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _at_risk(cell) else cell
