"""Every label's score in every window of some recordings, computed once and kept in a ledger."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Le
from joblib import cpu_count

from barkwave.audio.read import Channel
from barkwave.corpus.recording import Skipped
from barkwave.deploy.container import read_contents
from barkwave.deploy.events import Scanned, detect
from barkwave.deploy.header import Header
from barkwave.deploy.ledger import Ledger
from barkwave.deploy.recordings import Found, Opened, open_in_waves
from barkwave.deploy.sliding import Sliding, channels_of
from barkwave.deploy.worker import SCORE, Block, ModelFile, in_workers, score_block
from barkwave.hints import Floats, Positive
from barkwave.study.code import digest, installation_digest
from barkwave.study.schema import Section

#: Called with the seconds of audio that are done, and an estimate of those in all.
Progress = Callable[[float, float], None]
#: For a survey: the members whose `kept` values a recording lacks. None asks for labels' scores.
Lacking = Callable[[Opened], tuple[int, ...] | None]


class Scoring(Section):
    channel: Literal["each", "mix"] | Annotated[int, Ge(1)] = "each"
    overlap: Annotated[float, Ge(0), Le(0.95)] = 0.5
    cores: Annotated[int, Ge(1), Le(4096)] | None = None
    block_seconds: Positive = 120.0


@dataclass(frozen=True)
class Scores:
    """One recording's scores. They stay in the ledger, and can be read while that is open."""

    opened: Opened
    sliding: Sliding
    channels: tuple[Channel, ...]
    blocks: dict[str, range]  # the windows under each of the ledger's keys
    ledger: Ledger
    members: tuple[int, ...] | None

    def __iter__(self) -> Iterator[tuple[range, Floats]]:
        """Runs of windows, each with `(windows, channels, labels)`. Digital silence is NaN."""
        for key, windows in self.blocks.items():
            values = np.frombuffer(self.ledger.recall(key) or b"", SCORE)
            yield windows, values.reshape(len(windows), len(self.channels), -1)

    def detect(self, header: Header, thresholds: Mapping[str, float]) -> Scanned:
        file = str(self.opened.found.shown)
        return detect(file, self, self.sliding, self.channels, header, thresholds)

    def seconds(self, key: str) -> float:
        return self.sliding.audio.seconds * len(self.blocks[key]) / self.sliding.count


class Scorer:
    def __init__(self, model: Path | str, progress: Progress = lambda done, total: None) -> None:
        self.header, _, checksum = read_contents(Path(model))
        self.model = ModelFile(Path(model).resolve(), checksum)
        #: Part of the key of all that it keeps in a ledger.
        self.key = digest(installation_digest(), checksum)
        #: The audio whose scores were in the ledger already.
        self.reused_seconds = 0.0
        self._progress, self._done, self._total = progress, 0.0, 0.0  # seconds

    def scores(
        self,
        found: Sequence[Found | Opened],
        ledger: Ledger,
        options: Scoring,
        lacking: Lacking = lambda opened: None,
    ) -> Generator[Scores | Skipped]:
        """One for each recording, as soon as it is done."""
        count, seconds, cores = 0, 0.0, options.cores or cpu_count()
        sizes, before = list(accumulate(max(1, each.size) for each in found)), self._done
        with closing(open_in_waves(found, ledger, cores)) as waves:
            for wave in waves:
                plans = [
                    self._plan(each, ledger, options, lacking(each))
                    if isinstance(each, Opened)
                    else each
                    for each in wave
                ]
                yield from (each for each in plans if isinstance(each, Skipped))
                usable = [each for each in plans if isinstance(each, Scores)]
                count += len(wave)
                seconds += sum(each.sliding.audio.seconds for each in usable)
                self._total = before + seconds * sizes[-1] / sizes[count - 1]
                yield from self._filled(usable, ledger, cores)

    def _filled(
        self, plans: list[Scores], ledger: Ledger, cores: int
    ) -> Iterator[Scores | Skipped]:
        """Score the blocks that the ledger lacks."""
        waiting, work, reused = [], [], 0.0
        for plan in plans:
            known = set(filter(ledger.knows, plan.blocks))
            waiting.append(due := [key for key in plan.blocks if key not in known])
            work += [
                Block(plan.sliding, plan.channels, plan.blocks[key], plan.members) for key in due
            ]
            reused += sum(plan.seconds(key) for key in plan.blocks if key in known)
        self.reused_seconds += reused
        self._advance(reused)

        with closing(in_workers(score_block, self.model, work, cores)) as results:
            for plan, due in zip(plans, waiting, strict=True):
                fault = None
                for key in due:
                    if isinstance(values := next(results), str):
                        fault = fault or values
                    elif not fault and plan.opened.is_unchanged():
                        ledger.remember(key, values.tobytes())
                    else:
                        fault = fault or "changed while it was scanned: scan again"
                    self._advance(plan.seconds(key))
                yield Skipped(str(plan.opened.found.shown), fault) if fault else plan
            next(results, None)  # lets the workers end in peace

    def _advance(self, seconds: float) -> None:
        self._done += seconds
        self._progress(self._done, self._total)

    def _plan(
        self, opened: Opened, ledger: Ledger, options: Scoring, members: tuple[int, ...] | None
    ) -> Scores | Skipped:
        """Where a recording's scores will be."""
        audio, asked = opened.audio, options.channel
        if not (channels := channels_of(audio, asked)):
            return Skipped(str(opened.found.shown), f"no channel {asked}: it has {audio.channels}")
        sliding = Sliding(audio, self.header.framing(options.overlap))
        key = digest(
            self.key, sliding.framing.hop, audio.path.name, opened.digest, channels, members
        )
        runs = [] if members == () else sliding.blocks(options.block_seconds)
        blocks = {digest(key, each): each for each in runs}
        return Scores(opened, sliding, channels, blocks, ledger, members)
