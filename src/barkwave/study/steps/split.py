"""The table of a study's clips, with their folds."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.corpus.presence import Labelling, truth_of
from barkwave.corpus.recording import BACKGROUND, SEPARATOR
from barkwave.corpus.splits import By, assign_folds
from barkwave.corpus.windows import Framing


class Listed(NamedTuple):
    """A recording, and which sound of which shard it is."""

    path: str
    label: str | None
    group: str
    sound: str
    shard: int
    source: int


def split_clips(
    shards: Sequence[Mapping[str, Any]],
    recordings: Sequence[Listed],
    framing: Framing,
    by: By,
    folds: int,
    evaluate: int,
    seed: int,
    labellings: tuple[Labelling, ...] | None,
) -> pd.DataFrame:
    """A row a clip, in the order of the shards; `shard` and `row` say where its audio is.

    A detection study gives the recordings' `labellings`. A clip's `label` then joins all that it
    may hold; it is `BACKGROUND` for none, and "" if that is not known.
    """
    listed = pd.DataFrame(list(recordings)).reset_index(names="recording")
    clips = listed.merge(pd.concat(_index(number, shard) for number, shard in enumerate(shards)))
    clips = clips.sort_values(["shard", "row", "path"], ignore_index=True)
    clips["label"] = clips["label"].fillna(clips.pop("annotated")).astype(str)
    # The channels of one file hear the same moment, so to a split they are one sound.
    clips["sound"] = clips["sound"].str.split("/").str[0]
    clips["start_s"] = clips["start"] / framing.sample_rate
    if labellings is not None:
        clips["label"] = _joined_labels(clips, labellings, framing.seconds)
    clips["fold"] = assign_folds(clips, by, folds, evaluate, seed)
    return clips


def _joined_labels(clips: pd.DataFrame, labellings: Sequence[Labelling], seconds: float) -> Any:
    joined, starts_s = clips["label"].to_numpy(object, copy=True), clips["start_s"].to_numpy()
    named = (
        x for each in labellings for x in (each.label, *each.tags, *(e.label for e in each.events))
    )
    labels = set(named) - {None, "", BACKGROUND}
    for number, rows in clips.groupby("recording").indices.items():
        if (each := labellings[number]).absent and labels.issubset(each.absent):
            joined[rows] = BACKGROUND  # Every label was rejected.
        elif each.label is None:
            names = sorted({*each.tags, *(e.label for e in each.events)} - {"", BACKGROUND})
            # Even with no names, a window beside an unlabelled event is not background. So one
            # more column is asked for, under a name that no label can have.
            heard = truth_of(each, starts_s[rows], seconds, [*names, SEPARATOR]).heard
            joined[rows] = [
                SEPARATOR.join(compress([*names, "", BACKGROUND], row)) for row in heard
            ]
    return joined.astype(str)


def _index(number: int, shard: Mapping[str, Any]) -> pd.DataFrame:
    starts = shard["start"]
    return pd.DataFrame(
        {
            "shard": number,
            "source": shard["source"],
            "row": np.arange(len(starts)),
            "start": starts,
            "annotated": shard["label"],
            "weight": shard["weight"],
        }
    )
