"""`barkwave prune` and `barkwave share`."""

from pathlib import Path
from typing import Annotated

import typer


def prune(
    configfile: Annotated[
        list[Path] | None, typer.Option(help="Overrides, as given to snakemake. Repeatable.")
    ] = None,
) -> None:
    """Drop the artifacts that no current study uses."""
    from barkwave.runner.config import load_config
    from barkwave.runner.prune import prune
    from barkwave.runner.studies import Studies

    count, freed = prune(Studies(load_config(configfile or ())))
    print(f"Dropped {count:,} artifacts and freed {freed:,} bytes ({freed / 1e6:,.1f} MB).")
    print("DVC keeps its own copies of what it recorded; `dvc gc --workspace` frees those.")


def share() -> None:
    """Put the results' artifacts where DVC records them. `dvc repro` calls this."""
    from barkwave.runner.config import load_config
    from barkwave.runner.share import share
    from barkwave.runner.studies import Studies

    print(f"results/cache holds {share(Studies(load_config())):,} files.")
