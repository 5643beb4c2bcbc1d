"""Judging one label's detections in one recording against its annotations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

#: `(stretches, 2)`: the start and end of each, in seconds.
Spans = NDArray[np.float64]


class Tally(NamedTuple):
    """Tallies add up, field by field, over recordings and labels."""

    annotations: float
    found: float
    detections: float  # without those that were left out
    right: float
    left_out: float
    annotated_s: float
    detected_s: float
    shared_s: float


def match(detections: Spans, annotations: Spans, unlabelled: Spans) -> Tally:
    """`detections` are in order and do not overlap each other, as a scan gives them.

    An annotation is found by the first detection that overlaps it. A detection is right if it
    finds any, so one may find a whole song's notes, but a second one of the same call is false.
    A detection is left out if it overlaps no annotation but does overlap an `unlabelled` event,
    which may be of its label.
    """
    firsts, ends = _overlapping(detections, annotations)
    finders = firsts[firsts < ends]
    every = np.arange(len(detections))
    judged = _inside(every, firsts, ends) | ~_inside(every, *_overlapping(detections, unlabelled))

    edges = np.unique(np.concatenate([detections, annotations, unlabelled]))
    said, true, unknown = (
        _inside(edges[:-1], *spans.T) for spans in (detections, annotations, unlabelled)
    )
    seconds = np.array([true, said & (true | ~unknown), said & true]) @ np.diff(edges)
    counts = len(annotations), len(finders), judged.sum(), len(set(finders)), (~judged).sum()
    return Tally._make(map(float, [*counts, *seconds]))


def _overlapping(detections: Spans, spans: Spans) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each span, the range of the detections that overlap it. A point is given some length."""
    starts, ends = spans.T
    return (
        np.searchsorted(detections[:, 1], starts, side="right"),
        np.searchsorted(detections[:, 0], np.maximum(ends, np.nextafter(starts, np.inf))),
    )


def _inside(
    points: NDArray[np.number], starts: NDArray[np.number], ends: NDArray[np.number]
) -> NDArray[np.bool_]:
    """Whether each point lies in any of the half-open ranges."""
    begun, ended = (np.sort(each).searchsorted(points, side="right") for each in (starts, ends))
    return begun > ended
