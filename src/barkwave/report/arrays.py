"""One condition's enhanced audio, features or scores, as the arrays of an .npz file."""

from collections.abc import Mapping, Sequence
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from barkwave.core.truth import States
from barkwave.report.papers.steps.rows import Rows
from barkwave.study.steps.predictions import Cell


def joined(rows: Mapping[str, Rows], facts: Mapping[str, Any]) -> dict[str, Any]:
    """The rows pass through a file, as a large corpus's do not fit in memory."""
    ((name, source),) = rows.items()
    with TemporaryFile(dir=".") as file:
        for piece in source.pieces():
            piece.astype(np.float32).tofile(file)
        whole = np.memmap(file, np.float32, "r").reshape(len(facts["clip"]), -1)
    return {name: whole, **facts}


def scores(cells: Sequence[Cell], labels: tuple[str, ...], states: States | None) -> dict[str, Any]:
    """A row for each repeat and test clip, in that order, and a column for each label."""
    columns = [(np.full(len(each.clips), each.repeat), each.clips, each.scores) for each in cells]
    repeat, clip, values = map(np.concatenate, zip(*columns, strict=True))
    order = np.lexsort([clip, repeat])
    found = {"scores": values[order], "clip": clip[order], "repeat": repeat[order]}
    return found | {"labels": labels} | ({} if states is None else {"truth": states[clip[order]]})
