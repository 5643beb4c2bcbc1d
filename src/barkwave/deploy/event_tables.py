"""How a real scan fares: against the annotations that have times, and on noise alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from barkwave.corpus.recording import BACKGROUND, Recording, Sound
from barkwave.deploy.matching import Spans, Tally, match

#: Scans sounds, and gives each one's events by label.
Detect = Callable[[Sequence[Sound]], Iterable[dict[str, Spans]]]


def by_event(
    recordings: Sequence[Recording], labels: Sequence[str], detect: Detect
) -> pd.DataFrame:
    """A row for all labels together (""), and one for each. No rows if no call has times."""
    if not any(each.events for each in recordings):
        return _rates(pd.DataFrame(columns=["label", *Tally._fields]))
    timed = list(filter(_has_times, recordings))
    totals = np.zeros((len(labels), len(Tally._fields)))
    for recording, found in zip(timed, detect([each.sound for each in timed]), strict=True):
        marked = defaultdict(list)
        for *times, label in recording.events:
            marked[label].append(times)
        unlabelled = _spans(marked[""])
        for total, label in zip(totals, labels, strict=True):
            # A tag says that the label is there, but not when.
            if label not in recording.tags and (marked[label] or len(found[label])):
                total += match(found[label], _spans(marked[label]), unlabelled)
    table = pd.DataFrame([totals.sum(axis=0), *totals], columns=Tally._fields)
    table.insert(0, "label", ["", *labels])
    return _rates(table)


def on_noise(
    scenes: Iterable[tuple[str, Sequence[Sound]]], labels: Sequence[str], detect: Detect
) -> pd.DataFrame:
    """For each scene, the false detections of all labels together (""), and of each."""
    rows = []
    for scene, sounds in scenes:
        hours = sum(each.seconds for each in sounds) / 3600
        counts = np.sum([[len(found[each]) for each in labels] for found in detect(sounds)], axis=0)
        for label, count in zip(["", *labels], [counts.sum(), *counts], strict=True):
            rows.append((scene, label, hours, count, count / hours))
    return pd.DataFrame(rows, columns=["noise", "label", "hours", "detections", "false_per_hour"])


def _has_times(recording: Recording) -> bool:
    """Whether it says when its calls are, or that there are none."""
    return bool(recording.events) or (recording.label in (None, BACKGROUND) and not recording.tags)


def _spans(times: list[Any]) -> NDArray[np.float64]:
    return np.array(times, float).reshape(-1, 2)


def _rates(tallies: pd.DataFrame) -> pd.DataFrame:
    """A share of nothing is blank. F1 is blank only where both its parts are."""
    t = tallies.astype({name: float if name.endswith("_s") else int for name in Tally._fields})
    for prefix, precision, recall in (
        ("", t["right"] / t["detections"], t["found"] / t["annotations"]),
        ("time_", t["shared_s"] / t["detected_s"], t["shared_s"] / t["annotated_s"]),
    ):
        f1 = (2 * precision * recall / (precision + recall)).fillna(0)
        t[f"{prefix}precision"], t[f"{prefix}recall"] = precision, recall
        t[f"{prefix}f1"] = f1.where(precision.notna() | recall.notna())
    return t
