"""The stored files and the jobs' outputs that lie behind a study's results."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from barkwave.report.paths import ALL
from barkwave.runner.outcome import outcome, upstream
from barkwave.runner.studies import Studies
from barkwave.study.artifact import Stage, closure
from barkwave.study.places import JOBS, files_in
from barkwave.study.stored import stored_files
from barkwave.survey.names import SUM_UP, SURVEYS


def used_by(studies: Studies, study: str, paths: Iterable[str]) -> set[str]:
    """Names as in `results/cache/`, where the jobs' outputs lie in `jobs/`."""
    paths = list(paths)
    subjects = [
        ALL,
        *(studies.locate(path)[1] for path in paths if path not in studies.targets[study]),
    ]
    jobs = upstream((studies.report_job(study, each) for each in subjects), studies.inputs_of)
    if study in studies.surveys and (done := outcome(last := studies.survey(study).last)):
        # With no recording on disk, the last job's output is a copy of an earlier run's.
        jobs = jobs - {last} | {done["job"], *done["scans"]}
    files = _listed(JOBS, (Path(job).relative_to(JOBS).as_posix() for job in jobs))
    # A file may still be current after a change that gave its jobs new keys.
    if study not in studies.surveys and not all(Path(job).exists() for job in jobs):
        goals = [studies.graph(study).clips, *filter(None, map(studies.artifact, paths))]
        stored = {
            name: file for stage in get_args(Stage) for name, file in stored_files(stage).items()
        }
        files |= {stored[each.file] for each in closure(goals) if each.file in stored}
    return files


def surveys_in(store: Path) -> list[str]:
    """Those that have rolls there, whether or not they are still in params.yaml."""
    return sorted(path.name for path in (store / SURVEYS).glob("*"))


def kept_by(survey: str) -> set[str]:
    """What a survey last knew, current or not: an archived recording cannot be scanned again."""
    from barkwave.survey.store.roll import load_roll, unmerged

    rolls = unmerged(survey)
    files = {*rolls}.union(*(load_roll(each).files() for each in rolls))
    for job in (JOBS / survey / SUM_UP).glob("*.json"):
        if (done := outcome(job)).get("roll") in rolls:
            jobs = (Path(each).relative_to(JOBS).as_posix() for each in [job, *done["scans"]])
            files |= _listed(JOBS, jobs)
    return files


def left_by(study: str, jobs: Path) -> set[str]:
    """The same for a study that cannot run here, by what its jobs in that folder once stored."""
    return _listed(jobs, (f"{study}/{job}" for job in files_in(jobs / study)))


def _listed(folder: Path, jobs: Iterable[str]) -> set[str]:
    files = set()
    for job in jobs:
        if "stored" in (found := outcome(folder / job)):
            files |= {f"jobs/{job}", *found["stored"]}
    return files
