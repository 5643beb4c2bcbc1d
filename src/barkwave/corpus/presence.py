"""From a recording's labels to what each of its windows holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.core.truth import ABSENT, CELLS, PRESENT, SOMEWHERE, UNASKED, UNKNOWN, Truth
from barkwave.corpus.recording import Event, Recording


class Labelling(NamedTuple):
    """All that a `Recording` says of its labels."""

    label: str | None = None
    tags: tuple[str, ...] = ()
    events: tuple[Event, ...] = ()
    absent: tuple[str, ...] | None = None

    @classmethod
    def of(cls, recording: Recording) -> "Labelling":
        return cls(recording.label, recording.tags, recording.events, recording.absent)


def truth_of(
    labelling: Labelling, starts_s: NDArray[np.float64], seconds: float, labels: Sequence[str]
) -> Truth:
    """The truth of the windows that last `seconds` from the ascending `starts_s`.

    A window holds an event when they share half of the shorter of the two. If they share less, its
    label is unknown there. Beside an event without a label, all that is not marked is unknown.
    """
    state, when, bag = Truth.empty(len(starts_s), len(labels))
    held, columns = state.astype(bool), {label: at for at, label in enumerate(labels)}
    if labelling.absent is not None:
        state[:] = [ABSENT if label in labelling.absent else UNASKED for label in labels]
    for start, end, label in labelling.events:
        rows = slice(
            np.searchsorted(starts_s, start - seconds, side="right"),
            np.searchsorted(starts_s, end, side="left" if end > start else "right"),
        )
        if not label:
            state[rows] = UNKNOWN
        elif (column := columns.get(label)) is not None:
            begins, ends = np.clip([start - starts_s[rows], end - starts_s[rows]], 0, seconds)
            state[rows, column] = UNKNOWN
            held[rows, column] |= ends - begins >= min(end - start, seconds) / 2 - 1e-9
            when[rows, column] |= _cells(begins / seconds, ends / seconds)
    for column in (columns[tag] for tag in labelling.tags if tag in columns):
        # If an event shows the tagged label, the tag only puts the other windows in doubt.
        state[:, column] = UNKNOWN if held[:, column].any() else SOMEWHERE
    if labelling.label in columns:
        held[:, columns[labelling.label]] = True  # Only its loudest windows were cut.
    state[held], when[~held] = PRESENT, ABSENT
    if labelling.absent is not None:
        when[:] = 0  # A yes does not say when.
    return Truth(state, when, 0 * bag)


def truth_of_windows(
    labellings: Sequence[Labelling],
    sources: NDArray[np.int64],
    starts_s: NDArray[np.float64],
    seconds: float,
    labels: Sequence[str],
) -> Truth:
    """The same for windows of several recordings. `sources` gives each one's labelling."""
    truth = Truth.empty(len(sources), len(labels))._replace(bag=sources)
    order = np.lexsort([starts_s, sources])
    for rows in filter(len, np.split(order, np.flatnonzero(np.diff(sources[order])) + 1)):
        own = truth_of(labellings[sources[rows[0]]], starts_s[rows], seconds, labels)
        truth.state[rows], truth.when[rows] = own.state, own.when
    return truth


def _cells(begins: NDArray[np.float64], ends: NDArray[np.float64]) -> NDArray[np.uint32]:
    """The bits of the cells between two shares of a window."""
    first = np.minimum(begins * CELLS, CELLS - 1).astype(np.int64)
    last = np.maximum(np.ceil(ends * CELLS).astype(np.int64), first + 1)
    return ((1 << last) - (1 << first)).astype(np.uint32)
