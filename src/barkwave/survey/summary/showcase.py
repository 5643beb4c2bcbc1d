"""Which of the best windows a survey's page shows."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from barkwave.survey.season import Window
from barkwave.survey.summary.best import Best, Hit
from barkwave.survey.summary.examples import Example

EACH = 3
#: Examples are cut for no more labels than this, and more than one for no more than that.
MOST_LABELS, MOST_WITH_SEVERAL = 100, 30
MOST_BYTES = 3_500_000

ExampleOf = Callable[[Window, str], Example | None]


class Shown(NamedTuple):
    score: float
    window: Window
    example: Example


def showcase(
    best: Best, thresholds: dict[str, float], example: ExampleOf
) -> dict[str, list[Shown]]:
    """Each label's examples that reach its threshold.

    Those below it are asked for too, so that no later threshold needs any audio.
    """
    ranked = sorted(
        filter(best.hits.get, best.hits),
        key=lambda label: (label not in thresholds, -best.hits[label][0].score),
    )
    passing = []
    for place, label in enumerate(ranked[:MOST_LABELS]):
        found = _available(best.hits[label], label, example)
        for rank, each in enumerate(islice(found, EACH if place < MOST_WITH_SEVERAL else 1)):
            if label in thresholds and each.score >= thresholds[label]:
                passing.append((rank, label, each))
    shown, room = dict[str, list[Shown]](), MOST_BYTES
    for _, label, each in sorted(passing, key=lambda item: item[0]):
        if (room := room - len(each.example.mp3) - len(each.example.jpeg)) >= 0:
            shown.setdefault(label, []).append(each)
    return shown


def _available(hits: list[Hit], label: str, example: ExampleOf) -> Iterator[Shown]:
    for hit in hits:
        if found := example(window := hit.window, label):
            yield Shown(hit.score, window, found)
