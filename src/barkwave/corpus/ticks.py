"""A manifest with a column of 0 and 1 for each species, as OpenSoundscape writes it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from barkwave.corpus.numbers import to_number
from barkwave.corpus.recording import BACKGROUND, Event
from barkwave.corpus.table import Row, Table, clean, column_key, is_blank
from barkwave.errors import BarkwaveError

_WORDS = dict.fromkeys(["true", "t", "yes", "y", "x"], True)
_WORDS |= dict.fromkeys(["false", "f", "no", "n"], False)
#: Headings, as `column_key` spells them, of a data frame's index and of facts about a row.
_NOT_A_SPECIES = re.compile(
    r"|x|unnamed\d+|index|id|fold|split|(is)?(train|test|valid|verified|checked|reviewed|complete)"
)
#: Beside such a column, one of 0 and 1 is more likely a fact about the row than a species.
_NAMES_A_CLASS = re.compile(
    r".*(label|species|class|category|annotation|taxon)s?|tags?|(common|scientific)?name"
)
#: Rows that lie closer than this follow each other, and their times were rounded.
_TOUCHING_S = 0.005


class Ticks(NamedTuple):
    species: dict[int, str]  # by column
    #: Whether a blank cell means "not known". In a table with no 0, only what is there was ticked.
    blank_is_unknown: bool
    others: list[str]  # the columns that hold something else

    def labels(self, row: Row) -> list[str]:
        """What a row ticks, with "" if it leaves a species open. With neither it is background."""
        ticks = [(_tick(row.cells[at]), name) for at, name in self.species.items()]
        labels = [name for tick, name in ticks if tick]
        if self.blank_is_unknown and any(tick is None for tick, _ in ticks):
            labels.append("")
        return labels or [BACKGROUND]


def find_ticks(table: Table, taken: Collection[int | None]) -> Ticks | None:
    """The species among the columns that are not `taken`, if the table is of this kind."""
    species, others, seen = {}, [], set()
    for at, name in enumerate(table.columns):
        if at in taken or _NOT_A_SPECIES.fullmatch(column_key(name)):
            continue
        cells = Counter(row.cells[at] for row in table.rows)
        odd = [cell for cell in cells if _tick(cell) is None and not is_blank(cell)]
        ticked = sum(count for cell, count in cells.items() if _tick(cell) is not None)
        counts = "0" in cells and all(map(str.isdecimal, odd))
        if counts or ticked > sum(cells[cell] for cell in odd):
            species[at] = odd
            seen |= set(map(_tick, cells))
        elif odd:
            others.append(name)
    # One column of 0 and 1 may as well be the labels themselves, or a fact about those beside it.
    lone = len(species) == 1
    doubted = [table.columns[at] for at in species] if lone else others
    if True not in seen or (lone and others):
        return None
    if any(_NAMES_A_CLASS.fullmatch(column_key(name)) for name in doubted):
        return None
    for at, odd in species.items():
        for row in (row for row in table.rows if odd and row.cells[at] == odd[0]):
            raise BarkwaveError(
                f"{table.path}, line {row.line}: {table.columns[at]!r} should be 0 or 1, not "
                f"{odd[0]!r}. Correct it, or take the column out if it is not a species."
            )
    return Ticks({at: clean(table.columns[at]) for at in species}, False in seen, others)


def events_of(windows: Iterable[Event]) -> Iterator[Event]:
    """Join the windows of each label, and mark as unknown the audio that no window covers."""
    spans: dict[str, list[list[float]]] = defaultdict(list)
    covered: list[list[float]] = []
    for start, end, label in sorted(windows):
        _extend(spans[label], start, end)
        _extend(covered, start, end)
    spans.pop(BACKGROUND, None)  # What is not marked is absent.
    edges = [0.0, *(edge for span in covered for edge in span), math.inf]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    yield from (Event(start, end, "") for start, end in gaps if end - start > _TOUCHING_S)
    yield from (Event(start, end, label) for label, own in spans.items() for start, end in own)


def _extend(spans: list[list[float]], start: float, end: float) -> None:
    if spans and start <= spans[-1][1] + _TOUCHING_S:
        spans[-1][1] = max(spans[-1][1], end)
    else:
        spans.append([start, end])


@lru_cache(maxsize=256)
def _tick(cell: str) -> bool | None:
    number = to_number(cell)
    return bool(number) if number in (0, 1) else _WORDS.get(cell.casefold())
