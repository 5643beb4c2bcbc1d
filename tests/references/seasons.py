"""Surveys that are scanned in process, without Snakemake."""

from pathlib import Path

from snakemake.io import is_flagged

from barkwave.deploy.scoring import Scoring
from barkwave.runner.outcome import parse
from barkwave.runner.plan import Plan
from barkwave.runner.published import publish
from barkwave.runner.worker import run_order
from barkwave.survey.scoring import Surveyor
from barkwave.survey.season import Season
from barkwave.survey.sites import sites_of
from barkwave.survey.store.roll import Roll


def season_of(model, recordings, name="spring", cores=1, **options):
    """Its layers are stored under the working directory."""
    listed, _ = sites_of(Path(recordings)).listed()
    surveyor = Surveyor(str(model), Scoring(cores=cores, **options))
    entries, _ = surveyor.listen([(where, None) for where, _ in listed], Path(".barkwave/scratch"))
    return Season(name, Roll(sorted(entries), {surveyor.key: surveyor.scan}))


def run_survey(params, name="spring", forced=()):
    """Do what Snakemake would for a survey of a model file. Returns the rules whose jobs ran."""
    plan, ran = Plan(params), []
    plan.start(True, forced)
    try:
        files = [each for each in plan.targets(name) if each.startswith("results/")]
        survey = plan.studies.survey(name)
        for job in survey.inputs:
            _, rule, _, key = parse(job)
            stamp = plan.job_inputs(name, key)[-1]
            is_due = not is_flagged(stamp, "ancient") or not Path(job).exists()
            if is_due or rule in forced or (ran and job == survey.last):
                run_order(job, 1)
                ran.append(rule)
        for file in files:
            if not plan.is_current(file.removeprefix("results/")):
                publish(file, survey.last)
    finally:
        plan.finish()
    return ran
