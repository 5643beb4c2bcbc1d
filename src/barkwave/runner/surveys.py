"""A survey's jobs: one for each part of its recordings, and a last one that sums them up.

A job's work is written out as an order, so that no job has to list the recordings again.
"""

import json
import os
import shutil
import zlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from barkwave.core.files import Stamp, atomically, digest_of
from barkwave.corpus.verdicts import read_verdicts, verdicts_file
from barkwave.errors import BarkwaveError, unknown
from barkwave.runner.outcome import adopt_shared, outcome, parse
from barkwave.study.code import code_digest, digest, installation_digest
from barkwave.study.places import DEMOS, JOBS, ORDERS, RESULTS, SHARED, STORE, copy, files_in
from barkwave.survey.names import PAGE, SCAN, SUM_UP, SURVEYS
from barkwave.survey.sites import Location, sites_of
from barkwave.survey.store.roll import Entry, load_roll, unmerged

if TYPE_CHECKING:
    from barkwave.survey.season import Season

#: A part has about this much audio or this many files, whichever comes first.
PART_BYTES, PART_FILES = 4 << 30, 2000

Listed = tuple[Location, Stamp]


class SurveyPlan:
    def __init__(self, name: str, settings: Mapping[str, Any], model_job: str | None) -> None:
        """`model_job` makes the model. Without one, the settings name a file."""
        self.name, self._settings = name, settings
        place = _demo(name, settings["demo"]) if settings["demo"] else settings["recordings"]
        sites = sites_of(Path(place), settings["exclude"])
        listed, skipped = sites.listed()
        if not listed and not unmerged(name):
            reasons = "".join(f"\n  {path}: {reason}" for path, reason in skipped[:10])
            raise BarkwaveError(f"there are no recordings in {settings['recordings']}.{reasons}")
        model = model_job or _file_key(settings["model"])
        read_verdicts(verdicts := verdicts_file(name))  # A slip there should not wait for a scan.
        made_with = installation_digest(), model
        common = {
            "survey": name,
            "settings": settings,
            "model_job": model_job,
            "made_with": made_with,
        }
        scoring = name, made_with, settings["model"], settings["overlap"], settings["channel"]
        #: Each job's output, and the outputs that it waits for.
        self.inputs: dict[str, list[str]] = {}
        self._orders: dict[str, dict[str, Any]] = {}
        for part in _parts(listed):
            job = self._path(SCAN, "part", digest(scoring, part))
            self.inputs[job] = list(filter(None, [model_job]))
            self._orders[job] = common | {"recordings": part}
        scans = list(self.inputs)
        basis = digest(scoring, settings, sites, digest_of(verdicts) if verdicts.exists() else "")
        key = digest(basis, scans, list(map(os.path.abspath, sites.sources)), skipped)
        self.last = self._path(SUM_UP, "all", key)
        if not listed:
            self._carry_over(basis)
        self.inputs[self.last] = [*scans, *filter(None, [model_job])]
        self._orders[self.last] = common | {"scans": scans, "sites": sites, "skipped": skipped}
        self._orders[self.last] |= {"job": self.last, "basis": basis}
        #: Each job's output, by its key.
        self.jobs = {parse(job)[3]: job for job in self.inputs}

    def place_order(self, job: str) -> None:
        """A job's key covers all that it needs of its order, so that is written once."""
        if not (file := ORDERS / f"{parse(job)[3]}.json").exists():
            order = dict(self._orders[job])
            if part := order.get("recordings"):
                known = (self._known.get((where.path, *stamp)) for where, stamp in part)
                order["recordings"] = list(zip((where for where, _ in part), known, strict=True))
            with atomically(file) as written:
                written.write(json.dumps(order).encode())

    def is_outdated(self, job: str) -> bool:
        """Whether a finished job met a fault that may pass, or the survey has moved on since."""
        done = outcome(job)
        if job == self.last:
            return bool(done) and [done.get("roll")] != unmerged(self.name)
        return bool(done.get("retry"))

    def said(self) -> list[str]:
        """The last lines of a run."""
        done = outcome(self.last)
        said = list(done["said"])
        if done["job"] != self.last:
            said.append("None of its recordings is on disk, so the results stay as they were.")
        return [*said, f"See {RESULTS / self.name / PAGE}"]

    def threads(self, job: str, cores: int) -> int:
        """A few parts each take all cores in turn. Many take one each, and start fewer workers."""
        share = _work(self._orders[job]["recordings"]) / (self._work_left or 1)
        return max(1, min(cores, round(4 * cores * share)))

    @cached_property
    def _work_left(self) -> float:
        due = (order for job, order in self._orders.items() if not Path(job).exists())
        return sum(_work(order.get("recordings", ())) for order in due)

    @cached_property
    def _known(self) -> dict[tuple[Any, ...], Entry]:
        rolls = map(load_roll, unmerged(self.name))
        return {(each.path, *each.stamp): each for roll in rolls for each in roll.entries}

    def _carry_over(self, basis: str) -> None:
        """With no recording on disk, the last run's results hold while the rest is the same."""
        rolls = unmerged(self.name)
        for job in [last := Path(self.last), *sorted(last.parent.glob("*.json"))]:
            if (done := outcome(job)).get("basis") == basis and [done["roll"]] == rolls:
                if job != last:
                    copy(job, last)
                return

    def _path(self, rule: str, title: str, key: str) -> str:
        return f"{JOBS}/{self.name}/{rule}/{title}.{key}.json"


