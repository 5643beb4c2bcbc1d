"""From the windows in which a label was heard to events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio
from barkwave.deploy.sliding import Sliding
from barkwave.deploy.worker import Hits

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


def merge(hits: Hits, sliding: Sliding) -> NDArray[Any]:
    """Windows of one label and channel that overlap or touch are one event. Earliest first."""
    hits = np.sort(hits, order=["channel", "label", "window"])
    starts, length = sliding.starts(hits["window"]), sliding.framing.length
    opens = np.ones(len(hits), dtype=bool)
    opens[1:] = (np.diff(hits["channel"]) | np.diff(hits["label"]) != 0) | (
        np.diff(starts) > length
    )
    firsts, lasts = np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))

    rate, events = sliding.framing.sample_rate, np.empty(len(firsts), EVENT)
    events["start_s"] = starts[firsts] / rate
    events["end_s"] = np.minimum((starts[lasts] + length) / rate, sliding.audio.seconds)
    events["channel"], events["label"] = hits["channel"][firsts], hits["label"][firsts]
    events["score"] = np.maximum.reduceat(hits["score"], firsts)
    return np.sort(events, order=["start_s", "channel", "label"])
