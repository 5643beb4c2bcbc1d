"""Values for every window of many recordings, such as scores or embeddings.

A layer's key covers all that decides the values, and a recording is known by its contents. Each job
adds one pack: a file of rows, and a list of where each recording's rows lie in it.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from barkwave.study.places import STORE
from barkwave.study.shelf import is_whole, shelve, shelved_in, shelving

#: The most that is read at once when all rows are gone through.
RUN_BYTES = 1 << 24

Values = NDArray[Any]
#: Takes a recording's digest, and its rows in consecutive pieces.
Add = Callable[[str, Iterable[Values]], None]


class Pack(NamedTuple):
    listing: str
    values: str
    dtype: np.dtype[Any]
    width: int

    @property
    def row_bytes(self) -> int:
        return self.width * self.dtype.itemsize

    def read(self, first: int, count: int) -> Values:
        return self.gather([first], count)

    def gather(self, firsts: Sequence[int], count: int = 1) -> Values:
        """`count` rows from each of these places."""
        runs, size = np.empty((len(firsts), count, self.width), self.dtype), self.row_bytes
        with (STORE / self.values).open("rb", buffering=0) as file:
            for first, rows in zip(firsts, runs, strict=True):
                file.seek(first * size)
                if file.readinto(rows.data) != rows.nbytes:
                    raise OSError(f"{STORE / self.values} is cut short")
        return runs.reshape(-1, self.width)


class Place(NamedTuple):
    pack: Pack
    first: int
    rows: int


class Layer:
    """A row for each window and channel, window by window. Digital silence is NaN."""

    def __init__(self, key: str, check: bool = True) -> None:
        """With `check`, a pack is read whole before its first use, and dropped if it is damaged."""
        self._folder = f"layers/{key}"
        self._check = check
        self._sound: dict[str, bool] = {}
        self._places: dict[str, Place] = {}
        for index in filter(is_whole, shelved_in(self._folder, ".json")):
            self._take_in(index)

    def place(self, digest: str) -> Place | None:
        if not (found := self._places.get(digest)):
            return None
        if (values := found.pack.values) not in self._sound:
            self._sound[values] = not self._check or is_whole(values)
        return found if self._sound[values] else None

    def __contains__(self, digest: str) -> bool:
        return self.place(digest) is not None

    def read(self, digest: str, windows: range, channels: int) -> Values:
        """`(windows, channels, values)` of one recording."""
        pack, first, _ = self._places[digest]
        rows = pack.read(first + windows.start * channels, len(windows) * channels)
        return rows.reshape(len(windows), channels, -1)

    def files(self, digests: Iterable[str]) -> set[str]:
        """The stored files that hold these recordings."""
        packs = {place.pack for place in map(self.place, digests) if place}
        return {file for pack in packs for file in (pack.listing, pack.values)}

    @contextmanager
    def adding(self) -> Iterator[Add]:
        """What is added becomes one pack, and can be read once this is over."""
        places: dict[str, tuple[int, int]] = {}
        index: dict[str, Any] = {"rows": 0}

        def add(digest: str, pieces: Iterable[Values]) -> None:
            first = index["rows"]
            for piece in pieces:
                index.update(dtype=piece.dtype.str, width=piece.shape[-1])
                index["rows"] += piece.size // piece.shape[-1]
                opened().file.write(np.ascontiguousarray(piece).data)
            places[digest] = first, index["rows"] - first

        with ExitStack() as stack:
            opened = cache(lambda: stack.enter_context(shelving(self._folder, "values", ".bin")))
            yield add
        if places:
            content = json.dumps(index | {"values": opened().name, "places": places})
            self._sound[opened().name] = True
            self._take_in(shelve(self._folder, "index", ".json", content.encode()))

    def _take_in(self, name: str) -> None:
        index = json.loads((STORE / name).read_bytes())
        if (STORE / index["values"]).exists():
            pack = Pack(name, index["values"], np.dtype(index["dtype"]), index["width"])
            self._places |= {key: Place(pack, *each) for key, each in index["places"].items()}


class Rows:
    """One layer's rows for several recordings in turn, numbered from 0. None stays in memory."""

    def __init__(self, places: Sequence[Place], first_column: int = 0) -> None:
        self._places, self._columns = places, slice(first_column, None)
        #: The first row of each recording, and then the number of rows.
        self.firsts = np.cumsum([0, *(place.rows for place in places)])

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def take(self, numbers: ArrayLike) -> Values:
        """`(numbers, values)`, for one or more rows in any order."""
        wanted = np.asarray(numbers).ravel()
        owners = self.firsts.searchsorted(wanted, side="right") - 1
        asked, order = defaultdict(list), defaultdict(list)
        for at, within in enumerate((wanted - self.firsts[owners]).tolist()):
            pack, first, _ = self._places[owners[at]]
            asked[pack].append(first + within)
            order[pack].append(at)
        rows = np.concatenate([pack.gather(firsts) for pack, firsts in asked.items()])
        return rows[np.concatenate(list(order.values())).argsort(), self._columns]

    def between(self, start: int, stop: int) -> Values:
        """`(stop - start, values)`."""
        first, last = self.firsts.searchsorted([start, stop - 1], side="right") - 1
        pieces, number = [], int(self.firsts[first])
        for pack, at, rows in _joined(self._places[first : last + 1]):
            low, high = max(0, start - number), min(rows, stop - number)
            pieces.append(pack.read(at + low, high - low))
            number += rows
        return np.concatenate(pieces)[:, self._columns]

    def runs(self) -> Iterator[tuple[int, Values]]:
        """All rows in order, some megabytes at a time, each run with the number of its first."""
        number = 0
        for pack, first, rows in _joined(self._places):
            most = max(1, RUN_BYTES // pack.row_bytes)
            for start in range(0, rows, most):
                values = pack.read(first + start, min(most, rows - start))
                yield number + start, values[:, self._columns]
            number += rows


def _joined(places: Iterable[Place]) -> list[Place]:
    """Neighbours in a pack are read together."""
    joined: list[Place] = []
    for place in places:
        if (
            joined
            and (last := joined[-1]).pack is place.pack
            and last.first + last.rows == place.first
        ):
            joined[-1] = Place(last.pack, last.first, last.rows + place.rows)
        else:
            joined.append(place)
    return joined
