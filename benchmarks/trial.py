"""A scratch project, and what a command costs in it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from barkwave.project import create_project
from barkwave.runner.config import load_config
from barkwave.runner.studies import Studies

#: Linux counts a parent's size into its child's peak, so a small process starts the command.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    peak_gb: float  # of the largest process


@contextmanager
def scratch_project(corpus: Path | None = None, noise: Path | None = None) -> Iterator[None]:
    with TemporaryDirectory() as folder:
        create_project(Path(folder), corpus=corpus, noise=noise)
        with chdir(folder):
            yield


def animals():
    return Studies(load_config()).graph("animals")


def snakemake(*arguments: str, **variables: str) -> Cost:
    start, command = time.perf_counter(), ["snakemake", *arguments, "--cores", "2"]
    with Path("snakemake.log").open("w") as log:
        metered = [sys.executable, "-S", "-c", METER, *command]
        run = subprocess.run(
            metered, stdout=subprocess.PIPE, stderr=log, env=os.environ | variables
        )
    if run.returncode:
        raise SystemExit(Path("snakemake.log").read_text())
    return Cost(time.perf_counter() - start, int(run.stdout) * 1024 / 1e9)


def store_gb() -> float:
    return sum(file.stat().st_size for file in Path(".barkwave/store").glob("*/*")) / 1e9
