"""Surveys that are scanned in process, without Snakemake."""

from pathlib import Path

from barkwave.deploy.scoring import Scoring
from barkwave.survey.roll import Roll
from barkwave.survey.scoring import Surveyor
from barkwave.survey.season import Season
from barkwave.survey.sites import sites_of


def season_of(model, recordings, name="spring", cores=1, **options):
    """Its layers are stored under the working directory."""
    listed, _ = sites_of(Path(recordings)).listed()
    surveyor = Surveyor(str(model), Scoring(cores=cores, **options))
    entries, _ = surveyor.listen([(where, None) for where, _ in listed], Path(".barkwave/scratch"))
    return Season(name, Roll(sorted(entries), {surveyor.key: surveyor.scan}))
