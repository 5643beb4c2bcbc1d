"""Finding a model's labels in long recordings."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from barkwave.corpus.recording import Skipped
from barkwave.corpus.scan_tables import sealed
from barkwave.deploy import tables
from barkwave.deploy.caveats import caveats
from barkwave.deploy.choice import Labels, Thresholds, choose
from barkwave.deploy.events import Detection, Scanned
from barkwave.deploy.header import Header
from barkwave.deploy.ledger import open_ledger
from barkwave.deploy.recordings import find_recordings
from barkwave.deploy.scoring import Progress, Scorer, Scores, Scoring
from barkwave.errors import BarkwaveError
from barkwave.study.schema import validated

DETECTIONS, SUMMARY, KALEIDOSCOPE = "detections.csv", "summary.csv", "kaleidoscope.csv"
#: For each format, the ending of a recording's own table, and its lines.
TABLES = {
    "raven": ("selections.txt", tables.raven_table),
    "audacity": ("labels.txt", tables.audacity_labels),
}
Format = Literal["raven", "audacity", "kaleidoscope", "csv"]


class Options(Scoring):
    format: Format


class Note(NamedTuple):
    path: str
    text: str


@dataclass
class Scan:
    header: Header = field(repr=False)  # the model's
    #: The labels that were looked for.
    thresholds: dict[str, float]
    #: What to know about the model: weak labels, and those that cannot reach the precision.
    caveats: list[str]
    recordings: list[Scanned] = field(default_factory=list)
    failed: list[Skipped] = field(default_factory=list)
    #: What to know about recordings that were scanned: stretches in doubt, labels out of reach.
    notes: list[Note] = field(default_factory=list)
    days: list[tables.Day] = field(default_factory=list)
    #: The audio whose scores an earlier scan had left in the folder.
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
    format: Format = "raven",
    channel: int | str = "each",
    overlap: float = 0.5,
    threshold: Thresholds = None,
    precision: float | None = None,
    labels: Labels = None,
    cores: int | None = None,
    block_seconds: float = 120.0,
    progress: Progress = lambda done, total: None,
) -> Scan:
    """Scan files and folders, and write tables under `out`. docs/scanning.md has the options.

    A recording that cannot be scanned is listed in the result's `failed`; it stops no other.
    """
    given = {"format": format, "channel": channel, "overlap": overlap, "cores": cores}
    options = validated(Options, given | {"block_seconds": block_seconds})
    scorer = Scorer(model, progress)
    header, choice = scorer.header, choose(scorer.header, threshold, precision, labels)
    listed = [paths] if isinstance(paths, Path | str) else paths
    found, skipped = find_recordings([Path(path) for path in listed])
    result, finished = Scan(header, *choice, failed=skipped), set()
    with open_ledger(Path(out)) as ledger, closing(scorer.scores(found, ledger, options)) as scored:
        for name in (DETECTIONS, SUMMARY, *[KALEIDOSCOPE] * (options.format == "kaleidoscope")):
            ledger.require_free(name)
        for scores in scored:
            if isinstance(scores, Skipped):
                result.failed.append(scores)
                continue
            result.recordings.append(recording := scores.detect(header, choice.thresholds))
            said = caveats(header, recording.audio, choice.thresholds)
            result.notes += [Note(recording.file, text) for text in said]
            finished.add(scores.opened.identity)
            if options.format in TABLES:
                _write_table(recording, scores, options.format, result)
        result.reused_seconds = scorer.reused_seconds
        sums = [DETECTIONS, SUMMARY, *filter(ledger.is_free, [KALEIDOSCOPE])]
        result.kept = ledger.make_way(sums, finished)
        result.days = tables.by_day(result.recordings)
        ledger.write(DETECTIONS, tables.detections_csv(result.recordings, header))
        ledger.write(SUMMARY, tables.summary_csv(result.days, list(choice.thresholds)))
        if options.format == "kaleidoscope":
            ledger.write(KALEIDOSCOPE, tables.kaleidoscope_csv(result.recordings))
    return result


def _write_table(recording: Scanned, scores: Scores, format: str, result: Scan) -> None:
    (ending, lines), opened, ledger = TABLES[format], scores.opened, scores.ledger
    # Another recording may have the same name, in this scan or in an earlier one.
    if not ledger.claim(name := f"{opened.found.name}.barkwave.{ending}", opened.identity):
        name = f"{opened.found.name}.barkwave-{opened.identity[:8]}.{ending}"
        result.renamed += 1
    try:
        ledger.write_table(name, sealed("".join(lines(recording, result.header))))
    except (BarkwaveError, OSError) as error:
        result.failed.append(Skipped(recording.file, f"has no table: {error}"))
