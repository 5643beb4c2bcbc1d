"""Making `results/` ready for DVC to record: nothing stale, and all that a teammate needs."""

import filecmp
import json
import sys
from pathlib import Path

import pandas as pd

from barkwave.core.files import atomically
from barkwave.errors import BarkwaveError
from barkwave.report.paths import ALL
from barkwave.runner import dvc_cache
from barkwave.runner.lock import wait_for_project
from barkwave.runner.outcome import adopt_shared
from barkwave.runner.published import OURS_SHARED, ours, withdraw
from barkwave.runner.studies import Studies
from barkwave.runner.used import kept_by, left_by, surveys_in, used_by
from barkwave.study.places import LOCAL, RESULTS, SHARED, SHARED_JOBS, STORE, copy, files_in, link

#: These are small enough for git, so `dvc metrics diff` reaches any commit without a pull.
METRICS = Path("metrics")
LAST_SHARED = LOCAL / "last-shared"


def share(studies: Studies) -> int:
    """Returns the number of files that are shared."""
    with wait_for_project():
        adopt_shared()
        for study in studies.run:
            if not all(map(studies.matches, studies.targets[study])):
                raise BarkwaveError(f"results/{study} is out of date. Run `snakemake` first.")
        paths = ours().union(*(studies.targets[study] for study in studies.run))
        behind = {
            study: _settle(
                studies, study, sorted(p for p in paths if studies.locate(p)[0] == study)
            )
            for study in sorted({studies.locate(path)[0] for path in paths})
        }
        # A survey's results may be withdrawn, but not what it knows of archived recordings.
        behind |= {name: kept_by(name) for name in surveys_in(SHARED) if not behind.get(name)}
        needed = set[str]().union(*behind.values())
        _mirror(needed)
        with atomically(OURS_SHARED) as ledger:
            ledger.writelines(f"{p}\n".encode() for p in sorted(paths) if (RESULTS / p).exists())
        dvc_cache.unhide()
        _write_metrics([name for name in studies.run if name not in studies.surveys])
    return len(needed)


def _settle(studies: Studies, study: str, paths: list[str]) -> set[str]:
    """Withdraws the study's outdated files, and returns what lies behind the others."""
    if study in studies.targets:
        try:
            studies.report_job(study, ALL)
        except BarkwaveError as error:
            print(f"{study} cannot run here, so it is left as it is: {error}", file=sys.stderr)
            return left_by(study, SHARED_JOBS)
    current = list(filter(studies.matches, paths))
    withdraw([path for path in paths if path not in current])
    return used_by(studies, study, current) if current else set()


def _mirror(needed: set[str]) -> None:
    """Make the shared folder hold these files, each equal to this machine's own."""
    present, added = files_in(SHARED) - {OURS_SHARED.name}, []
    compared = LAST_SHARED.stat().st_mtime_ns if LAST_SHARED.exists() else 0
    for file in sorted(present | needed):
        is_job, shared = file.startswith("jobs/"), SHARED / file
        own = (LOCAL if is_job else STORE) / file
        if file not in needed:
            shared.unlink()
        elif own.exists() and not (
            file in present
            and ((shared.stat().st_mtime_ns < compared and not is_job) or filecmp.cmp(own, shared))
        ):
            shared.unlink(missing_ok=True)
            (copy if is_job else link)(own, shared)
            added.append(shared)
    LAST_SHARED.touch()
    dvc_cache.give_copies(added, mend_only=True)


def _write_metrics(studies: list[str]) -> None:
    metrics = {name: json.loads((RESULTS / name / "metrics.json").read_bytes()) for name in studies}
    with atomically(METRICS / "accuracy.json") as file:
        file.write(json.dumps(metrics, indent=2).encode() + b"\n")
    rows = []
    for name in studies:
        table = pd.read_csv(RESULTS / name / "accuracy.csv", dtype={"recipe": str})
        means = table.groupby(["recipe", "snr_db"], sort=False)["accuracy"].mean().round(2)
        rows += [(f"{name}/{recipe}", snr, mean) for (recipe, snr), mean in means.items()]
    with atomically(METRICS / "curves.csv") as file:
        pd.DataFrame(rows, columns=["recipe", "snr_db", "accuracy"]).to_csv(file, index=False)
