"""Dropping the artifacts that no current study or survey uses."""

import shutil

from barkwave.errors import BarkwaveError, MissingExtraError
from barkwave.report.paths import ALL
from barkwave.runner.lock import wait_for_project
from barkwave.runner.outcome import adopt_shared
from barkwave.runner.published import OURS_SHARED, originals, ours
from barkwave.runner.studies import Studies
from barkwave.runner.used import kept_by, left_by, surveys_in, used_by
from barkwave.study.places import CHECKED, JOBS, LOGS, PLANS, SHARED, STORE, UNFINISHED, files_in


def prune(studies: Studies) -> tuple[int, int]:
    """Returns how many artifacts went, and the bytes that the disk got back."""
    with wait_for_project():
        adopt_shared()
        used = {OURS_SHARED.name}.union(*map(kept_by, surveys_in(STORE)))
        used.update(*(_used(studies, each) for each in studies.targets.keys() - studies.surveys))
        # An outdated result is told from one that a user edited by its original.
        used |= {file for _, file in originals(ours())}
        for job in files_in(JOBS):
            if f"jobs/{job}" not in used:
                (JOBS / job).unlink()
        dropped, freed = set(), 0
        for folder in (SHARED, STORE):
            for file in files_in(folder) - used:
                status = (folder / file).lstat()
                freed += status.st_size if status.st_nlink == 1 else 0  # Else it has another name.
                dropped.add(file)
                (folder / file).unlink()
        for folder in (CHECKED, LOGS, PLANS, UNFINISHED):
            shutil.rmtree(folder, ignore_errors=True)
    return len(dropped), freed


def _used(studies: Studies, study: str) -> set[str]:
    try:
        studies.report_job(study, ALL)
    except MissingExtraError:
        return left_by(study, JOBS)
    except BarkwaveError as error:
        raise BarkwaveError(
            f"{error}\nNothing was pruned, as that study may still need its artifacts. "
            "Mend it, or remove it with null."
        ) from None
    on_request = (path for path in ours() if studies.locate(path)[0] == study)
    return used_by(studies, study, {*studies.targets[study], *filter(studies.offers, on_request)})
