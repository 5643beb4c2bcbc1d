"""Whatever happened in a project before, a run ends with the files of a cold run."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest
from projects import (
    call,
    cold_run,
    published,
    snakemake,
    tiny_params,
    write_call,
    write_corpus,
    write_noise,
    write_params,
)

from barkwave.project import create_project

EVENTS_A_HISTORY = 6
SWAPPED = "data/calls/owl/0.wav"
#: What a cold run publishes, for each state of the parameters and of that recording.
COLD_RUNS = {}


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("--histories")))


class History:
    """Each public method is something that may happen."""

    def __init__(self, root, seed):
        self._root, self._random = root, random.Random(seed)

    def edit(self):
        pick = self._random.choice
        recipe = {"enhancer": pick(["stsa", "none"]), "feature": "mfcc"}
        recipe["classifier"] = {"name": "forest", "trees": pick([1, 10])}
        noise = {"test": "data/noise", "snr_db": pick([[-10, 10], [0]])}
        write_params(self._root, tiny_params(noise=noise, recipes={"mfcc-rf": recipe}))

    def swap(self):
        """Other sound under the same name, size and time."""
        file = self._root / SWAPPED
        status = file.stat()
        write_call(file, 650, seed=70)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    def build_one_table(self):
        snakemake(self._root, self._random.choice(["results/table3.csv", "results/table1.csv"]))

    def record(self):
        call(self._root, "dvc", "repro")
        call(self._root, "git", "add", "--all")
        call(self._root, "git", "commit", "--quiet", "--allow-empty", "--message", "Results")
        call(self._root, "dvc", "push")

    def checkout(self, command="checkout"):
        commits = call(self._root, "git", "reflog", "--format=%H").stdout.split()
        call(self._root, "git", "checkout", "--quiet", "--force", self._random.choice(commits))
        call(self._root, "dvc", command, "--force")

    def pull(self):
        """As on another machine, which has only the remote."""
        for folder in (".dvc/cache", ".barkwave"):
            shutil.rmtree(self._root / folder, ignore_errors=True)
        self.checkout("pull")

    def kill(self):
        self.edit()
        command = [sys.executable, "-m", "snakemake", "--cores", "2"]
        run = subprocess.Popen(
            command, cwd=self._root, start_new_session=True, stderr=subprocess.PIPE
        )
        for _ in range(self._random.randint(4, 9)):
            run.stderr.readline()
        time.sleep(self._random.uniform(0, 0.5))
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate()

    def damage(self):
        for place in (".barkwave/store", ".barkwave/jobs", "results"):
            files = sorted(file for file in (self._root / place).rglob("*") if file.is_file())
            for file in self._random.sample(files, min(3, len(files))):
                content, status = file.read_bytes(), file.stat()
                half = content[: len(content) // 2]
                file.write_bytes(self._random.choice([half, half.ljust(len(content), b"\0")]))
                if self._random.random() < 0.5:  # A failing disk leaves the time as it was.
                    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
                if self._random.random() < 0.2:
                    file.unlink()

    def prune(self):
        call(self._root, "barkwave", "prune")


@pytest.mark.xdist_group("histories")  # They share a first commit, and cold runs.
def test_any_history_ends_as_a_cold_run(seed, tmp_path, tmp_path_factory):
    if not (first := tmp_path_factory.getbasetemp() / "first commit").exists():
        create_project(first / "project")
        write_corpus(first / "project/data/calls")
        write_noise(first / "project/data/noise")
        write_params(first / "project", tiny_params())
        call(first / "project", "dvc", "remote", "add", "--default", "team", "../remote")
        History(first / "project", seed).record()
    project = shutil.copytree(first, tmp_path / "copy") / "project"

    history = History(project, seed)
    events = [name for name in vars(History) if not name.startswith("_")]
    for event in random.Random(f"events {seed}").choices(events, k=EVENTS_A_HISTORY):
        print(event)
        getattr(history, event)()
    snakemake(project)

    state = tuple((project / file).read_bytes() for file in ("params.yaml", SWAPPED))
    if state not in COLD_RUNS:
        COLD_RUNS[state] = cold_run(project, tmp_path / "cold")
    assert published(project) == COLD_RUNS[state]
