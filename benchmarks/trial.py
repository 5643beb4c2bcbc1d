"""A scratch project, and what a command costs in it."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from barkwave.project import create_project
from barkwave.runner.config import load_config
from barkwave.runner.studies import Studies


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
    start = time.perf_counter()
    with Path("snakemake.log").open("w") as log:
        command = ["snakemake", *arguments, "--cores", "2"]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | variables)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(Path("snakemake.log").read_text())
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9)


def store_gb() -> float:
    return sum(file.stat().st_size for file in Path(".barkwave/store").glob("*/*")) / 1e9
