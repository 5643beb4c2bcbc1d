"""`barkwave scan`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from barkwave.commands import choices


def scan(
    model: Annotated[Path, Argument(help="A .barkwave file.")],
    paths: Annotated[list[Path], Argument(help="Recordings, and folders of them.")],
    out: Annotated[Path, Option(help="The folder to write to. Give it again to resume.")],
    format: Annotated[
        Literal["raven", "audacity", "kaleidoscope", "csv"],
        Option(help="The program to write tables for; detections.csv is always written."),
    ] = "raven",
    channel: Annotated[str, Option(help="each, mix, or a channel's number from 1.")] = "each",
    overlap: choices.Overlap = 0.5,
    threshold: choices.Threshold = None,
    precision: choices.Precision = None,
    label: choices.Label = None,
    label_file: choices.LabelFile = None,
    cores: choices.Cores = None,
    block_seconds: Annotated[
        float, Option(help="The audio that a worker takes at once. It changes no result.")
    ] = 120.0,
) -> None:
    """Find a model's animals in long recordings."""
    from barkwave.deploy.scanning import DETECTIONS, SUMMARY
    from barkwave.deploy.scanning import scan as scan_paths

    chosen = choices.parsed(threshold, precision, label, label_file)
    with choices.progress_bar("Scanning") as progress:
        result = scan_paths(
            model,
            paths,
            out,
            format=format,
            channel=channel,
            overlap=overlap,
            cores=cores,
            block_seconds=block_seconds,
            progress=progress,
            **chosen,
        )
    for caveat in result.caveats:
        print(caveat, file=sys.stderr)
    for path, reason in [*result.notes, *result.failed]:
        print(f"barkwave: {path}: {reason}", file=sys.stderr)
    hours = sum(day.hours_scanned for day in result.days)
    count = sum(day.detections.total() for day in result.days)
    reused = f", {result.reused_seconds / 3600:.2f} h done before" if result.reused_seconds else ""
    print(f"Recordings scanned: {len(result.recordings):,} ({hours:.2f} h{reused})")
    print(f"Detections: {count:,}, in {out / DETECTIONS}; by day in {out / SUMMARY}")
    if result.kept:
        print(f"Kept from a scan of other recordings: {', '.join(map(str, result.kept))}")
    if result.renamed:
        print(f"Tables with a hash in their name, to keep another recording's: {result.renamed:,}")
    if result.notes:
        print(f"Scanned with a caveat: {len({path for path, _ in result.notes}):,}, named above")
    if result.failed:
        print(f"Failed: {len(result.failed):,}, named above")
        raise Exit(1)
