"""Runs one job: `python -m barkwave.runner.worker OUTPUT LOG [THREADS]`.

The path of the output names the job. Its parameters are those of the latest run.
"""

import gc
import json
import logging
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from barkwave.core.files import atomically, digest_of
from barkwave.errors import BarkwaveError
from barkwave.runner.outcome import mark_as_checked, outcome, parse, upstream
from barkwave.study.code import edited, installation_digest, source_digests
from barkwave.study.places import ORDERS, RUN, STORE, UNFINISHED
from barkwave.survey.names import SCAN, SUM_UP

if TYPE_CHECKING:
    from barkwave.study.jobs import Jobs

PROGRESS_SECONDS = 60
THREAD_POOLS = ["OMP", "OPENBLAS", "MKL", "NUMBA"]
#: Their jobs need no recipe, and so start a second sooner.
BEFORE_RECIPES = ("resample", "frame", "split", "mix")

log = logging.getLogger("barkwave")


def main(output: str, log_file: str, threads: str = "1") -> int:
    # With one thread a job, sums are taken in the same order on any number of cores.
    os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS}
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    gc.set_threshold(100_000)  # Importing makes many objects and no garbage.
    try:
        log.handlers = [logging.StreamHandler(), logging.FileHandler(log_file, "w", "utf-8")]
        log.setLevel(logging.INFO)
        if parse(output)[1] in (SCAN, SUM_UP):
            run_order(output, int(threads))
        else:
            run(output)
    except BarkwaveError as error:
        log.error("barkwave: %s", error)
    except OSError as error:
        log.error("barkwave: %s. Finished work is kept: mend this, and run again.", error)
    except Exception:
        log.exception("barkwave: the job failed.")
    else:
        return 0
    return 1


def run(output: str) -> None:
    from barkwave.study.store import Store

    started = reported = time.monotonic()
    settings = json.loads(RUN.read_bytes())
    _, stage, name, key = parse(output)
    jobs = describe(settings["config"], output)
    if key not in jobs.known:
        raise BarkwaveError("the recordings or the code changed after the run began. Run again.")
    job, code = jobs.known[key], source_digests()
    _entitle(job.title)

    def require_same_code() -> None:
        """A result of newer code must not be saved under the older code's key."""
        if module := edited(code, sys.modules):
            raise BarkwaveError(f"{module} was edited during the run. Run again.")

    def inputs_of(path: str) -> list[str]:
        return [each.path for each in jobs.known[parse(path)[3]].inputs]

    store, earlier = Store(require_same_code), upstream(inputs_of(job.path), inputs_of)
    # What follows a forced job is computed again too.
    again = any({each, parse(each)[1]} & {*settings["forced"]} for each in [job.path, *earlier])
    goals = list(job.goals())
    artifacts = job.artifacts(
        goals, [file for each in earlier for file in outcome(each).get("stored", ())]
    )
    result: dict[str, Any] = {"stored": []}
    for done, artifact in enumerate(artifacts, 1):
        result["stored"].append(store.make(artifact, again))
        if time.monotonic() - reported > PROGRESS_SECONDS:
            log.info("%d of %d", done, len(artifacts))
            reported = time.monotonic()
    if stage == "split":
        result["left_out"] = jobs.graph.clipless()
    if stage == "report":
        from barkwave.runner.reports import files_of

        files = map(store.make, goals)
        result["files"] = dict(zip(files_of(jobs.graph.study, name), files, strict=True))
    _finish(output, result)
    log.info("%d made in %.1f s", store.made, time.monotonic() - started)


def run_order(output: str, threads: int) -> None:
    """One of a survey's jobs."""
    from barkwave.survey.jobs import scan_part, sum_up

    survey, rule, _, key = parse(output)
    _entitle(f"{survey}: {rule}")
    order = json.loads((ORDERS / f"{key}.json").read_bytes())
    code, model_key = order["made_with"]
    if order["model_job"]:
        model = str(STORE / next(iter(outcome(order["model_job"])["files"].values())))
    elif digest_of(Path(model := os.path.expanduser(order["settings"]["model"]))) != model_key:  # noqa: PTH111
        raise BarkwaveError(f"{model} changed after the run began. Run again.")
    if code != installation_digest():
        raise BarkwaveError("the code changed after the run began. Run again.")
    if rule == SCAN:
        again = bool({output, rule} & {*json.loads(RUN.read_bytes())["forced"]})
        _finish(output, scan_part(order, model, UNFINISHED / key, threads, again))
    else:
        _finish(output, sum_up(order, model, list(map(outcome, order["scans"]))))


def _entitle(title: str) -> None:
    for handler in log.handlers:
        handler.setFormatter(logging.Formatter(f"{title.replace('%', '%%')}: %(message)s"))


def _finish(output: str, result: dict[str, Any]) -> None:
    mark_as_checked(output)
    with atomically(Path(output)) as file:
        file.write(json.dumps(result, indent=1).encode())


def describe(config: dict[str, Any], output: str) -> "Jobs":
    """As few of the study's jobs as will include this one."""
    from barkwave.study.graph import Graph
    from barkwave.study.jobs import Jobs, Needs
    from barkwave.study.params import Study
    from barkwave.study.schema import validated

    study_name, stage, name, key = parse(output)
    given = config["studies"].get(study_name, {})
    study = validated(Study, given | {"recipes": {}} if stage in BEFORE_RECIPES else given)
    jobs = Jobs(Graph(study_name, study, config["seed"]))
    jobs.needed(Needs("mix"))
    jobs.needed(Needs("classify", list(jobs.graph.recipes)))
    if key not in jobs.known and stage in BEFORE_RECIPES:
        _ = jobs.bands if stage == "frame" else jobs.training_noise
    elif key not in jobs.known:
        from barkwave.runner.reports import extra_called, report_job

        if stage == "report":
            report_job(jobs, name)
        else:
            jobs.needed(extra_called(study, name.partition("/")[0]))
    return jobs


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    if parse(sys.argv[1])[1] == SCAN:
        sys.exit(status)  # Its worker processes have to be told to end.
    sys.stdout.flush()
    os._exit(status)  # Taking the libraries apart would add a tenth to a short job.