def latest_season(name: str) -> "Season":
    """What the survey's last finished run left, in the project of the working directory."""
    from barkwave.survey.season import Season

    if files_in(SHARED / SURVEYS) - files_in(STORE / SURVEYS):
        adopt_shared()
    known = sorted(path.name for path in (STORE / SURVEYS).glob("*"))
    for roll in map(load_roll, unmerged(name) if name in known else ()):
        if roll.is_finished:
            return Season(name, roll)
    from barkwave.runner.config import load_config

    if name not in (listed := list(map(str, load_config().get("surveys") or ()))):
        raise BarkwaveError(f"params.yaml: {unknown('survey', name, listed)}")
    raise BarkwaveError(
        f"The survey {name} has no results yet. Run `snakemake --cores all {name}` first."
    )


def _demo(survey: str, settings: Mapping[str, Any]) -> Path:
    """The demo's recordings are real files, so that they can be reviewed."""
    from barkwave.corpus.demo.season import write_season

    folder, mark = DEMOS / survey, DEMOS / f".{survey}.barkwave"
    key = digest(settings, code_digest(write_season.__module__)).encode()
    if folder.exists() and not mark.exists():
        raise BarkwaveError(f"the demo's recordings go to {folder}. Move what is there.")
    if not mark.exists() or mark.read_bytes() != key:
        shutil.rmtree(folder, ignore_errors=True)
        with atomically(mark) as file:
            file.write(key)
    return write_season(folder, **settings)


def _parts(listed: Sequence[Listed]) -> Iterator[list[Listed]]:
    """A file's own name decides whether a part ends there, so a new card changes few others."""
    part: list[Listed] = []
    work = 0.0
    for each in listed:
        part.append(each)
        work += (own := _work([each]))
        ends_here = zlib.crc32(each[0].within.encode()) < own * 2**33
        if work >= 2 or (work >= 0.5 and ends_here):
            yield part
            part, work = [], 0.0
    if part:
        yield part


def _work(listed: Sequence[Listed]) -> float:
    return sum(max(stamp[0] / PART_BYTES, 1 / PART_FILES) for _, stamp in listed)


def _file_key(model: str) -> str:
    if not (path := Path(os.path.expanduser(model))).is_file():  # noqa: PTH111 (`~name` may be no user)
        raise BarkwaveError(f"there is no model file {model}. Name one, or a study/recipe.")
    return digest_of(path)
