"""The table of a study's clips, with their folds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from barkwave.corpus.splits import By, assign_folds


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
    sample_rate: int,
    by: By,
    folds: int,
    evaluate: int,
    seed: int,
) -> pd.DataFrame:
    """A row a clip, in the order of the shards; `shard` and `row` say where its audio is."""
    clips = pd.DataFrame(list(recordings)).merge(
        pd.concat(_index(number, shard) for number, shard in enumerate(shards))
    )
    clips = clips.sort_values(["shard", "row", "path"], ignore_index=True)
    clips["label"] = clips["label"].fillna(clips.pop("annotated")).astype(str)
    # The channels of one file hear the same moment, so to a split they are one sound.
    clips["sound"] = clips["sound"].str.split("/").str[0]
    clips["start_s"] = clips["start"] / sample_rate
    clips["fold"] = assign_folds(clips, by, folds, evaluate, seed)
    return clips


def _index(number: int, shard: Mapping[str, Any]) -> pd.DataFrame:
    starts = shard["start"]
    return pd.DataFrame(
        {
            "shard": number,
            "source": shard["source"],
            "row": np.arange(len(starts)),
            "start": starts,
            "annotated": shard["label"],
        }
    )
