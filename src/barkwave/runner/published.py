"""Publishing a file under `results/`, and withdrawing it.

As a command: `python -m barkwave.runner.published OUTPUT REPORT_JOB`.
"""

import filecmp
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from barkwave.report.paths import is_model
from barkwave.runner.outcome import outcome
from barkwave.study.places import LOCAL, RESULTS, SHARED, STORE, copy
from barkwave.survey.names import DETECTIONS
from barkwave.survey.table_folder import remove_tables, unpack_tables

#: Paths that were ever published here, and those that came with the shared artifacts.
OURS, OURS_SHARED = LOCAL / "published", SHARED / "published"


def publish(output: str, report_job: str) -> None:
    path = Path(output).relative_to(RESULTS).as_posix()
    if path not in _lines(OURS):
        with OURS.open("a", encoding="utf-8") as ledger:
            ledger.write(f"{path}\n")
    done, name = outcome(report_job), path.split("/", 1)[-1]
    if name == DETECTIONS and "tables" in done:
        unpack_tables(Path(output).parent, done["tables"])
    copy(STORE / done["files"][name], Path(output))


def ours() -> set[str]:
    """The files under `results/` that barkwave put there."""
    return {path for path in _lines(OURS) | _lines(OURS_SHARED) if (RESULTS / path).is_file()}


def originals(paths: Iterable[str]) -> Iterator[tuple[Path, str]]:
    """Each of these files that no user has edited, with the stored file that it is a copy of."""
    by_size = defaultdict(list)
    for original in STORE.glob("report/*") if (paths := sorted(paths)) else ():
        by_size[original.stat().st_size].append(original)
    for file in (RESULTS / path for path in paths):
        for original in by_size[file.stat().st_size]:
            if filecmp.cmp(file, original, shallow=False):
                yield file, f"report/{original.name}"
                break


def withdraw(outdated: list[str]) -> None:
    """Remove mere copies of artifacts. Models, and files that a user edited, are only named."""
    removed = [file for file, _ in originals(path for path in outdated if not is_model(path))]
    for file in (RESULTS / path for path in outdated):
        if file in removed:
            file.unlink()
            if file.name == DETECTIONS:
                remove_tables(file.parent)
        else:
            reason = "as it is a model" if is_model(file.name) else "as it was edited"
            print(f"{file} is out of date. It stays, {reason}.", file=sys.stderr)
    if removed:
        print(f"Removed as out of date: {', '.join(map(str, removed))}", file=sys.stderr)


def _lines(ledger: Path) -> set[str]:
    return set(ledger.read_text("utf-8", "replace").splitlines() if ledger.exists() else ())


if __name__ == "__main__":
    try:
        publish(*sys.argv[1:3])
    except OSError as error:
        sys.exit(f"barkwave: {error}. Finished work is kept: mend this, and run again.")
