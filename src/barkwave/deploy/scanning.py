"""Finding a model's labels in long recordings."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Gt, Le
from joblib import cpu_count

from barkwave.audio.read import Channel
from barkwave.corpus.recording import Skipped
from barkwave.corpus.scan_tables import sealed
from barkwave.deploy import tables
from barkwave.deploy.caveats import caveats, unheard
from barkwave.deploy.container import read_contents
from barkwave.deploy.events import Detection, Scanned, merge
from barkwave.deploy.header import Header
from barkwave.deploy.ledger import Ledger, open_ledger
from barkwave.deploy.recordings import Found, Opened, find_recordings, open_in_waves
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

#: Called with the seconds of audio that are done, and an estimate of those in all.
Progress = Callable[[float, float], None]


class Options(Section):
    format: Literal["raven", "audacity", "csv"]
    channel: Literal["each", "mix"] | Annotated[int, Ge(1)]
    overlap: Annotated[float, Ge(0), Le(0.95)]
    threshold: Annotated[float, Gt(0), Le(1)] | None
    cores: Annotated[int, Ge(1), Le(4096)] | None
    block_seconds: Positive


class Note(NamedTuple):
    path: str
    text: str


@dataclass
class Scan:
    header: Header = field(repr=False)  # the model's
    recordings: list[Scanned] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)
    #: What to know about recordings that were scanned: stretches in doubt, labels out of reach.
    notes: list[Note] = field(default_factory=list)
    days: list[tables.Day] = field(default_factory=list)
    #: The audio whose results an earlier scan had left in the folder.
    reused_seconds: float = 0.0
    #: The CSV files of an earlier scan of other recordings, under their new names.
    kept: list[Path] = field(default_factory=list)
    #: How many tables have a hash in their name, because another recording's has the plain one.
    renamed: int = 0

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
        run = _Run(detector, options, ledger, result, progress)
        run.scan(found)
        result.kept = ledger.make_way([DETECTIONS, SUMMARY], run.finished)
        result.days = tables.by_day(result.recordings)
        ledger.write(DETECTIONS, tables.detections_csv(result.recordings, header))
        ledger.write(SUMMARY, tables.summary_csv(result.days, header.labels))
    return result


class _Run:
    def __init__(
        self, detector: Detector, options: Options, ledger: Ledger, result: Scan, progress: Progress
    ) -> None:
        header = result.header
        self._header, self._detector, self._options = header, detector, options
        self._ledger, self._result, self._progress = ledger, result, progress
        hop = max(1, round(header.clips.length * (1 - options.overlap)))
        self._framing = header.clips.framing._replace(hop=hop)
        self._key = digest(installation_digest(), detector.checksum, detector.thresholds, hop)
        self._cores = options.cores or cpu_count()
        self._done = self._total = 0.0  # seconds
        self.finished: set[str] = set()  # the recordings' identities

    def scan(self, found: list[Found]) -> None:
        count, seconds = 0, 0.0
        sizes = list(accumulate(max(1, each.size) for each in found))
        with closing(open_in_waves(found, self._ledger, self._cores)) as waves:
            for wave in waves:
                self._result.failed += [each for each in wave if isinstance(each, Skipped)]
                opened = [each for each in wave if isinstance(each, Opened)]
                count += len(wave)
                seconds += sum(each.audio.seconds for each in opened)
                self._total = seconds * sizes[-1] / sizes[count - 1]
                self._scan_wave(opened)

    def _scan_wave(self, wave: list[Opened]) -> None:
        plans = [(each, self._blocks(each)) for each in wave]
        waiting = [
            {key: block for key, block in blocks.items() if self._ledger.recall(key) is None}
            for _, blocks in plans
        ]
        work = [block for blocks in waiting for block in blocks.values()]
        reused = sum(
            _seconds(block)
            for (_, blocks), due in zip(plans, waiting, strict=True)
            for key, block in blocks.items()
            if key not in due
        )
        self._result.reused_seconds += reused
        self._advance(reused)

        # Results come in order, so each recording's table is written as soon as it can be.
        cores = max(1, min(self._cores, len(work)))
        with closing(scan_blocks(self._detector, work, cores)) as results:
            for (opened, blocks), due in zip(plans, waiting, strict=True):
                fault = None
                for key, block in due.items():
                    if isinstance(hits := next(results), str):
                        fault = fault or hits
                    elif not fault and opened.is_unchanged():
                        self._ledger.remember(key, hits.tobytes())
                    else:
                        fault = fault or "changed while it was scanned: scan again"
                    self._advance(_seconds(block))
                if fault:
                    self._result.failed.append(Skipped(str(opened.found.shown), fault))
                elif blocks:
                    self._finish(opened, blocks)
            next(results, None)  # lets the workers end in peace

    def _advance(self, seconds: float) -> None:
        self._done += seconds
        self._progress(self._done, self._total)

    def _blocks(self, opened: Opened) -> dict[str, Block]:
        """A recording's blocks by their keys in the ledger, or none if it lacks the channel."""
        audio, asked = opened.audio, self._options.channel
        channels: tuple[Channel, ...] = tuple(range(audio.channels))
        if isinstance(asked, int) and asked > audio.channels:
            reason = f"no channel {asked}: it has {audio.channels}"
            self._result.failed.append(Skipped(str(opened.found.shown), reason))
            if self._options.format in TABLES:
                self._ledger.withdraw(self._table_name(opened))
            return {}
        if isinstance(asked, int) or (asked == "mix" and audio.channels > 1):
            channels = (asked - 1 if isinstance(asked, int) else "mix",)
        sliding = Sliding(audio, self._framing)
        key = digest(self._key, audio.path.name, opened.digest, channels)
        return {
            digest(key, windows): Block(sliding, channels, windows)
            for windows in sliding.blocks(self._options.block_seconds)
        }

    def _finish(self, opened: Opened, blocks: dict[str, Block]) -> None:
        sliding, channels, _ = next(iter(blocks.values()))
        audio, header, file = opened.audio, self._header, str(opened.found.shown)
        hits = np.frombuffer(b"".join(self._ledger.recall(key) or b"" for key in blocks), HIT)
        hits = hits[~unheard(header, audio)[hits["label"]]]
        numbers = [each + 1 if isinstance(each, int) else each for each in channels]
        recording = Scanned(file, audio, numbers, header.labels, merge(hits, sliding))
        self._result.recordings.append(recording)
        self._result.notes += [Note(file, text) for text in caveats(header, audio)]
        self.finished.add(opened.identity)
        if self._options.format in TABLES:
            ending, lines = TABLES[self._options.format]
            name = self._table_name(opened)
            self._result.renamed += not name.endswith(f".barkwave.{ending}")
            try:
                self._ledger.write_table(name, sealed("".join(lines(recording, header))))
            except (BarkwaveError, OSError) as error:
                self._result.failed.append(Skipped(file, f"has no table: {error}"))

    def _table_name(self, opened: Opened) -> str:
        """Another recording may have the same name, in this scan or in an earlier one."""
        ending, _ = TABLES[self._options.format]
        if self._ledger.claim(name := f"{opened.found.name}.barkwave.{ending}", opened.identity):
            return name
        return f"{opened.found.name}.barkwave-{opened.identity[:8]}.{ending}"


def _seconds(block: Block) -> float:
    return block.sliding.audio.seconds * len(block.windows) / block.sliding.count
