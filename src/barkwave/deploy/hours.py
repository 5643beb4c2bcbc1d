"""Where a recording's sound and events fall on its recorder's own clock.

Hours are numbered from the start of the calendar, so `hour // 24` is a day and `hour % 24` a time
of day. Where the clock is not known, the hour and the day are `UNKNOWN`.
"""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import groupby
from operator import itemgetter
from typing import Any

from numpy.typing import NDArray

from barkwave.deploy.events import Scanned

#: It comes after every real hour and day.
UNKNOWN = 24 * (date.max.toordinal() + 1)
UNKNOWN_DAY = "unknown"

#: From and to, in seconds since a recording began.
Span = tuple[float, float]


def day_of(hour: int) -> int:
    return UNKNOWN if hour == UNKNOWN else hour // 24


def date_of(day: int) -> str:
    return UNKNOWN_DAY if day == UNKNOWN else date.fromordinal(day).isoformat()


def seconds_by_hour(start: datetime | None, spans: Iterable[Span]) -> Iterator[tuple[int, float]]:
    """The spans, cut wherever the hour changes."""
    if not start:
        yield from ((UNKNOWN, end - begin) for begin, end in spans)
        return
    first, past = _on_the_clock(start)
    for span in spans:
        begin, end = (round(past + each, 6) for each in span)
        while begin < end:
            hours = int(begin // 3600)
            yield first + hours, min(end, 3600 * (hours + 1)) - begin
            begin = 3600 * (hours + 1)


def labels_by_hour(recording: Scanned, events: NDArray[Any]) -> Iterator[tuple[int, list[str]]]:
    """The labels of the events that begin in each hour. `events` are in order of time."""
    labels = [recording.labels[each] for each in events["label"].tolist()]
    if not labels:
        return
    if not recording.start:
        yield UNKNOWN, labels
        return
    first, past = _on_the_clock(recording.start)
    hours = ((past + events["start_s"]).round(6) // 3600).tolist()
    for hour, pairs in groupby(zip(hours, labels, strict=True), itemgetter(0)):
        yield first + int(hour), [label for _, label in pairs]


def _on_the_clock(start: datetime) -> tuple[int, float]:
    """The hour, and the seconds past it."""
    past = 60 * start.minute + start.second + start.microsecond / 1e6
    return 24 * start.toordinal() + start.hour, past
