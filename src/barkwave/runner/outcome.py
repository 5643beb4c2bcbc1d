"""A job's output: the list of the files that it stored, each with its checksum in its name."""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from barkwave.study.places import CHECKED, JOBS, SHARED, SHARED_JOBS, STORE, copy, files_in, link
from barkwave.study.stored import holds


def parse(job: str) -> tuple[str, str, str, str]:
    """The study, stage, name and key in the path of a job's output."""
    study, stage, rest = job.removeprefix(f"{JOBS}/").split("/", 2)
    name, key, _ = rest.rsplit(".", 2)
    return study, stage, unquote(name), key


def outcome(job: str | Path) -> dict[str, Any]:
    """`stored` lists the files. A report job adds `files`, and a split job `left_out`.

    It is empty where the job has not run, or its output is damaged.
    """
    try:
        return dict(json.loads(Path(job).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def has_lost_files(job: str) -> bool:
    """Whether a finished job's files are no longer all there and whole.

    Only files that changed since they were last checked are read, and a report's, as those get
    published. Any other is checked when a job uses it.
    """
    if not Path(job).exists():
        return False
    files, mark = outcome(job).get("stored"), _mark(job)
    checked = mark.stat().st_mtime_ns if mark.exists() else 0
    try:
        newer = [
            file
            for file in files or ()
            if (STORE / file).stat().st_mtime_ns >= checked or file.startswith("report/")
        ]
    except OSError:
        return True
    damaged = [STORE / file for file in newer if not holds(STORE / file, file)]
    for path in damaged if files is not None else [job]:
        print(f"{path} is damaged.", file=sys.stderr)
    if newer and not damaged:
        mark_as_checked(job)
    return files is None or bool(damaged)


def mark_as_checked(job: str) -> None:
    _mark(job).parent.mkdir(exist_ok=True)
    _mark(job).touch()


def _mark(job: str) -> Path:
    return CHECKED / parse(job)[3]


def upstream(jobs: Iterable[str], inputs_of: Callable[[str], Iterable[str]]) -> set[str]:
    """These jobs, and all that they wait for."""
    found, pending = set[str](), set(jobs)
    while pending:
        found |= pending
        pending = {each for job in pending for each in inputs_of(job)} - found
    return found


def adopt_shared() -> None:
    """Take over what `dvc pull` brought, so that a later checkout cannot take it away again."""
    for file in files_in(SHARED, but=SHARED_JOBS) - files_in(STORE):
        if "/" in file:
            link(SHARED / file, STORE / file)
    for job in files_in(SHARED_JOBS) - files_in(JOBS):
        copy(SHARED_JOBS / job, JOBS / job)
