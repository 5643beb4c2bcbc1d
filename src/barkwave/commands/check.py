"""`barkwave check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def check(
    paths: Annotated[list[Path], Argument(help="Folders of recordings, manifests or verdicts.")],
    sample_rate: Annotated[int, Option(min=1, help="The study's sample rate, in Hz.")] = 8000,
    folds: Annotated[int, Option(min=2, help="The study's number of folds.")] = 3,
    rumble_hz: Annotated[float, Option(min=0, help="The study's clips.rumble_hz.")] = 300,
    label_column: Annotated[
        str | None, Option(help="The column of the manifest or Raven tables that holds labels.")
    ] = None,
) -> None:
    """Show what is in a corpus, and what is wrong with it."""
    from rich.console import Console

    from barkwave.corpus.check import check as check_corpus
    from barkwave.corpus.check_print import print_check

    with Console(stderr=True).status("Reading the recordings"):
        result = check_corpus(
            paths,
            sample_rate=sample_rate,
            folds=folds,
            rumble_hz=rumble_hz,
            label_column=label_column,
        )
    print_check(result)
