# The rules come with the installed package, so that upgrading barkwave upgrades them.
from barkwave.project import WORKFLOW
from barkwave.runner.config import proofread


configfile: proofread("params.yaml")


include: WORKFLOW


# Snakemake ignores a default target in an included file.
rule all:
    """The studies and surveys listed under `run`."""
    default_target: True
    input:
        studies_under_run,
