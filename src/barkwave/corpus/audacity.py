"""Audacity's label tracks, plain and extended."""

import re
from pathlib import Path

from barkwave.corpus import birdnet
from barkwave.corpus.numbers import decimal_marks, require_certain, to_number
from barkwave.corpus.recording import Event
from barkwave.corpus.table import clean, read_text, unquote
from barkwave.errors import BarkwaveError

_TIME = r' *"?-?\d[\d.,eE+-]*"? *'
_FIRST_LABEL = re.compile(rf"\s*{_TIME}\t{_TIME}(\t|\r|\n|$)")
# Below a title it takes a label in words to tell a track from a log of measurements.
_LATER_LABEL = re.compile(rf'(.*\n){{1,8}}{_TIME}\t{_TIME}\t"?[^\W\d]')
_UNTABBED = re.compile(rf"{_TIME}[,;]{_TIME}[,;]")


def is_audacity(head: str) -> bool:
    """Whether a text that begins so is a label track."""
    return bool(_FIRST_LABEL.match(head) or _LATER_LABEL.match(head))


def lacks_tabs(head: str) -> bool:
    """Whether it would be a label track, had a spreadsheet not saved it with other separators."""
    return bool(re.match(rf'{_UNTABBED.pattern}"?[^\W\d]', head))


def read_audacity(path: Path) -> list[Event]:
    """One event a label. A label with no text gives the label ""."""
    events: list[Event] = []
    lines = read_text(path).split("\n")
    rows = [[unquote(cell).strip() for cell in line.split("\t")] for line in lines]
    marks = decimal_marks(time for cells in rows for time in cells[:2])
    for number, (line, cells) in enumerate(zip(lines, rows, strict=True), 1):
        if not any(cells) or cells[0] == "\\":  # the extended format's line of frequencies
            continue
        for time in cells[:2]:
            require_certain(time, marks, path, number)
        start, end = map(to_number, [*cells, ""][:2])
        if start is None and end is None and not events and not _UNTABBED.match(line):
            # This is a title or a header.
            continue
        if start is None or end is None or end < start:
            raise BarkwaveError(
                f"{path}, line {number}: expected a start, an end that is no earlier and a label, "
                f"with tabs between them, not {line[:80]!r}."
            )
        # Audacity's own files have three columns. A number after them is a detector's confidence.
        words = cells[2:3] + [cell for cell in cells[3:] if to_number(cell) is None]
        label = clean(" ".join(words))
        if len(words) < len(cells[2:]) or birdnet.is_track(path.name):
            if label == birdnet.NO_CALL:
                continue
            label = birdnet.species(label)
        events.append(Event(max(start, 0.0), max(end, 0.0), label))
    return events
