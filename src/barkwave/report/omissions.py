"""What a study did not test, in sentences for the top of its page."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from barkwave.corpus.presence import Labelling
from barkwave.corpus.recording import BACKGROUND, SEPARATOR
from barkwave.corpus.reviews import LEFT_OUT_LABEL
from barkwave.corpus.windows import Framing, label_windows, not_taken

MOST_NAMED = 8


def omissions(
    table: pd.DataFrame,
    skipped: pd.DataFrame,
    labels: Collection[str],
    are_chosen: bool,
    tested_folds: int,
    annotated: Sequence[tuple[Labelling, float]],
    judged: Collection[str],
    background: int,
    framing: Framing,
) -> list[str]:
    """`labels`, `annotated` (with their seconds) and the count of `background` are the corpus's.

    So are the paths of the `judged` spans.
    """
    paths = skipped["path"].unique().tolist()
    unlearned = [path for path in paths if path.startswith(LEFT_OUT_LABEL)]
    said = [f"{each}: see Skipped files" for each in unlearned]
    if files := len(paths) - len(unlearned):
        said.append(f"{_count(files, 'file')}, in whole or in part: see Skipped files")
    if are_chosen:
        said.append("every class that the study's `labels` does not list")
    is_tested = table["fold"] < tested_folds
    heard = set(table["label"][is_tested].str.split(SEPARATOR).explode())
    if untested := sorted(set(labels) - heard):
        more = f" and {len(untested) - MOST_NAMED} more" * (len(untested) > MOST_NAMED)
        said.append(f"the classes with no test clip: {', '.join(untested[:MOST_NAMED])}{more}")
    if unknown := int((table["label"][is_tested & ~table["path"].isin(judged)] == "").sum()):
        said.append(
            f"{_count(unknown, 'window')} with an unlabelled sound or a sliver of a call, "
            "for the labels that are in doubt there"
        )
    said += not_taken(table["weight"][is_tested].to_numpy())
    if not framing.detect:
        said += _dropped(annotated, background, framing)
    return said


def _dropped(
    annotated: Sequence[tuple[Labelling, float]], background: int, framing: Framing
) -> Iterator[str]:
    """The papers' protocol takes only windows of exactly one class."""
    kinds, hop_s = Counter[str](), framing.hop / framing.sample_rate
    for labelling, seconds in annotated:
        starts_s = hop_s * np.arange(1 + max(0, seconds - framing.seconds + 1e-9) // hop_s)
        named = label_windows(starts_s, framing, labelling.events)
        kinds.update(np.where((named == BACKGROUND) & bool(labelling.tags), "", named).tolist())
    if kinds[""] or kinds[BACKGROUND]:
        yield (
            f"{kinds[''] + kinds[BACKGROUND]:,} of the {kinds.total():,} windows of annotated "
            f"recordings, as this study names one class a clip: {kinds['']:,} hold several, an "
            f"unlabelled sound or a sliver of a call, and {kinds[BACKGROUND]:,} hold none"
        )
    if background:
        yield f"{_count(background, 'background recording')}, so no false alarm is counted"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
