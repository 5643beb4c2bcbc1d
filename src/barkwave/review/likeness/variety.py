"""Choosing among ranked windows, so that no call is offered twice and no one bird fills a list."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from barkwave.survey.season import Surveyed, Window

#: What is heard at one site within this long is probably one animal, or one noise.
BOUT_SECONDS = 600
#: Each window heard from a bout doubles the rank of its others, up to this many times.
MOST_DOUBLINGS = 10
#: Spans that share less than this only touch. A verdict's times are rounded.
_TOUCH_SECONDS = 2e-4


class Span(NamedTuple):
    """It has no channel, as a call reaches all the microphones of a recorder."""

    recording: Surveyed
    start_s: float
    end_s: float

    @property
    def bout(self) -> tuple[str, float]:
        entry = self.recording.entry
        if not entry.start:
            return entry.digest, self.start_s // BOUT_SECONDS
        start = datetime.fromisoformat(entry.start).replace(tzinfo=None) - datetime.min
        return entry.site, (start.total_seconds() + self.start_s) // BOUT_SECONDS


class Hit(NamedTuple):
    row: int
    score: float
    span: Span


def span_of(window: Window) -> Span:
    return Span(window.recording, window.start_s, window.end_s)


def distinct(hits: Iterable[Hit], heard: Iterable[Span] = ()) -> Iterator[Hit]:
    """The hits that overlap neither an earlier one nor what was heard."""
    taken = defaultdict(list)
    for recording, start_s, end_s in heard:
        taken[recording.entry.digest].append((start_s, end_s))
    for hit in hits:
        recording, start_s, end_s = hit.span
        first, last = start_s + _TOUCH_SECONDS, end_s - _TOUCH_SECONDS
        own = taken[recording.entry.digest]
        if not any(first < end and start < last for start, end in own):
            own.append((start_s, end_s))
            yield hit


def spread(hits: Iterable[Hit], heard: Iterable[Span]) -> Iterator[Hit]:
    """The hits again, with those of a much-heard bout put off."""
    counts = Counter(span.bout for span in heard)
    waiting: list[tuple[int, int, Hit]] = []

    def due(rank: int, hit: Hit) -> int:
        return rank << min(counts[hit.span.bout], MOST_DOUBLINGS)

    def released(until: float) -> Iterator[Hit]:
        while waiting and waiting[0][0] <= until:
            was, rank, hit = heapq.heappop(waiting)
            if (now := due(rank, hit)) > was:
                heapq.heappush(waiting, (now, rank, hit))
            else:
                counts[hit.span.bout] += 1
                yield hit

    for rank, hit in enumerate(hits, 1):
        heapq.heappush(waiting, (due(rank, hit), rank, hit))
        yield from released(rank)
    yield from released(float("inf"))
