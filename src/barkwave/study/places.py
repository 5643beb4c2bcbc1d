"""Where things lie in a project, relative to its root."""

import os
import shutil
from pathlib import Path

from barkwave.core.files import atomically

RESULTS = Path("results")
#: The artifacts behind the published results. DVC versions and shares this folder.
SHARED = RESULTS / "cache"

LOCAL = Path(".barkwave")
#: Every artifact made or used here. DVC never sees it, so no checkout can take one away.
STORE = LOCAL / "store"
INDEX = LOCAL / "index"
PLANS = LOCAL / "plans"
RUNS = LOCAL / "runs"
LOGS = LOCAL / "logs"
LOCK = LOCAL / "lock"


def is_stored(file: str) -> bool:
    """Whether the store has this artifact, or could just take it from the shared folder."""
    if (STORE / file).exists():
        return True
    if not (SHARED / file).exists():
        return False
    link(SHARED / file, STORE / file)
    return True


def files_in(folder: Path) -> list[str]:
    """All files below a folder, relative to it."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in files)


def link(source: Path, target: Path) -> None:
    """Give a file a second name; it is copied only where the disk has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), target)
    except OSError:
        with source.open("rb") as original, atomically(target) as copy:
            shutil.copyfileobj(original, copy)
