"""One run of the workflow: what its rules ask, and the answers.

A job is due when its output is missing, as the key in that path covers all that the job depends on.
A published file keeps its path, so it is compared with its artifact. Time stamps only pass these
findings on to Snakemake: no input is newer than an output, unless that output has to be replaced.
"""

import json
import os
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from barkwave.core.files import atomically
from barkwave.errors import about
from barkwave.report.paths import ALL
from barkwave.runner import dvc_cache
from barkwave.runner.conclusion import conclude, say
from barkwave.runner.lock import wait_for_project
from barkwave.runner.models import copy_new_models, keep_models
from barkwave.runner.outcome import adopt_shared, has_lost_files, outcome, parse
from barkwave.runner.published import ours, withdraw
from barkwave.runner.studies import Studies, announce_left_out
from barkwave.study.places import LOCAL, RESULTS, RUN

COARSEST_CLOCK_S = 2


class Plan:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.studies = Studies(config)
        self._executing = False
        #: The studies that were asked for by name.
        self._whole: set[str] = set()
        #: The files that were asked for, and the report job of each.
        self._asked: dict[str, str] = {}
        self._splits: set[str] = set()
        self._dated: dict[str, int] = {}

    @property
    def pattern(self) -> str:
        """The paths that `publish` answers for. Users' own rules may have any other."""
        return "|".join([self.studies.pattern, *map(re.escape, sorted(ours()))])

    def start(self, executing: bool, forced: Collection[str]) -> None:
        """`forced` has rules, and outputs of jobs."""
        self._executing = executing
        if executing:
            self._lock = wait_for_project()
            config = {**self.studies.config, "seed": self.studies.seed}
            with atomically(RUN) as file:
                file.write(
                    json.dumps({"config": config, "forced": sorted(forced)}, indent=1).encode()
                )
            dvc_cache.begin_writing()
            keep_models()
        else:
            copy_new_models()  # This may be a run of --delete-all-output.
        adopt_shared()

    def targets(self, *studies: str) -> list[str]:
        """The studies' usual files, and any that were built on request, lest they go stale."""
        self._whole |= {*studies}
        paths = [path for study in studies for path in self.studies.targets[study]]
        for path in sorted(ours() - {*paths}):
            if self.studies.locate(path)[0] in studies and self.studies.offers(path):
                paths.append(path)
        jobs = dict.fromkeys(map(self._report_job, paths))
        return [*(str(RESULTS / path) for path in paths), *jobs]

    def job_inputs(self, study: str, key: str) -> list[str]:
        job = self.studies.job(study, key)
        if parse(job)[1] == "split":
            self._splits.add(job)
        inputs = self.studies.inputs_of(job)
        is_due = has_lost_files(job)
        if study in self.studies.surveys:
            survey = self.studies.survey(study)
            if self._executing:
                survey.place_order(job)
            is_due = is_due or survey.is_outdated(job)
        # The stamp is always there, as Snakemake also runs a job whose list of inputs has changed.
        return [*inputs, self._newer_than(Path(job)) if is_due else ancient(str(self._stamp))]

    def threads(self, survey: str, key: str, cores: int) -> int:
        return self.studies.survey(survey).threads(self.studies.job(survey, key), cores)

    def publish_inputs(self, path: str) -> list[str]:
        job, file = self._report_job(path), RESULTS / path
        companions = [str(RESULTS / each) for each in self.studies.companions(path)]
        if self.is_current(path):
            self._date_back(job, file.stat().st_mtime_ns)
            return [job, *map(ancient, [*companions, str(self._stamp)])]
        self._date_back(job, time.time_ns())
        return [job, *companions, self._newer_than(file)]

    def is_current(self, path: str) -> bool:
        """Whether `results/<path>` and the files that go with it are up to date."""
        paths = [path, *self.studies.companions(path)]
        return all(self.studies.matches(each, [self._report_job(each)]) for each in paths)

    def finish(self) -> None:
        if self._executing:
            keep_models()
            self._tidy_and_conclude()
            dvc_cache.end_writing()
            self._lock.close()
        self.studies.remember()

    def _report_job(self, path: str) -> str:
        """One job makes all of a study's usual files, unless only a few of them are wanted."""
        if path not in self._asked:
            study, name = self.studies.locate(path)
            job = (
                self.studies.report_job(study, ALL)
                if path in self.studies.targets.get(study, ())
                else ""
            )
            if not job or not (study in self._whole or Path(job).exists()):
                with about(f"results/{path}"):
                    job = self.studies.report_job(study, name)
            for each in [path, *self.studies.companions(path)]:
                self._asked.setdefault(each, job)
        return self._asked[path]

    def _date_back(self, job: str, latest_ns: int) -> None:
        """Copying a project, or `dvc pull`, leaves a job's inputs newer than its output.

        `ancient` is no cure: when one job has to run again, it hides all that are due after it.
        """
        if (output := Path(job)).exists():
            if output.stat().st_mtime_ns > latest_ns:
                os.utime(output, ns=(latest_ns, latest_ns))
            latest_ns = output.stat().st_mtime_ns
        if job not in self._dated or latest_ns < self._dated[job]:
            self._dated[job] = latest_ns
            for each in self.studies.inputs_of(job):
                self._date_back(each, latest_ns)

    def _newer_than(self, output: Path) -> str:
        earlier = self._stamp.stat().st_mtime - COARSEST_CLOCK_S
        if output.is_file() and output.stat().st_mtime > earlier:
            os.utime(output, (earlier, earlier))
        return str(self._stamp)

    @cached_property
    def _stamp(self) -> Path:
        """Snakemake passes over a newer input whose content it has seen, so this one is unique."""
        with atomically(stamp := LOCAL / "now", durable=False) as file:
            file.write(uuid.uuid4().hex.encode())
        return stamp

    def _tidy_and_conclude(self) -> None:
        """No outdated file may lie beside a current one."""
        studies = self.studies
        current = [path for path, job in self._asked.items() if studies.matches(path, [job])]
        built = {studies.locate(path)[0] for path in current}
        outdated = []
        for path in sorted(ours().difference(current)):
            study = studies.locate(path)[0]
            is_due = study in built or (built & self._whole and study not in studies.targets)
            if is_due and not studies.matches(path):
                outdated.append(path)
        withdraw(outdated)
        for job in sorted(self._splits):
            announce_left_out(parse(job)[0], outcome(job).get("left_out", []))
        if len(current) == len(self._asked):
            self._conclude(built & studies.surveys.keys(), current)

    def _conclude(self, surveys: set[str], paths: list[str]) -> None:
        """A survey has the last word, and speaks for its model too."""
        studies, files = self.studies, defaultdict[str, dict[str, str]](dict)
        of_surveys = {path for survey in surveys for path in studies.targets[survey]}
        for path in (path for path in paths if path not in of_surveys):
            study, name = studies.locate(path)
            files[study][name] = path
        for study in sorted(files):
            conclude(study, files[study])
        for survey in sorted(surveys):
            say(survey, studies.survey(survey).said())
