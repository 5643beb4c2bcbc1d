"""Which windows of a season to hear next for one label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from barkwave.corpus.table import clean
from barkwave.corpus.verdict_rows import Verdict
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats
from barkwave.review.example import example_clip
from barkwave.review.head import learned
from barkwave.review.space import Space
from barkwave.survey.season import Season

SHORTLIST = 4096


class Ranking:
    """Ranks by the model's score or by likeness to `example` and, once refitted, by verdicts."""

    def __init__(
        self,
        season: Season,
        label: str,
        example: Path | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> None:
        self._season, self._label = season, _key(label)
        labels = list(map(_key, season.header.labels))
        self._column = labels.index(self._label) if self._label in labels else None
        self._examples: list[Floats] = []
        if example is not None:
            clip = example_clip(example, season.header.clips.framing, start_s, end_s)
            self._examples = list(self._space.placed(season.embed(clip)))
        elif self._column is None:
            raise BarkwaveError(
                f"{season.name}'s model does not know {label!r}. Give an example with --like."
            )
        self.refit([])

    def refit(self, verdicts: Iterable[Verdict]) -> None:
        """Learn from the example, and from this label's verdicts that were given to improve."""
        rows = defaultdict(list)
        for digest, each in self._about(verdicts):
            channel = each.channel if each.channel == "mix" else each.channel - 1
            row = self._season.row_at(digest, channel, each.start_s, each.end_s)
            if each.purpose == "improve" and row is not None and self._season.scan.embedding:
                rows[each.verdict].append(row)
        self._weights = self._examples[0] if self._examples else None
        if rows["yes"] or (rows["no"] and self._examples):
            space = self._space
            yes, no = (
                np.nan_to_num(space.points(rows[each])) if rows[each] else space.sample[:0]
                for each in ("yes", "no")
            )
            self._weights, _ = learned(np.vstack([yes, *self._examples]), no, space.sample)
        self._rough = self._own if self._weights is None else self._space.estimates(self._weights)
        self._order, self._ranked = np.argsort(-self._rough), []
        self._done = 0

    def best(
        self, verdicts: Iterable[Verdict], count: int, skip: Sequence[int] = ()
    ) -> list[tuple[int, float]]:
        """Rows of the season that are still to be heard, with their scores, best first."""
        taken = defaultdict(list)
        for digest, each in self._about(verdicts):
            taken[digest].append((each.start_s, each.end_s))
        for window in map(self._season.window, skip):
            taken[window.recording.entry.digest].append((window.start_s, window.end_s))
        chosen: list[tuple[int, float]] = []
        for row, score in self._all():
            if len(chosen) >= count:
                break
            recording, _, start, end = self._season.window(row)
            spans = taken[recording.entry.digest]
            if any(start < last - 1e-3 and first + 1e-3 < end for first, last in spans):
                continue
            heard = self._column is None or not recording.unheard()[self._column]
            if heard and recording.is_on_disk():
                spans.append((start, end))
                chosen.append((row, score))
        return chosen

    def _all(self) -> Iterator[tuple[int, float]]:
        yield from self._ranked
        while len(rows := self._order[self._done : self._done + SHORTLIST]):
            self._done += SHORTLIST
            if self._weights is None:
                scores = self._own[rows]
            else:
                scores = self._space.points(rows) @ self._weights
            order = np.argsort(-scores)[: np.isfinite(scores).sum()]
            self._ranked += (
                more := list(zip(rows[order].tolist(), scores[order].tolist(), strict=True))
            )
            yield from more

    def _about(self, verdicts: Iterable[Verdict]) -> Iterator[tuple[str, Verdict]]:
        for each in verdicts:
            if _key(each.label) == self._label:
                yield each.recording or self._digests.get(Path(each.path).absolute(), ""), each

    @cached_property
    def _digests(self) -> dict[Path, str]:
        return {Path(e.entry.path).absolute(): e.entry.digest for e in self._season.recordings}

    @cached_property
    def _space(self) -> Space:
        return Space(self._season)

    @cached_property
    def _own(self) -> Floats:
        runs = (run[:, self._column].astype(np.float32) for _, run in self._season.scores.runs())
        return np.concatenate([np.empty(0, np.float32), *runs])


def _key(label: str) -> str:
    return clean(label).casefold()
