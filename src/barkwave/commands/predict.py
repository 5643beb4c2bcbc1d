"""`barkwave predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo


def predict(
    model: Annotated[Path, Argument(help="A .barkwave file.")],
    files: Annotated[list[str], Argument(help="Recordings of one animal each.")],
    top: Annotated[int, Option(min=1, help="How many labels to give for each file.")] = 1,
) -> None:
    """Name the animal in each file. Prints CSV: path, label, score and the label's facts."""
    from barkwave.deploy.model import load_model
    from barkwave.deploy.prediction import predict as predict_file
    from barkwave.deploy.tables import csv_line
    from barkwave.errors import BarkwaveError

    def write(*cells: str) -> None:
        echo(csv_line(cells).encode(errors="replace"), nl=False)  # UTF-8 in any locale

    def warn(text: object) -> None:
        print(f"barkwave: {text}", file=sys.stderr)

    loaded, failed = load_model(model), False
    for caveat in loaded.header.caveats:
        print(caveat, file=sys.stderr)
    write("path", "label", "score", *loaded.header.fact_columns)
    for file in files:
        try:
            for label, score, facts in predict_file(loaded, file, top=top, warn=warn):
                write(file, label, f"{score:.6f}", *facts.values())
        except BarkwaveError as error:
            warn(error)
            failed = True
    raise Exit(int(failed))
