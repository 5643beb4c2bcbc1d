"""Finding a model's labels in long recordings."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le
from joblib import cpu_count

from barkwave.audio.read import UnreadableAudio, open_audio
from barkwave.core.files import stamp_of
from barkwave.corpus.recording import Skipped
from barkwave.deploy import tables
from barkwave.deploy.container import read_contents
from barkwave.deploy.events import Detection, Scanned, merge
from barkwave.deploy.header import Header
from barkwave.deploy.ledger import Ledger, open_ledger
from barkwave.deploy.recordings import Found, find_recordings
from barkwave.deploy.sliding import Sliding
from barkwave.deploy.worker import HIT, Block, Detector, scan_blocks
from barkwave.errors import BarkwaveError
from barkwave.hints import Positive
from barkwave.study.code import digest, installation_digest
from barkwave.study.schema import Section, validated

DETECTIONS, SUMMARY = "detections.csv", "summary.csv"
#: For each format, the ending of a recording's own table, and its lines.
TABLES = {
    "raven": ("selections.txt", tables.raven_table),
    "audacity": ("labels.txt", tables.audacity_labels),
}

#: Called with the seconds of audio that are done, and those in all.
Progress = Callable[[float, float], None]


class Options(Section):
    format: Literal["raven", "audacity", "csv"]
    channel: Literal["each", "mix"] | Annotated[int, Ge(1)]
    overlap: Annotated[float, Ge(0), Le(0.95)]
    threshold: Annotated[float, Gt(0), Le(1)] | None
    cores: Annotated[int, Ge(1), Le(4096)] | None
    block_seconds: Positive


@dataclass
class Scan:
    header: Header = field(repr=False)  # the model's
    recordings: list[Scanned] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)
    days: list[tables.Day] = field(default_factory=list)
    #: The audio whose results an earlier scan had left in the folder.
    reused_seconds: float = 0.0
    #: The CSV files of an earlier scan of other recordings, under their new names.
    kept: list[Path] = field(default_factory=list)

    def detections(self) -> Iterator[Detection]:
        for recording in self.recordings:
            yield from recording.detections()


def scan(
    model: Path | str,
    paths: Path | str | Iterable[Path | str],
    out: Path | str,
    *,
    format: Literal["raven", "audacity", "csv"] = "raven",
    channel: int | str = "each",
    overlap: float = 0.5,
    threshold: float | None = None,
    cores: int | None = None,
    block_seconds: float = 120.0,
    progress: Progress = lambda done, total: None,
) -> Scan:
    """Scan files and folders, and write tables under `out`. docs/scanning.md has the options.

    A recording that cannot be scanned is listed in the result's `failed`; it stops no other.
    """
    given = {"format": format, "channel": channel, "overlap": overlap, "threshold": threshold}
    options = validated(Options, given | {"cores": cores, "block_seconds": block_seconds})
    header, _, checksum = read_contents(Path(model))
    thresholds = (options.threshold,) * len(header.labels) if options.threshold else None
    detector = Detector(Path(model).resolve(), checksum, thresholds or header.thresholds)
    listed = [paths] if isinstance(paths, Path | str) else paths
    found, skipped = find_recordings([Path(path) for path in listed])
    with open_ledger(Path(out)) as ledger:
        for name in (DETECTIONS, SUMMARY):
            ledger.require_free(name)
        result = Scan(header, failed=skipped)
        run = _Run(detector, options, ledger, result)
        run.scan(found, progress)
        result.kept = ledger.make_way([DETECTIONS, SUMMARY], run.finished)
        result.days = tables.by_day(result.recordings)
        ledger.write(DETECTIONS, tables.detections_csv(result.recordings, header))
        ledger.write(SUMMARY, tables.summary_csv(result.days, header.labels))
    return result


@dataclass
class _Planned:
    found: Found
    start: datetime | None
    blocks: dict[str, Block]  # by their keys in the ledger


class _Run:
    def __init__(self, detector: Detector, options: Options, ledger: Ledger, result: Scan) -> None:
        header = result.header
        self._header, self._detector, self._options = header, detector, options
        self._ledger, self._result = ledger, result
        hop = max(1, round(header.clips.length * (1 - options.overlap)))
        self._framing = header.clips.framing._replace(hop=hop)
        self._key = digest(installation_digest(), detector.checksum, detector.thresholds, hop)
        self.finished: set[str] = set()  # recordings, by path and stamp

    def scan(self, found: list[Found], progress: Progress) -> None:
        plans = list(filter(None, map(self._plan, found)))
        blocks = {key: block for plan in plans for key, block in plan.blocks.items()}
        waiting = {key: each for key, each in blocks.items() if self._ledger.hits(key) is None}
        total = sum(map(_seconds, blocks.values()))
        done = self._result.reused_seconds = total - sum(map(_seconds, waiting.values()))
        progress(done, total)

        cores = max(1, min(self._options.cores or cpu_count(), len(waiting)))
        # Results come in order, so each recording's table is written as soon as it can be.
        with closing(scan_blocks(self._detector, waiting.values(), cores)) as results:
            for plan in plans:
                fault = None
                for key in filter(waiting.__contains__, plan.blocks):
                    if isinstance(hits := next(results), str):
                        fault = hits
                    else:
                        self._ledger.remember(key, hits.tobytes())
                    progress(done := done + _seconds(waiting[key]), total)
                if fault:
                    self._fail(plan.found, fault)
                else:
                    self._finish(plan)
            next(results, None)  # lets the workers end in peace

    def _plan(self, found: Found) -> _Planned | None:
        try:
            stamp = stamp_of(found.real)
            sliding = Sliding(open_audio(found.shown.absolute()), self._framing)
        except UnreadableAudio as error:
            self._fail(found, error.reason)
            return None
        except OSError as error:
            self._fail(found, f"cannot be read ({error.strerror})")
            return None
        asked, count = self._options.channel, sliding.audio.channels
        channels: tuple[int | Literal["mix"], ...] = tuple(range(count))
        if isinstance(asked, int) or (asked == "mix" and count > 1):
            channels = (asked - 1 if isinstance(asked, int) else "mix",)
        blocks = [
            Block(sliding, stamp, channels, windows)
            for windows in sliding.blocks(self._options.block_seconds)
        ]
        return _Planned(
            found,
            sliding.audio.start,
            {digest(self._key, found.real, block[1:]): block for block in blocks},
        )

    def _finish(self, plan: _Planned) -> None:
        sliding, stamp, channels, _ = next(iter(plan.blocks.values()))
        hits = b"".join(self._ledger.hits(key) or b"" for key in plan.blocks)
        recording = Scanned(
            str(plan.found.shown),
            sliding.audio.seconds,
            sliding.audio.sample_rate,
            plan.start,
            [each + 1 if isinstance(each, int) else each for each in channels],
            self._header.labels,
            merge(np.frombuffer(hits, HIT), sliding),
        )
        self._result.recordings.append(recording)
        self.finished.add(digest(plan.found.real, stamp))
        if self._options.format in TABLES:
            _, lines = TABLES[self._options.format]
            try:
                self._ledger.write(self._table_name(plan.found), lines(recording, self._header))
            except (BarkwaveError, OSError) as error:
                self._result.failed.append(Skipped(recording.file, f"has no table: {error}"))

    def _fail(self, found: Found, reason: str) -> None:
        self._result.failed.append(Skipped(str(found.shown), reason))
        if self._options.format in TABLES:
            self._ledger.withdraw(self._table_name(found))

    def _table_name(self, found: Found) -> str:
        """Another recording may have the same name, in this scan or in an earlier one."""
        ending, _ = TABLES[self._options.format]
        if self._ledger.claim(name := f"{found.name}.barkwave.{ending}", found.real):
            return name
        return f"{found.name}.barkwave-{digest(found.real)[:8]}.{ending}"


def _seconds(block: Block) -> float:
    return block.sliding.audio.seconds * len(block.windows) / block.sliding.count
