"""What the parameters ask for: each study's or survey's files, and the jobs behind them.

Paths are relative to `results/`. Heavy modules are imported only when the memo has no answer.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from barkwave.errors import BarkwaveError, about, unknown
from barkwave.report.paths import ALL, LISTS, companions, sidecar_of
from barkwave.runner.memo import Memo
from barkwave.runner.outcome import outcome, parse
from barkwave.study.places import RESULTS
from barkwave.study.stored import holds, stored_files
from barkwave.survey.names import DETECTIONS, FILES

if TYPE_CHECKING:
    from barkwave.runner.surveys import SurveyPlan
    from barkwave.study.artifact import Artifact
    from barkwave.study.graph import Graph
    from barkwave.study.jobs import Jobs
    from barkwave.study.params import Params

LEFT_OUT_SHOWN = 20


class Studies:
    def __init__(self, config: Mapping[str, Any]) -> None:
        """Checks the parameters."""
        self.config, self._memo = config, Memo(config)
        self._jobs: dict[str, Jobs] = {}
        self._notes: dict[str, dict[str, Any]] = {}
        self._plans: dict[str, SurveyPlan] = {}
        overview = self._memo.read("_params") or self._overview()
        self.seed: int = overview["seed"]
        self.run: list[str] = overview["run"]
        #: The first study of paper A. That paper's files lie directly under `results/`.
        self.main: str = overview["main"]
        #: Each survey's settings.
        self.surveys: dict[str, dict[str, Any]] = overview["surveys"]
        #: Each study's or survey's name, and the files that it builds as a target.
        self.targets: dict[str, list[str]] = overview["targets"]
        #: A regular expression for all files that these parameters could give.
        self.pattern: str = overview["pattern"]

    @cached_property
    def params(self) -> "Params":
        from barkwave.study.params import load_params

        return load_params(self.config)

    def locate(self, path: str) -> tuple[str, str]:
        """The study that a file belongs to, and its name there."""
        folder, inside, name = path.partition("/")
        return (folder, name) if inside else (self.main, path)

    def companions(self, path: str) -> list[str]:
        study, name = self.locate(path)
        if study in self.surveys:
            return []
        beside = path.removesuffix(name)
        return [f"{study}/{each}" if each in LISTS else beside + each for each in companions(name)]

    def graph(self, study: str) -> "Graph":
        return self._described(study).graph

    def survey(self, name: str) -> "SurveyPlan":
        from barkwave.runner.surveys import SurveyPlan

        if name not in self._plans:
            model = self.surveys[name]["published_model"]
            with about(f"surveys.{name}"):
                if fault := self.surveys[name]["fault"]:
                    raise BarkwaveError(fault)
                job = self.report_job(*self.locate(model)) if model else None
                self._plans[name] = SurveyPlan(name, self.surveys[name], job)
        return self._plans[name]

    def report_job(self, study: str, subject: str) -> str:
        """The job that makes a file, or `ALL`. Refuses a file or a study that cannot be made."""
        if study in self.surveys:
            if subject not in (ALL, *FILES):
                raise BarkwaveError(unknown("file", subject, FILES))
            return self.survey(study).last
        if study not in self.targets or subject not in self._note(study)["reports"]:
            from barkwave.report.outputs import TABLE3_NEEDS
            from barkwave.runner.reports import report_job

            if study not in self.targets:
                raise BarkwaveError(
                    unknown("study", study, self.targets) if study else TABLE3_NEEDS
                )
            jobs, note = self._described(study), self._note(study)
            note["reports"][subject] = report_job(jobs, subject).path
            for key, job in jobs.known.items():
                note["jobs"][key] = job.path, [each.path for each in job.inputs]
        return self._note(study)["reports"][subject]

    def job(self, study: str, key: str) -> str:
        """The output of the job with this key."""
        self.report_job(study, ALL)
        if study in self.surveys:
            job = self.survey(study).jobs.get(key)
        else:
            job, _ = self._note(study)["jobs"].get(key, (None, None))
        if not job:
            raise BarkwaveError(f"{study} has no job {key}. Ask for a file under results/.")
        return job

    def inputs_of(self, job: str) -> list[str]:
        study, _, _, key = parse(job)
        if study in self.surveys:
            return self.survey(study).inputs[job]
        return self._note(study)["jobs"][key][1]

    def artifact(self, path: str) -> "Artifact | None":
        """None until the study's clip table is made."""
        from barkwave.report.outputs import output

        study, name = self.locate(path)
        graph = self.graph(study)
        if graph.clips.file in stored_files("split"):
            return output(graph.study, name).view(graph)
        return None

    def offers(self, path: str) -> bool:
        """Whether these parameters give such a file here."""
        try:
            # A WAV is named by a row of the clip table, which a new table may not have.
            return bool(
                re.fullmatch(self.pattern, path)
                and self.report_job(*self.locate(path))
                and (not path.endswith(".wav") or self._artifact_name(path))
            )
        except BarkwaveError:
            return False

    def matches(self, path: str, jobs: Sequence[str] = ()) -> bool:
        """Whether `results/<path>` is up to date. Of `jobs`, one may have made it."""
        if not (RESULTS / path).is_file() or not (jobs or self.offers(path)):
            return False
        study, name = self.locate(path)
        if study in self.surveys:
            return self._matches_survey(study, name)
        for job in jobs or (self.report_job(study, each) for each in (name, ALL)):
            if file := outcome(job).get("files", {}).get(name):
                return holds(RESULTS / path, file)
        # A job is new after any change to its study, and yet this file may be as it was.
        file = stored_files("report").get(self._artifact_name(path))
        return file is not None and holds(RESULTS / path, file)

    def remember(self) -> None:
        for study, jobs in self._jobs.items():
            # A saved model opens the training noise, which the study alone may not have.
            self._memo.watch(study, jobs.graph.sources.watched)
            self._memo.write(study, self._note(study))

    def _matches_survey(self, survey: str, name: str) -> bool:
        from barkwave.survey.table_folder import has_tables

        done = outcome(self.survey(survey).last)
        if name not in done.get("files", ()) or not holds(
            RESULTS / survey / name, done["files"][name]
        ):
            return False
        return name != DETECTIONS or has_tables(RESULTS / survey, done["tables"])

    def _artifact_name(self, path: str) -> str:
        study, name = self.locate(path)
        known = self._note(study)["artifacts"]
        if name not in known and (artifact := self.artifact(path)):
            known[name] = artifact.file
        return known.get(name, "")

    def _described(self, study: str) -> "Jobs":
        from barkwave.study.graph import Graph
        from barkwave.study.jobs import Jobs

        if study not in self._jobs:
            self._jobs[study] = Jobs(Graph(study, self.params.studies[study], self.seed))
            self._memo.watch(study, self._jobs[study].graph.sources.watched)
        return self._jobs[study]

    def _overview(self) -> dict[str, Any]:
        from barkwave.report import on_request
        from barkwave.report.outputs import usual_outputs
        from barkwave.report.papers.exhibits import captions

        studies = self.params.studies
        main = next((n for n, each in studies.items() if each.paper and each.paper.name == "a"), "")
        targets, patterns = {}, [r"table3\.csv"]
        for name, study in studies.items():
            with about(f"studies.{name}"):
                usual = usual_outputs(study)
            of_paper = [*captions(study), *filter(None, map(sidecar_of, captions(study)))]
            on_top = of_paper if name == main else []
            targets[name] = [file if file in on_top else f"{name}/{file}" for file in usual]
            files = [*map(re.escape, {*usual, *of_paper}), on_request.pattern(study)]
            patterns += [
                *map(re.escape, on_top),
                f"{re.escape(name)}/(?:{'|'.join(sorted(files))})",
            ]
        surveys = {}
        for name, survey in self.params.surveys.items():
            fault = self.params.fault_of(survey)
            model = (
                None if fault else survey.recipe and "{}/models/{}.barkwave".format(*survey.recipe)
            )
            files = [f"{name}/{file}" for file in FILES]
            targets[name] = [*files, *filter(None, [model])]
            patterns += map(re.escape, files)
            # JSON has no key for all labels, so thresholds go as pairs.
            surveys[name] = survey.model_dump(mode="json") | {
                "threshold": list(map(list, survey.threshold.items())),
                "published_model": model,
                "fault": fault,
                "demo": self.params.demo_season(survey),
            }
        overview = {
            "seed": self.params.seed,
            "run": self.params.run,
            "main": main,
            "surveys": surveys,
        }
        overview |= {"targets": targets, "pattern": "|".join(patterns)}
        self._memo.write("_params", overview)
        return overview

    def _note(self, study: str) -> dict[str, Any]:
        if study not in self._notes:
            self._notes[study] = note = self._memo.read(study) or {
                "reports": {},
                "jobs": {},
                "artifacts": {},
                "left_out": self.graph(study).skipped[: LEFT_OUT_SHOWN + 1],
                "unmatched": self.graph(study).unmatched(self.graph(study).recipes.values()),
            }
            announce_left_out(study, note["left_out"])
            for sentence in note["unmatched"]:
                print(f"{study}: {sentence}", file=sys.stderr)
        return self._notes[study]


def announce_left_out(study: str, files: Sequence[Sequence[str]]) -> None:
    lines = [f"{study}: left out {path}: {reason}" for path, reason in files[:LEFT_OUT_SHOWN]]
    if len(files) > LEFT_OUT_SHOWN:
        lines.append(f"{study}: more were left out; see results/{study}/skipped.csv")
    for line in lines:
        print(line, file=sys.stderr)
