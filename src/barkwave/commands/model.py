"""`barkwave model`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from barkwave.commands import choices


def model(
    pretrained: Annotated[str, Option(help="birdnet-2.4, perch-2, or a model's file.")],
    species: Annotated[
        Path, Option(help="Scientific or common names: one a line, or a `label` column.")
    ],
    out: Annotated[Path, Option(help="The .barkwave file to write.")],
    threshold: Annotated[
        str | None,
        Option(metavar="NUMBER", help="The least score that a scan reports.  [BirdNET: 0.1]"),
    ] = None,
) -> None:
    """Make a model from a list of species alone, with no recordings and no training."""
    from barkwave.deploy.species import species_model
    from barkwave.pretrained.published import PUBLISHED

    least = None if threshold is None else choices.number(threshold, "--threshold 0.4")
    labels = species_model(pretrained, choices.listed_in(species), out, least)
    print(f"Made {out}, for {len(labels):,} species.")
    if named := PUBLISHED.get(pretrained.lower()):
        print(f"It holds {pretrained}, whose licence is {named.licence}.")
    print(f"Next:\n  barkwave scan {shlex.quote(str(out))} RECORDINGS --out DIR")
