"""A published table on the terminal."""

import hashlib
import json
import re
from pathlib import Path

import pandas as pd
from rich.cells import cell_len

from barkwave.errors import BarkwaveError
from barkwave.report.paths import sidecar_of
from barkwave.report.spreadsheet import from_csv

NUMBER = re.compile(r"-?\d*\.?\d*")
#: Characters that a terminal would obey rather than print.
CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
DETECTION = ["recipe", "noise", "snr_db", "unit", "label", "positives", "ap"]
#: A leaderboard that ranks by AP is too wide to print whole.
BESIDE_AP = ["accuracy", "train_seconds", "audio_seconds_per_second", "hears_calls"]


def print_table(path: Path) -> None:
    if path.suffix != ".csv":
        raise BarkwaveError(f"{path} is not a CSV file; try results/table3.csv.")
    if not path.is_file():
        raise BarkwaveError(f"There is no file {path}. `snakemake --cores 8 {path}` builds it.")
    content = path.read_bytes()
    try:
        table, (above, below) = from_csv(content), _notes(path, content)
    except (ValueError, KeyError, TypeError) as error:
        raise BarkwaveError(f"{path} or its notes cannot be read ({error}). Run again.") from None
    table = table.map(_printable).rename(columns=_printable)
    shortened = _ranking if _has_blocks(table) else _detection if _is_detection(table) else None
    body = shortened(table) if shortened else [_lines(table)]
    paragraphs = [list(map(_printable, above)), *body, list(map(_printable, below))]
    print("\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def _has_blocks(table: pd.DataFrame) -> bool:
    """A leaderboard of a noise grid, which ranks its recipes again at each SNR."""
    return (
        list(table.columns[:5]) == ["noise", "snr_db", "rank", "recipe", "accuracy"]
        and table.columns.is_unique
        and table["recipe"].duplicated().any()
        and not table.duplicated(["noise", "snr_db", "recipe"]).any()
    )


def _ranking(table: pd.DataFrame) -> list[list[str]]:
    """Two tables with a row for each recipe. The overall one is last, to stay on the screen."""
    block = (table["snr_db"].str.removesuffix(".0") + " dB").where(
        table["snr_db"] != "", table["noise"]
    )
    whole = table[block == block.iloc[0]].drop(columns=["noise", "snr_db"])
    score, title = "accuracy", "Accuracy"
    if "mean_ap" in table:
        score, title = "mean_ap", "Mean AP"
        whole = whole.filter([*whole.filter(regex="^rank|^recipe|_ap$|^ap_|^false"), *BESIDE_AP])
    by_snr = table.assign(block=block).pivot(index="recipe", columns="block", values=score)
    by_snr = by_snr.loc[whole["recipe"], block.unique()[1:]].fillna("").reset_index()
    return [
        [f"{title} at each SNR (the file has ranks and intervals too)", *_lines(by_snr)],
        ["Over the whole noise grid", *_lines(whole)],
    ]


def _is_detection(table: pd.DataFrame) -> bool:
    return list(table.columns[: len(DETECTION)]) == DETECTION and table.columns.is_unique


def _detection(table: pd.DataFrame) -> list[list[str]]:
    """The file has thousands of rows, so the labels are shown for its first recipe only."""
    table = table.drop(columns=table.filter(like="_ci_").columns)
    first = table[(table[DETECTION[:3]] == table[DETECTION[:3]].head(1).to_numpy()).all(axis=1)]
    labels = first[first["label"] != ""].drop(columns=DETECTION[:3])
    return [
        [
            "Each label, for the first recipe and condition below",
            *_lines(labels.loc[:, (labels != "").any()]),
        ],
        [
            "The mean over the labels (the file has each label, and intervals)",
            *_lines(table[table["label"] == ""].drop(columns="label")),
        ],
    ]


def _notes(path: Path, content: bytes) -> tuple[list[str], list[str]]:
    """The lines to print above the table, and below it."""
    if not (name := sidecar_of(path.name)):
        return [], []
    if (sidecar := path.with_name(name)).is_file():
        about = json.loads(sidecar.read_bytes())
        if about["sha256"] == hashlib.sha256(content).hexdigest():
            source = f"Study {about['study']} on {about['corpus']}, split by {about['split']}."
            found = [about["answer"]] if "answer" in about else []
            if about.get("at_chance"):
                return found, [source, *about["notes"]]
            return [], [*found, source, *about["notes"]]
    return [], [f"{name} is missing or of another run, so the data behind this table is unknown."]


def _lines(table: pd.DataFrame) -> list[str]:
    """Columns are never squeezed to fit: a cut figure would mislead."""
    columns = []
    for name, column in table.items():
        is_numeric = all(map(NUMBER.fullmatch, column))
        cells = _on_the_point(column) if is_numeric else list(column)
        width = max(map(cell_len, [name, *cells]))
        padded = [(cell, " " * (width - cell_len(cell))) for cell in [name, "-" * width, *cells]]
        columns.append([gap + cell if is_numeric else cell + gap for cell, gap in padded])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _on_the_point(numbers: pd.Series) -> list[str]:
    decimals = max((len(each.partition(".")[2]) for each in numbers), default=0)
    parts = (each.partition(".") for each in numbers)
    return [whole + point + rest.ljust(decimals * len(point), "0") for whole, point, rest in parts]


def _printable(text: str) -> str:
    return CONTROL.sub(" ", text)
