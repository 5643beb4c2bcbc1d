"""What the review page can ask for and do. It knows nothing of HTTP.

The file of verdicts is the only record, and is looked at afresh for each request: a spreadsheet,
git or another `barkwave review` may have changed it.
"""

import time
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from threading import Lock
from typing import Any

from barkwave.audio.read import UnreadableAudio
from barkwave.corpus.table import label_key
from barkwave.corpus.verdict_rows import Answer, Purpose, Verdict
from barkwave.corpus.verdicts import VerdictFile, settled, verdicts_file
from barkwave.errors import BarkwaveError
from barkwave.review import wording
from barkwave.review.choosing import Chooser, Example, Offer
from barkwave.survey.excerpt import Excerpt, excerpt_in
from barkwave.survey.season import Season

#: A tab that has been idle this long no longer keeps its clips from other tabs.
HOLD_SECONDS = 600
KEPT_EXCERPTS = 6


class Desk:
    def __init__(
        self,
        latest: Callable[[], Season],
        wanted: float,
        label: str | None = None,
        example: Example | None = None,
    ) -> None:
        """`latest` gives the same object until the survey is run again. `wanted` is a precision."""
        self._latest, self._wanted, self._example = latest, wanted, example
        self._chooser = Chooser(latest(), example)
        self.survey = self._chooser.season.name
        self.file = verdicts_file(self.survey)
        self._label = self._chooser.label_for(label) if label is not None else None
        #: Every clip that was offered, by its number. The page can name no other sound.
        self._offers: list[Offer] = []
        self._unreadable: list[Offer] = []
        self._holds: dict[str, tuple[float, list[Offer]]] = {}
        #: The verdicts of this sitting, by their clips' numbers.
        self.given: dict[int, Verdict] = {}
        # Saving has its own lock, so that it never waits for a ranking.
        self._choosing, self._saving = Lock(), Lock()
        self._excerpt = lru_cache(KEPT_EXCERPTS)(_excerpt)
        self._record = VerdictFile(self.file)
        self._record.verdicts()  # A fault in the file shows at once.

    def opening(self) -> dict[str, Any]:
        labels = self._chooser.labels
        return {
            "label": self._label or (labels[0] if len(labels) == 1 else None),
            "survey": self.survey,
            "model": self._chooser.season.model_id,
            "file": str(self.file),
        }

    def species(self) -> list[dict[str, Any]]:
        """Those that have verdicts come first."""
        with self._choosing:
            chooser = self._current()
        verdicts = settled(self._record.verdicts())
        counts = Counter((label_key(each.label), each.verdict) for each in verdicts)
        listed: list[dict[str, Any]] = [
            {
                "label": label,
                "name": ", ".join(wording.facts(chooser.season.header, label).values()),
                "counts": [counts[label_key(label), each] for each in ("yes", "no", "unsure")],
            }
            for label in chooser.labels
        ]
        return sorted(listed, key=lambda each: not any(each["counts"]))

    def next(
        self, tab: str, label: str, purpose: Purpose, held: list[int], more: bool
    ) -> dict[str, Any]:
        """Which `held` clips are stale, a new one if the tab wants `more`, and the progress."""
        with self._choosing:
            chooser = self._current()
            label = chooser.label_for(label)
            verdicts, own = self._verdicts_on(label), list(map(self._offer, held))
            judged = {each.span for each in verdicts if purpose in ("improve", each.purpose)}
            stale = [
                number
                for number, (_, _, verdict) in zip(held, own, strict=True)
                if verdict.span in judged or verdict.model != chooser.season.model_id
            ]
            self._holds[tab] = time.monotonic(), own
            reply = wording.standing(chooser, label, purpose, verdicts, self._wanted)
            if more and (offer := self._choose(label, purpose, verdicts, own)):
                reply["clip"] = wording.clip(len(self._offers), offer, self._readable(offer))
                self._offers.append(offer)
                own.append(offer)
            elif more:
                reply["nothing"] = wording.nothing_left(chooser, label, purpose)
            return reply | {"stale": stale}

    def leave(self, tab: str) -> None:
        with self._choosing:
            self._holds.pop(tab, None)

    def judge(self, number: int, answer: Answer) -> None:
        """It is on disk on return. A request that is sent again replaces its first verdict."""
        window, _, verdict = self._offer(number)
        if not window.recording.is_on_disk():
            raise BarkwaveError(f"{verdict.path} has gone or changed since it was surveyed.")
        with self._saving:
            verdict = verdict._replace(verdict=answer)
            self._record.add(verdict, window.recording.audio)
            earlier, self.given[number] = self.given.get(number), verdict
            if earlier:
                self._record.withdraw(earlier)

    def undo(self, number: int) -> None:
        with self._saving:
            if number in self.given:
                self._record.withdraw(self.given[number])
                del self.given[number]

    def refit(self, label: str) -> None:
        with self._choosing:
            chooser = self._current()
            label = chooser.label_for(label)
            chooser.refit(label, self._verdicts_on(label))

    def excerpt(self, number: int) -> Excerpt:
        return self._excerpt(self._offer(number))

    def example(self) -> Excerpt | None:
        return self._chooser.example_excerpt

    def _choose(
        self, label: str, purpose: Purpose, verdicts: list[Verdict], own: list[Offer]
    ) -> Offer | None:
        """Another tab's clips are left to it, unless this tab would have none."""
        since = time.monotonic() - HOLD_SECONDS
        held = [offer for at, offers in self._holds.values() if at > since for offer in offers]
        offer = self._chooser.offer(label, purpose, verdicts, held + self._unreadable)
        if not offer and held and not own:
            return self._chooser.offer(label, purpose, verdicts, self._unreadable)
        return offer

    def _readable(self, offer: Offer) -> Excerpt:
        try:
            return self._excerpt(offer)
        except UnreadableAudio as error:
            self._unreadable.append(offer)
            raise BarkwaveError(f"{error}. This clip is passed over.") from None

    def _offer(self, number: int) -> Offer:
        if not 0 <= number < len(self._offers):
            raise BarkwaveError(f"No clip {number} was offered. Reload the page.")
        return self._offers[number]

    def _current(self) -> Chooser:
        if (season := self._latest()) is not self._chooser.season:
            self._chooser = Chooser(season, self._example)
        return self._chooser

    def _verdicts_on(self, label: str) -> list[Verdict]:
        key = label_key(label)
        return settled([each for each in self._record.verdicts() if label_key(each.label) == key])


def _excerpt(offer: Offer) -> Excerpt:
    recording, channel, start_s, end_s = offer.window
    return excerpt_in(recording.audio, channel, start_s, end_s, offer.hearing)
