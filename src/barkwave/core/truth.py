"""What is known of each label in each window."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: `SOMEWHERE` is in the window's recording, but perhaps not in the window itself.
#: `UNKNOWN` is in doubt although someone annotated the recording. `UNASKED` was never listened
#: for, as with all labels but its own beside a verdict.
UNASKED, UNKNOWN, ABSENT, PRESENT, SOMEWHERE = -2, -1, 0, 1, 2
#: A window's time is divided into this many cells.
CELLS = 32
#: A model holds each label's threshold for each of these precisions.
PRECISIONS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)

States = NDArray[np.int8]


class Truth(NamedTuple):
    """`state` and `when` are `(windows, labels)`."""

    state: States
    #: A bit for each cell in which the label sounds, or 0 where no times are known.
    when: NDArray[np.uint32]
    #: A number for each window. The windows of one recording, and only they, share it.
    bag: NDArray[np.int64]

    @classmethod
    def empty(cls, windows: int, labels: int) -> "Truth":
        """Windows that hold no label, each of its own recording."""
        shape = windows, labels
        return cls(np.zeros(shape, np.int8), np.zeros(shape, np.uint32), np.arange(windows))

    @classmethod
    def of_codes(cls, codes: NDArray[Any], labels: int) -> "Truth":
        """Windows that hold one label each, given by its number."""
        truth = cls.empty(len(codes), labels)
        truth.state[np.arange(len(codes)), codes] = PRESENT
        return truth

    @classmethod
    def joined(cls, parts: Sequence["Truth"]) -> "Truth":
        """Parts share no bag."""
        firsts = np.cumsum([0, *(part.bag.max(initial=-1) + 1 for part in parts)])
        moved = [part._replace(bag=part.bag + firsts[at]) for at, part in enumerate(parts)]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def take(self, rows: Any) -> "Truth":
        return Truth(*(each[rows] for each in self))

    @property
    def heard(self) -> NDArray[np.bool_]:
        """`(windows, labels + 1)`. The last column marks the windows known to hold no label."""
        return np.column_stack([self.state > ABSENT, (self.state == ABSENT).all(axis=1)])

    @property
    def judged(self) -> NDArray[np.bool_]:
        """`(windows,)`: those in which only some labels were listened for."""
        return (self.state == UNASKED).any(axis=1)

    @property
    def rejected(self) -> NDArray[np.bool_]:
        """`(windows, labels)`: where a label is absent from a window that may hold any other."""
        return (self.state == ABSENT) & self.judged[:, None]


def best_of_bags(scores: NDArray[Any], bags: NDArray[Any]) -> NDArray[Any]:
    """For each window, the highest score of its bag. Bags are numbered from 0."""
    best = np.full((bags.max(initial=0) + 1, *scores.shape[1:]), -np.inf)
    np.maximum.at(best, bags, scores)
    return best[bags]
