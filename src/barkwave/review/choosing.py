"""Which window to offer next from one run of a survey, for either purpose."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from barkwave.corpus.pitch import band_of_clips
from barkwave.corpus.spelling import some
from barkwave.corpus.table import label_key
from barkwave.corpus.verdict_rows import Purpose, Verdict
from barkwave.errors import BarkwaveError
from barkwave.review.likeness.example import example_clips
from barkwave.review.likeness.ranking import Ranking
from barkwave.survey.excerpt import Excerpt, Hearing, hearing_of
from barkwave.survey.measuring.sample import Sampler, row_of
from barkwave.survey.season import Season, Window

#: A ranking holds a few numbers for every window, so only so many labels keep theirs.
KEPT_LABELS = 4


class Example(NamedTuple):
    """A call to search by, and the label that its hits are judged for."""

    label: str
    path: Path
    start_s: float | None = None
    end_s: float | None = None


class Offer(NamedTuple):
    window: Window
    hearing: Hearing
    #: Whole but for the answer, so that it can be saved whatever becomes of the survey meanwhile.
    verdict: Verdict


class Chooser:
    def __init__(self, season: Season, example: Example | None) -> None:
        self.season, self._example = season, example
        #: For each label, the verdicts that its ranking was last refitted to.
        self.taught: dict[str, list[Verdict]] = {}
        self._ranking = lru_cache(KEPT_LABELS)(self._new_ranking)
        self._sampler = lru_cache(KEPT_LABELS)(lambda label: Sampler(season, label))
        self.labels = list(season.header.labels)
        self._example_label = None
        if example:
            self._example_label = self._known(example.label) or example.label
            self.labels = list(dict.fromkeys([self._example_label, *self.labels]))
            self._ranking(self._example_label)  # A fault in the example shows at once.

    def label_for(self, name: str) -> str:
        """The label as the model spells it. `name` may be in any case, or one of its facts."""
        if not (label := self._known(name)):
            raise BarkwaveError(
                f"{self.season.name}'s model does not know {name!r}. It knows "
                f"{some(self.labels, 10)}. For another, give an example with --like."
            )
        if ";" in label:
            raise BarkwaveError(f"{label!r} cannot be judged: a semicolon separates labels.")
        return label

    def offer(
        self, label: str, purpose: Purpose, verdicts: Sequence[Verdict], held: Sequence[Offer]
    ) -> Offer | None:
        """None when all that is left is `held` already."""
        alike = (
            e.verdict for e in held if (e.verdict.label, e.verdict.purpose) == (label, purpose)
        )
        skip = [row for each in alike if (row := row_of(self.season, each)) is not None]
        if purpose == "improve":
            best = self._ranking(label).best(verdicts, 1, skip)
            return self._offer(best[0][0], label, purpose, None) if best else None
        drawn = label in self.season.header.labels and self._sampler(label).draw(verdicts, skip)
        return self._offer(drawn[0], label, purpose, drawn[1]) if drawn else None

    def refit(self, label: str, verdicts: Sequence[Verdict]) -> None:
        self._ranking(label).refit(verdicts)
        self.taught[label] = list(verdicts)

    def example_for(self, label: str) -> Example | None:
        return self._example if label == self._example_label else None

    @cached_property
    def example_excerpt(self) -> Excerpt | None:
        """The window of the example that the search goes by."""
        if not self._example:
            return None
        header = self.season.header
        clip = example_clips(self._example.path, header.clips.framing, *self._example[2:])[0]
        rate = header.clips.sample_rate
        band = band_of_clips([clip], rate)
        if band and band.median_hz < header.clips.rumble_hz:
            band = None  # That is wind, which the model does not listen to.
        hearing = hearing_of(header, self.labels[0], band)
        return Excerpt(clip, rate, 0, (0, len(clip) / rate), hearing)

    @cached_property
    def absent(self) -> list[str]:
        """The recordings that were not on disk when this was first asked."""
        paths = (each.entry.path for each in self.season.recordings)
        return [path for path in paths if not Path(path).exists()]

    def _known(self, name: str) -> str | None:
        key, facts = label_key(name), self.season.header.facts
        named = [label for label in self.labels if label == name]
        named = named or [label for label in self.labels if label_key(label) == key]
        named = named or [
            label for label in self.labels if key in map(label_key, facts.get(label, {}).values())
        ]
        return named[0] if len(named) == 1 else None

    def _new_ranking(self, label: str) -> Ranking:
        example = self.example_for(label)
        ranking = Ranking(self.season, label, *(example[1:] if example else ()))
        if label in self.taught:
            ranking.refit(self.taught[label])
        return ranking

    def _offer(self, row: int, label: str, purpose: Purpose, chance: float | None) -> Offer:
        season, score = self.season, None
        recording, _, start_s, end_s = window = season.window(row)
        if label in season.header.labels:
            score = round(float(season.scores.take(row)[0, season.header.labels.index(label)]), 6)
        verdict = Verdict(
            recording.entry.path,
            start_s,
            end_s,
            window.channel_number,
            label,
            "unsure",
            purpose,
            season.model_id,
            score,
            chance,
            recording.entry.site,
            recording.entry.digest,
        )
        like = self.example_for(label) and self.example_excerpt
        return Offer(window, like.hearing if like else hearing_of(season.header, label), verdict)
