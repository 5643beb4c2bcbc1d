"""`barkwave init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    corpus: Annotated[
        list[Path] | None,
        typer.Option(help="A folder of recordings, or a manifest. Repeat it for several."),
    ] = None,
    noise: Annotated[Path | None, typer.Option(help="Test noise: a subfolder a scene.")] = None,
    train_noise: Annotated[Path | None, typer.Option(help="Other noise, to train with.")] = None,
    label_column: Annotated[
        str | None,
        typer.Option(help="The column of the manifest or Raven tables that holds labels."),
    ] = None,
    pretrained: Annotated[
        str | None,
        typer.Option(help="A model for `field` to build on: birdnet-2.4, perch-2, or a file."),
    ] = None,
) -> None:
    """Make a new project. The paths go to the studies `animals` and `field`.

    The calls of the corpus are measured, and `field` gets a rate, band and clip length to suit.
    """
    from barkwave.pretrained.published import PUBLISHED
    from barkwave.project import create_project

    measured = create_project(
        folder,
        corpus=corpus,
        noise=noise,
        train_noise=train_noise,
        label_column=label_column,
        pretrained=pretrained,
    )
    for sentence in measured.said if measured else ():
        print(sentence)
    if named := PUBLISHED.get(str(pretrained).lower()):
        print(f"The first run gets {pretrained} if needed. Its licence is {named.licence}.")
    needs_field = pretrained or (measured and measured.needs_field)
    target = "field/leaderboard.csv" if needs_field else "table3.csv"
    print(f"Made {folder}. Next:\n  cd {shlex.quote(str(folder))}")
    print(f"  snakemake --cores all results/{target}")
