"""Each label's best windows, whatever its threshold, and at most one from a recording."""

from bisect import insort
from typing import NamedTuple

import numpy as np

from barkwave.hints import Floats
from barkwave.survey.season import Surveyed, Window

#: More than a page shows, as some may lie in recordings that were archived.
KEPT = 8


class Hit(NamedTuple):
    score: float
    recording: Surveyed
    row: int  # within the recording

    @property
    def window(self) -> Window:
        return self.recording.window(self.row)


class Best:
    """For the recordings that one model has scored."""

    def __init__(self, labels: tuple[str, ...]) -> None:
        #: Best first.
        self.hits: dict[str, list[Hit]] = {label: [] for label in labels}
        self._labels, self._to_beat = labels, np.full(len(labels), -np.inf, np.float32)

    def add(self, recording: Surveyed, windows: range, scores: Floats) -> None:
        """`scores` are `(windows, channels, labels)`."""
        rows = scores.reshape(-1, scores.shape[2])
        highest = np.fmax.reduce(rows, axis=0)
        if not (better := highest > self._to_beat).any():
            return
        for column in np.flatnonzero(better & ~recording.unheard()).tolist():
            row = windows.start * scores.shape[1] + int(
                (rows[:, column] == highest[column]).argmax()
            )
            hits = self.hits[self._labels[column]]
            insort(hits, Hit(float(highest[column]), recording, row), key=lambda hit: -hit.score)
            firsts: dict[str, Hit] = {}
            for hit in hits:
                firsts.setdefault(hit.recording.entry.digest, hit)
            hits[:] = list(firsts.values())[:KEPT]
            if len(hits) == KEPT:
                self._to_beat[column] = hits[-1].score
