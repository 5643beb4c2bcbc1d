import os
import random
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from projects import call, published, snakemake

pytestmark = pytest.mark.xdist_group("cold")

TABLE3 = "results/table3.csv"


def assert_artifacts_are_whole(root):
    for file in root.glob(".barkwave/store/*/[!.]*"):
        if file.suffix == ".parquet":
            pd.read_parquet(file)
        elif file.suffix == ".npz":
            dict(np.load(file))
        elif file.suffix == ".npy":
            np.load(file)


def test_a_run_killed_at_random_moments_ends_with_the_same_table(project, cold):
    total = len(list(cold.glob(".barkwave/store/*/*")))
    for count in sorted(random.Random(0).sample(range(1, total), 3)):
        run = subprocess.Popen(
            [sys.executable, "-m", "snakemake", "--cores", "2", TABLE3],
            cwd=project,
            start_new_session=True,
            stderr=subprocess.DEVNULL,
        )
        # Files being written count too, so the kill often lands in the middle of one.
        while len(list(project.glob(".barkwave/store/*/*"))) < count and run.poll() is None:
            time.sleep(0.002)
        assert run.poll() is None
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        assert_artifacts_are_whole(project)
    snakemake(project, TABLE3)
    assert published(project) == published(cold)


def test_a_write_that_the_disk_refuses_leaves_nothing_that_counts_as_done(project, cold):
    # A limit on file size fails writes as a full disk does, and needs no privileges.
    limited = f"ulimit -f 100 && snakemake --cores 2 {TABLE3}"
    result = call(project, "bash", "-c", limited, check=False)
    assert result.returncode and "is the disk full?" in result.stdout
    assert "Traceback" not in result.stdout
    assert_artifacts_are_whole(project)
    assert not list(project.glob(".barkwave/store/*/.*"))
    snakemake(project, TABLE3)
    assert published(project) == published(cold)
