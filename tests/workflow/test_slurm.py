from pathlib import Path

import pytest
from projects import call, make_project, published, tiny_params
from references.deployed import SCANNER, fold_model, graph_of, record, soundscape
from references.seasons import run_survey

SLURM = Path(__file__).parents[2] / "scripts" / "one-node-slurm"


@pytest.mark.servers
@pytest.mark.xdist_group("cold")
def test_slurm_gives_the_same_table_and_survey(tmp_path, cold, monkeypatch):
    season, model = tmp_path / "season", tmp_path / "model.barkwave"
    for day, site in enumerate(["north", "south"], 1):
        record(season / site / f"2027040{day}_060000.wav", soundscape(9, [(day, 4, "owl")]))
    params = tiny_params() | {
        "surveys": {"spring": {"recordings": str(season), "model": str(model)}}
    }
    # The executor cannot work in a path with a space.
    project, local = tmp_path / "cluster", tmp_path / "local"
    for each in (project, local):
        each.mkdir()
        make_project(each, params)
    monkeypatch.chdir(local)
    fold_model(graph_of({"scanner": SCANNER}, noise={"test": None}), "scanner", model)
    run_survey(params)
    # This cluster keeps no accounts, so jobs are followed with squeue.
    quickly = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", 1]
    quickly += ["--seconds-between-status-checks", 1, "--retries", 0]
    targets = "results/table3.csv", "spring"
    run = call(project, SLURM, "snakemake", *targets, "--profile", "profiles/slurm", *quickly)
    assert run.stdout.count("has been submitted with SLURM jobid") == 11
    assert "spring/detections.csv" in published(local)
    assert published(project) == published(cold) | published(local)
