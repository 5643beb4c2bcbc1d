"""Which windows of a season are most like an example, or best to hear next for a label."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from barkwave.corpus.table import label_key
from barkwave.corpus.verdict_rows import Verdict
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats, Ints
from barkwave.review.likeness.example import example_clips
from barkwave.review.likeness.head import Head, learned, log_odds
from barkwave.review.likeness.order import Order
from barkwave.review.likeness.space import Space, space_of
from barkwave.review.likeness.variety import Hit, Span, distinct, span_of, spread
from barkwave.survey.season import Season, Surveyed

#: In verdicts: the weight of all unjudged windows together as a no, as most hold no such call,
#: and that of a window beside a yes, as the call often goes on there.
UNJUDGED, BESIDE = 5, 0.2


def most_alike(season: Season, embeddings: Floats, count: int) -> list[Hit]:
    """One window for each call, best first, with its cosine. Archived recordings count too."""
    space = space_of(season)
    likeness = _direction(space.placed(embeddings))
    order = Order(season, space.estimates(likeness), lambda rows: space.points(rows) @ likeness)
    hits = (Hit(row, score, span_of(season.window(row))) for row, score in order)
    return sorted(islice(distinct(hits), count), key=lambda hit: -hit.score)


class Ranking:
    """Ranks by likeness to the example or else by the model's score, and after `refit` by a head.

    With an example, the model need not know the label. `start_s` and `end_s` are the example's.
    """

    def __init__(
        self,
        season: Season,
        label: str,
        example: Path | None = None,
        start_s: float | None = None,
        end_s: float | None = None,
    ) -> None:
        self._season, self._label = season, label_key(label)
        self._span = cache(lambda row: span_of(season.window(row)))
        labels = list(map(label_key, season.header.labels))
        self._column = labels.index(self._label) if self._label in labels else None
        self._examples: Floats | None = None
        #: None while the model's own score ranks.
        self._head: Head | None = None
        self._order: Order | None = None
        if example is not None:
            clips = example_clips(example, season.header.clips.framing, start_s, end_s)
            self._examples = self._space.placed(season.embed(clips))
            self._head = Head(_direction(self._examples))
        elif self._column is None:
            raise BarkwaveError(
                f"{season.name}'s model does not know {label!r}. Give an example with --like."
            )

    def best(
        self, verdicts: Iterable[Verdict], count: int, skip: Iterable[int] = ()
    ) -> list[tuple[int, float]]:
        """Rows that are still to be heard, with their scores, best first.

        The rows in `skip` count as heard. A score is the model's, a cosine or a head's log-odds.
        """
        heard = [span for span, _ in self._about(verdicts)] + list(map(self._span, skip))
        order = self._order = self._order or self._ordered()
        hits = (Hit(row, score, self._span(row)) for row, score in order)
        playable = (
            hit for hit in spread(distinct(hits, heard), heard) if hit.span.recording.is_on_disk()
        )
        return sorted((hit[:2] for hit in islice(playable, count)), key=lambda each: -each[1])

    def refit(self, verdicts: Iterable[Verdict]) -> None:
        """Learn from the example, and from this label's verdicts that were given to improve."""
        space, votes = self._space, self._votes(verdicts)
        if not votes and self._examples is None:
            self._head = self._order = None
            return
        points, odds, weights = self._lesson(votes)
        if self._examples is not None:
            # The model may be deaf to the example, so it is given a usual window's score.
            count, usual = len(self._examples), np.median(self._odds(space.sample_rows))
            points = np.concatenate([points, self._examples])
            odds = np.append(odds, np.full(count, usual))
            weights = np.append(weights, np.full(count, 1 / count))
        self._head = learned(points, odds, weights)
        self._order = self._ordered()

    def scores_in(self, other: Season) -> Floats:
        """The exact score of every row in a season that the same model has scanned."""
        if self._head is None:
            return _column_of(other, self._column)
        odds = log_odds(_column_of(other, self._column))
        return np.concatenate(
            [
                self._head(self._space.placed(run), odds[first : first + len(run)])
                for first, run in other.embeddings.runs()
            ]
        )

    def _ordered(self) -> Order:
        if (head := self._head) is None:
            return Order(self._season, self._own, self._own.take, self._may_play)
        estimates = self._space.estimates(head.weights)
        if head.trust and self._column is not None:
            estimates += head.trust * log_odds(self._own)

        def exact(rows: Ints) -> Floats:
            odds = self._odds(rows) if head.trust else np.zeros(len(rows), np.float32)
            return head(self._space.points(rows), odds)

        return Order(self._season, estimates, exact, self._may_play)

    def _votes(self, verdicts: Iterable[Verdict]) -> dict[int, float]:
        """The weight of each judged row. It is negative for a no, and 0 for an unsure."""
        judged: dict[int, float] = {}
        beside: dict[int, float] = {}
        for span, each in self._about(verdicts):
            digest, half = span.recording.entry.digest, (span.end_s - span.start_s) / 2
            row, *sides = (
                self._season.row_at(
                    digest, each.audio_channel, span.start_s + shift, span.end_s + shift
                )
                for shift in (0, -half, half)
            )
            if each.purpose == "improve" and row is not None:
                judged[row] = {"yes": 1, "no": -1, "unsure": 0}[each.verdict]
                beside |= {side: BESIDE for side in sides if judged[row] > 0 and side is not None}
        return beside | judged if any(judged.values()) else {}

    def _lesson(self, votes: dict[int, float]) -> tuple[Floats, Floats, NDArray[np.float64]]:
        """Points, the model's log-odds and votes, for the judged rows and the season's sample."""
        space, judged = self._space, np.array(list(votes), np.int64)
        rows = np.append(judged, space.sample_rows)
        points = np.vstack([space.points(judged), space.sample]) if votes else space.sample
        unjudged = ~np.isin(space.sample_rows, judged)
        weights = np.append(list(votes.values()), unjudged * -UNJUDGED / len(unjudged))
        heard = ~np.isnan(points[:, 0])
        return points[heard], self._odds(rows)[heard], weights[heard]

    def _about(self, verdicts: Iterable[Verdict]) -> Iterator[tuple[Span, Verdict]]:
        """This label's verdicts on the season's recordings."""
        for each in verdicts:
            if label_key(each.label) == self._label and (
                recording := self._recordings.get(each.recording or os.path.normpath(each.path))
            ):
                yield Span(recording, each.start_s, each.end_s), each

    def _may_play(self, recording: Surveyed) -> bool:
        """Only a quick look. `is_on_disk` may read a whole file, so it waits for the few chosen."""
        if not os.path.exists(recording.entry.path):  # noqa: PTH110 (Path is slow)
            return False
        return self._column is None or not recording.unheard()[self._column]

    def _odds(self, rows: Ints) -> Floats:
        return log_odds(self._own[rows])

    @cached_property
    def _recordings(self) -> dict[str, Surveyed]:
        """By digest, and by path for verdicts that have none."""
        recordings = self._season.recordings
        return {key: each for each in recordings for key in (each.entry.digest, each.entry.path)}

    @cached_property
    def _space(self) -> Space:
        return space_of(self._season)

    @cached_property
    def _own(self) -> Floats:
        return _column_of(self._season, self._column)


def _column_of(season: Season, column: int | None) -> Floats:
    """Every row's score for a label. One that the model does not know has even odds."""
    scores = np.full(len(season.scores), 0.5, np.float32)
    for first, run in () if column is None else season.scores.runs():
        scores[first : first + len(run)] = run[:, column]
    return scores


def _direction(points: Floats) -> Floats:
    mean = points.mean(axis=0)
    return mean / (np.linalg.norm(mean) or 1)
