"""From the scores of windows to events."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio, Channel
from barkwave.deploy.caveats import unheard
from barkwave.deploy.header import Header
from barkwave.deploy.sliding import Sliding
from barkwave.hints import Floats

EVENT = np.dtype(
    [("start_s", "f8"), ("end_s", "f8"), ("channel", "i4"), ("label", "i4"), ("score", "f4")]
)


class Detection(NamedTuple):
    file: str
    channel: int | str  # counted from 1, or "mix"
    offset_s: float
    duration_s: float
    clock_time: datetime | None
    label: str
    score: float  # of the event's best window


@dataclass(frozen=True, eq=False)
class Scanned:
    """One recording's result. Events stay an array, as a season holds millions."""

    file: str
    audio: Audio = field(repr=False)
    channels: Sequence[int | str] = field(repr=False)
    labels: Sequence[str] = field(repr=False)
    events: NDArray[Any] = field(repr=False)

    @property
    def seconds(self) -> float:
        return self.audio.seconds

    @property
    def sample_rate(self) -> int:
        return self.audio.sample_rate

    @property
    def start(self) -> datetime | None:
        return self.audio.start

    def detections(self) -> Iterator[Detection]:
        for start_s, end_s, channel, label, score in self.events.tolist():
            offset_s = round(start_s, 6)
            yield Detection(
                self.file,
                self.channels[channel],
                offset_s,
                round(end_s - offset_s, 6),
                self.start and self.start + timedelta(seconds=offset_s),
                self.labels[label],
                round(score, 4),
            )


def detect(
    file: str,
    scores: Iterable[tuple[range, Floats]],
    sliding: Sliding,
    channels: Sequence[Channel],
    header: Header,
    thresholds: Mapping[str, float],
) -> Scanned:
    """A recording's events, of the labels that have a threshold and that its rate can hold."""
    limits = header.limits(thresholds)
    limits[unheard(header, sliding.audio)] = np.inf
    numbers = [each + 1 if isinstance(each, int) else each for each in channels]
    events = events_from(scores, limits, sliding)
    return Scanned(file, sliding.audio, numbers, header.labels, events)


def events_from(
    scores: Iterable[tuple[range, Floats]], thresholds: NDArray[np.float64], sliding: Sliding
) -> NDArray[Any]:
    """Windows of one label and channel that reach its threshold, and overlap or touch, are one.

    `scores` are runs of windows, each with `(windows, channels, labels)`. Earliest events first.
    """
    rate, length = sliding.framing.sample_rate, sliding.framing.length
    pieces = []
    for windows, values in scores:
        rows, channels, labels = np.nonzero(named := values >= thresholds)
        hits, starts = np.empty(len(rows), EVENT), sliding.starts(windows.start + rows)
        hits["start_s"], hits["end_s"] = starts / rate, (starts + length) / rate
        hits["channel"], hits["label"], hits["score"] = channels, labels, values[named]
        pieces.append(_merged(hits))  # at once, as a long recording's windows are too many to hold
    events = _merged(np.concatenate(pieces))
    events["end_s"] = np.minimum(events["end_s"], sliding.audio.seconds)
    return events[np.lexsort([events[key] for key in ("label", "channel", "start_s")])]


def _merged(events: NDArray[Any]) -> NDArray[Any]:
    """No event may lie inside another of its label and channel."""
    events = events[np.lexsort([events[key] for key in ("start_s", "label", "channel")])]
    opens = np.ones(len(events), bool)
    opens[1:] = np.diff(events["channel"]) | np.diff(events["label"]) != 0
    opens[1:] |= events["start_s"][1:] > events["end_s"][:-1]
    merged = events[opens]
    merged["end_s"] = events["end_s"][np.roll(opens, -1)]
    merged["score"] = np.maximum.reduceat(events["score"], np.flatnonzero(opens))
    return merged
