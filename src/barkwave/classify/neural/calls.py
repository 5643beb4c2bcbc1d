"""Drawing pieces of calls to train on, and telling which labels sound in each."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from barkwave.classify.neural.augment import Sounds, chance, uniform
from barkwave.classify.neural.robust_net import TIME_STRIDE
from barkwave.core.truth import ABSENT, CELLS, SOMEWHERE, UNASKED, UNKNOWN, Truth
from barkwave.hints import Floats

ALL_CELLS = (1 << CELLS) - 1
#: The share of pieces that hold no label, unless there are so few labels that each gets more.
EMPTY_SHARE = 0.12
#: A judged window is of the very place where the model works, so it counts as this many others.
JUDGED_WEIGHT = 4
#: The share of draws that goes to each window in which a label was rejected, and the most to all.
REJECTED_SHARE, MOST_REJECTED = 0.01, 0.2
#: Chances are worked out afresh after this many draws.
DRAWS_AT_ONCE = 640
#: How far one new score moves the belief in a window, and the belief that none falls below.
LEARNING, LEAST_BELIEF = 0.3, 0.05
#: A call that is moved by this share of all bands stands for an animal that has no label.
STRANGE_SHIFT = (0.16, 0.38)
#: Where nobody has said when a label sounds, each moment is taught this score.
SOMETIME = 0.7


class Pieces(NamedTuple):
    power: Tensor  # (pieces, bands, frames)
    #: `(pieces, labels)`: whether a label sounds, whether that is unknown, and whether it is
    #: unknown where another label was only rejected.
    heard: Tensor
    unknown: Tensor
    unasked: Tensor
    #: `(pieces, moments, labels)`: when it sounds, at each of the network's moments.
    moments: Tensor


class Calls:
    """Each label is drawn equally often, and a piece is cut where it sounds.

    A label of a whole recording may be in few of its windows. So those in which the network hears
    it are drawn more often, as it learns.
    """

    def __init__(self, power: Floats, truth: Truth) -> None:
        self._sounds, self._labels = Sounds(power), truth.state.shape[1]
        heard = truth.heard
        self._has_background = bool(heard[:, -1].any())
        # Where a label was rejected and none was heard, a piece is cut as from the background.
        rejected = np.asarray(truth.rejected.any(axis=1) & ~heard.any(axis=1))
        weights = np.where(truth.judged, JUDGED_WEIGHT, 1) * ~rejected
        heard[:, -1] |= rejected
        rows, classes = np.nonzero(heard)
        cells = np.column_stack([truth.when, np.full(len(heard), ALL_CELLS)])[rows, classes]
        self._rows, self._classes = torch.from_numpy(rows), torch.from_numpy(classes)
        self._cells = torch.from_numpy(np.where(cells, cells, ALL_CELLS))
        self._in_bag = torch.from_numpy(cells == 0)
        bags = np.unique(truth.bag[rows] * heard.shape[1] + classes, return_inverse=True)[1]
        self._bags, self._beliefs = torch.from_numpy(bags), torch.full((len(rows),), 0.5)
        self._when = torch.from_numpy(truth.when.astype(np.int64))
        self._unknown = torch.from_numpy(np.isin(truth.state, [UNASKED, UNKNOWN, SOMEWHERE]))
        self._unasked = torch.from_numpy((truth.state == UNASKED) & rejected[:, None])

        empty = max(EMPTY_SHARE, 1 / heard.shape[1])
        shares = np.append(np.full(self._labels, (1 - empty) / self._labels), empty)
        totals = np.maximum(np.bincount(classes, weights[rows]), 1)
        chances = shares[classes] * weights[rows] / totals[classes]
        chances[rejected[rows]] = min(REJECTED_SHARE, MOST_REJECTED / max(1, rejected.sum()))
        self._chances = torch.from_numpy(chances).float()
        self._waiting = self._drawn = self._kept = torch.empty(0, dtype=torch.long)

    def draw(self, count: int, length: int, shift: float, stretch: float, strange: float) -> Pieces:
        """The share `strange` is moved so far in pitch that it holds none of the labels."""
        if len(self._waiting) < count:
            self._waiting = self._choose(max(count, DRAWS_AT_ONCE))
        drawn, self._waiting = self._waiting.tensor_split([count])
        rows, cells = self._rows[drawn], self._cells[drawn, None]
        _, frames, bands = self._sounds.frames.shape
        cell_of = torch.arange(frames) * CELLS // frames
        kept = ~chance(count, strange * self._has_background)
        far = bands * uniform(count, *STRANGE_SHIFT) * torch.where(chance(count, 0.6), -1, 1)
        shifts = torch.where(kept, uniform(count, -shift, shift), far)
        power, times = self._sounds.pieces(rows, length, shifts, stretch, cells >> cell_of & 1)

        own = torch.nn.functional.one_hot(self._classes[drawn], self._labels + 1)[:, :-1]
        timed = self._when[rows, None] >> cell_of[times[:, ::TIME_STRIDE, None]] & 1
        moments = kept * torch.maximum(timed, SOMETIME * (own * self._in_bag[drawn, None])[:, None])
        heard = kept[:, 0] * torch.maximum(timed.amax(1), own).float()
        self._drawn, self._kept = drawn, kept.flatten()
        return Pieces(
            power, heard, self._unknown[rows] & (heard == ABSENT), self._unasked[rows], moments
        )

    def notice(self, presence: Tensor) -> None:
        """Take in the network's scores `(pieces, classes)` for the pieces that were drawn last."""
        # There may be no score for the background, whose belief is not used.
        columns = self._classes[self._drawn, None].clamp(max=presence.shape[1] - 1)
        own = presence.gather(1, columns)[:, 0]
        self._beliefs[self._drawn] = self._beliefs[self._drawn].lerp(own, LEARNING * self._kept)

    def _choose(self, count: int) -> Tensor:
        appeal = (self._beliefs + LEAST_BELIEF).square()
        usual = self._bags.bincount(appeal) / self._bags.bincount()
        chances = self._chances * torch.where(self._in_bag, appeal / usual[self._bags], 1)
        return torch.multinomial(chances, count, replacement=True)
