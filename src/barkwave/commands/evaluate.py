"""`barkwave evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkwave.commands import choices

if TYPE_CHECKING:
    from barkwave.deploy.evaluation import Evaluation

#: The tables of an `Evaluation` that are written, each as a CSV file of its name.
TABLES = ("detection", "events", "left_out")


def evaluate(
    model: Annotated[Path, Argument(help="A .barkwave file.")],
    corpus: Annotated[list[Path], Argument(help="Labelled recordings: folders, or manifests.")],
    out: Annotated[Path, Option(help="The folder to write to. It keeps the scores, too.")],
    threshold: choices.Threshold = None,
    precision: choices.Precision = None,
    label: choices.Label = None,
    label_file: choices.LabelFile = None,
    label_column: Annotated[
        str | None, Option(help="The column that holds the corpus's labels.")
    ] = None,
    noise: Annotated[
        Path | None, Option(help="Noise to mix in and to scan alone: a subfolder a scene.")
    ] = None,
    snr: Annotated[
        list[float] | None,
        Option(help="An SNR in dB for --noise. May be repeated.  [default: -10 to 15, by 5]"),
    ] = None,
    overlap: choices.Overlap = 0.5,
    cores: choices.Cores = None,
) -> None:
    """Measure a model on labelled recordings that it did not learn from."""
    from barkwave.deploy.evaluation import evaluate as measure
    from barkwave.deploy.ledger import open_ledger
    from barkwave.report.spreadsheet import to_csv

    chosen = choices.parsed(threshold, precision, label, label_file)
    files = {name: out / f"{name}.csv" for name in TABLES}
    for file in filter(Path.exists, files.values()):
        with open_ledger(out) as ledger:
            ledger.require_free(file.name)  # before the work, and again when writing
    with choices.progress_bar("Evaluating") as progress:
        result = measure(
            model,
            corpus,
            label_column=label_column,
            noise=noise,
            snr_db=snr or None,
            overlap=overlap,
            cores=cores,
            cache=out,
            progress=progress,
            **chosen,
        )
    with open_ledger(out) as ledger:
        for name, file in files.items():
            ledger.write(file.name, [to_csv(getattr(result, name), 4).decode()])
    for note in [*_left_out(result), *result.notes]:
        print(note, file=sys.stderr)
    print(_table(result), "", *_conclusions(result), sep="\n")
    print(f"Tables: {', '.join(map(str, files.values()))}")


def _left_out(result: "Evaluation") -> list[str]:
    from barkwave.corpus.spelling import some

    reasons = result.left_out.groupby("reason")["path"]
    return [f"Left out ({reason}): {some(list(paths), 10)}" for reason, paths in reasons]


def _table(result: "Evaluation") -> str:
    """On clean audio: the labels that are present or were named, and then all together."""
    table = result.recordings.set_index("label")[
        ["positives", "false", "ap", "precision", "recall"]
    ]
    if len(result.events):
        events = result.events.set_index("label")[["precision", "recall", "f1"]]
        table = table.join(events.add_prefix("event_"))
    each = table.iloc[1:]
    shown = [*each.index[each["positives"] + each["false"] > 0], ""]
    table = table.loc[shown].rename(index={"": "(all)"}).rename_axis(None)
    lines = table.to_string(float_format="{:.2f}".format, na_rep="")
    return f"By recording{', and by event' * bool(len(result.events))}:\n{lines}"


def _conclusions(result: "Evaluation") -> list[str]:
    best, used = result.best, result.recordings["f1"].fillna(0).iloc[0]
    said = [
        f"F1 over {result.tested:,} recordings and {len(result.thresholds):,} labels: {used:.2f} "
        f"at the thresholds used; {best.f1:.2f} at the best single one, {best.threshold:.4g}."
    ]
    if result.events.empty:
        said.append("No recording gives the times of its calls, so there are no figures by event.")
    for row in result.noise[result.noise["label"] == ""].itertuples():
        said.append(
            f"False detections in {row.noise} alone: {row.detections:,} in "
            f"{60 * row.hours:.1f} minutes, or {row.false_per_hour:,.1f} an hour."
        )
    return said
