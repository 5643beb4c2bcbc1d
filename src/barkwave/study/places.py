"""Where things lie in a project, relative to its root."""

import os
import shutil
from pathlib import Path

from barkwave.core.files import atomically

RESULTS = Path("results")
#: The artifacts behind the published results. DVC versions and shares this folder.
SHARED = RESULTS / "cache"

#: The recordings of surveys that run on the demo.
DEMOS = Path("data/demo")

LOCAL = Path(".barkwave")
#: Every artifact made or used here. DVC never sees it, so no checkout can take one away.
STORE = LOCAL / "store"
#: The outputs of Snakemake's jobs. Each lists the artifacts that its job stored.
JOBS = LOCAL / "jobs"
SHARED_JOBS = SHARED / "jobs"
#: For each job, a file whose time tells when its artifacts were last found whole.
CHECKED = LOCAL / "checked"
INDEX = LOCAL / "index"
PLANS = LOCAL / "plans"
#: What each of a survey's jobs is to do, and the progress of those that were cut short.
ORDERS, UNFINISHED = PLANS / "orders", LOCAL / "unfinished"
LOGS = LOCAL / "logs"
#: The parameters of the latest run, with its overrides applied. Jobs read them from here.
RUN = LOCAL / "run.json"


def files_in(folder: Path, but: Path | None = None) -> set[str]:
    """All files below a folder, relative to it, except those in the subfolder `but`."""
    files = set()
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if Path(place, name) != but]
        prefix = "".join(f"{part}/" for part in Path(place).relative_to(folder).parts)
        files |= {prefix + name for name in names}
    return files


def copy(source: Path, target: Path) -> None:
    with source.open("rb") as original, atomically(target) as duplicate:
        shutil.copyfileobj(original, duplicate)


def link(source: Path, target: Path) -> None:
    """Give a file a second name. It is copied only where the disk has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        copy(source, target)
