from pathlib import Path

import pytest
from projects import call, make_project, published

SLURM = Path(__file__).parents[2] / "scripts" / "one-node-slurm"


@pytest.mark.servers
@pytest.mark.xdist_group("cold")
def test_slurm_gives_the_same_table(tmp_path, cold):
    project = make_project(tmp_path)  # the executor cannot work in a path with a space
    # This cluster keeps no accounts, so jobs are followed with squeue.
    quickly = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", 1]
    quickly += ["--seconds-between-status-checks", 1, "--retries", 0]
    target = "results/table3.csv"
    run = call(project, SLURM, "snakemake", target, "--profile", "profiles/slurm", *quickly)
    assert run.stdout.count("has been submitted with SLURM jobid") == 9
    assert published(project) == published(cold)
