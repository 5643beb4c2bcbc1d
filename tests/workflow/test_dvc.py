"""Snakemake, DVC and git together, as a team uses them."""

import hashlib
import json
import shutil
from functools import partial
from pathlib import Path

import pytest
import yaml
from projects import (
    call,
    cold_run,
    computed,
    edit_params,
    published,
    rules_run,
    snakemake,
    tiny_params,
    write_call,
    write_corpus,
    write_noise,
    write_params,
)

import barkwave

PACKAGE = Path(barkwave.__file__).parent


def commit(root, message):
    call(root, "git", "add", "--all")
    call(root, "git", "commit", "--quiet", "--message", message)


def set_trees(root, trees):
    edit_params(root, lambda study: study["recipes"]["mfcc-rf"]["classifier"].update(trees=trees))


def own_copy(kind, tmp_path):
    """A project, and the copy of the package that it runs on."""
    root = tmp_path / "project"
    if kind == "checkout":
        unwanted = shutil.ignore_patterns(".git", ".venv", ".*cache", ".barkwave", ".snakemake")
        shutil.copytree(PACKAGE.parent.parent, root, symlinks=True, ignore=unwanted)
        for leftover in ("results", "metrics", "data", ".dvc/cache", ".dvc/tmp"):
            shutil.rmtree(root / leftover, ignore_errors=True)
        (root / "dvc.lock").unlink(missing_ok=True)
        call(root, "git", "init", "--quiet")
        return root, root / "src" / "barkwave"
    package = shutil.copytree(PACKAGE, tmp_path / "site-packages" / "barkwave")
    call(tmp_path, "barkwave", "init", root, PYTHONPATH=str(package.parent))
    return root, package


@pytest.mark.parametrize("kind", ["checkout", "init"])
def test_results_are_never_stale(kind, tmp_path, monkeypatch):
    root, package = own_copy(kind, tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    build = partial(call, root, "dvc", "repro") if kind == "checkout" else partial(snakemake, root)
    calls = write_corpus(root / "data" / "calls", recordings=4)
    write_noise(root / "data" / "noise")
    write_params(root, tiny_params())
    call(root, "dvc", "add", "data/calls", "data/noise")
    call(root, "dvc", "repro")
    commit(root, "First")
    first = published(root)

    method = package / "features" / "mfcc.py"
    original = method.read_text()
    method.write_text(
        f"{original}\n\n_before = MFCC._transform\n"
        "MFCC._transform = lambda self, clips: _before(self, clips).round()\n"
    )
    shutil.rmtree(root / ".snakemake")
    assert computed(build()) == {"features", "classify", "report"}
    assert published(root)["animals/predictions.parquet"] != first["animals/predictions.parquet"]

    if kind == "init":  # From here on, the two kinds differ in nothing but their commits.
        return

    write_call(calls / "owl" / "new.wav", 650, seed=70)
    write_call(calls / "wren" / "0.wav", 1000, seed=71)
    (calls / "crow" / "0.wav").unlink()
    edit_params(root, lambda study: study["noise"].update(snr_db=[0]))
    snakemake(root)
    second = published(root)
    assert second == cold_run(root, tmp_path / "cold")

    call(root, "dvc", "add", "data/calls")
    assert not computed(call(root, "dvc", "repro"))
    commit(root, "Second")
    for revision, expected in (("HEAD~", first), ("-", second)):
        call(root, "git", "checkout", "--quiet", revision)
        call(root, "dvc", "checkout")
        assert published(root) == expected
        assert not computed(build())
        assert published(root) == expected


def hand_over(repository, theirs):
    """Build, push, and have a teammate clone and pull."""
    call(repository, "dvc", "repro")
    commit(repository, "Results")
    call(repository, "dvc", "push")
    call(repository, "git", "clone", "--quiet", ".", theirs)
    call(theirs, "dvc", "pull")
    assert published(theirs) == published(repository)
    assert not rules_run(call(theirs, "dvc", "repro"))
    assert call(theirs, "git", "status", "--short").stdout == ""


def test_a_team_shares_a_folder_remote(repository, tmp_path):
    ours, theirs = repository, tmp_path / "elsewhere" / "theirs"
    call(ours, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    hand_over(ours, theirs)
    set_trees(theirs, 1)
    assert computed(call(theirs, "dvc", "repro")) == {"classify", "report"}
    assert published(theirs) != published(ours)

    changes = json.loads(call(theirs, "dvc", "metrics", "diff", "--json").stdout)
    assert any(change["diff"] for change in changes["metrics/accuracy.json"].values())
    call(theirs, "dvc", "plots", "diff", "--out", tmp_path / "plots")
    assert "animals/mfcc-rf" in (tmp_path / "plots" / "index.html").read_text()
    commit(theirs, "One tree")
    call(theirs, "dvc", "push")

    # Meanwhile we try something with plain Snakemake, and then take their work.
    set_trees(ours, 3)
    snakemake(ours)
    tried = published(ours)
    call(ours, "git", "checkout", "params.yaml")
    call(ours, "git", "pull", "--quiet", theirs)
    call(ours, "dvc", "pull")
    assert published(ours) == published(theirs)

    setting = "studies.animals.recipes.mfcc-rf.classifier.trees=3"
    assert not computed(call(ours, "dvc", "exp", "run", "--name", "three", "-S", setting))
    assert published(ours) == tried
    assert "three" in call(ours, "dvc", "exp", "list").stdout
    assert call(ours, "dvc", "config", "core.analytics").stdout.strip() == "false"


def test_no_command_loses_a_model_or_a_users_output(repository, tmp_path):
    ours, theirs = repository, tmp_path / "theirs"
    params = yaml.safe_load((ours / "params.yaml").read_bytes())
    frogs = write_corpus(tmp_path / "frogs")
    params["studies"]["frogs"] = params["studies"]["animals"] | {"corpus": str(frogs)}
    params["studies"]["frogs"]["noise"] = {"test": None, "train": None}
    write_params(ours, params)
    with (ours / "Snakefile").open("a") as snakefile:
        snakefile.write(
            '\nrule own:\n    output: "results/my notes.txt"\n    shell: "date > {output:q}"'
        )
    call(ours, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    call(ours, "dvc", "repro")
    commit(ours, "Results")

    model, notes = "frogs/models/mfcc-rf.barkwave", "my notes.txt"
    snakemake(ours, f"results/{model}", "own")
    before = published(ours)
    call(ours, "dvc", "checkout")
    assert published(ours) == before and {model, notes} <= before.keys()
    with (ours / ".dvcignore").open("a") as ignored:
        ignored.write("*.tmp\n")
    call(ours, "dvc", "repro")
    assert (ours / ".dvcignore").read_text() == "*.tmp\n"
    commit(ours, "A model")
    call(ours, "dvc", "push")

    frogs.rename(tmp_path / "unplugged")  # A teammate lacks that corpus.
    call(ours, "git", "clone", "--quiet", ".", theirs)
    call(theirs, "dvc", "pull")
    assert "frogs cannot run here" in call(theirs, "dvc", "repro").stdout
    assert call(theirs, "git", "status", "--short").stdout == "" and published(theirs) == before

    write_call((tmp_path / "unplugged").rename(frogs) / "owl/new.wav", 650, seed=70)
    assert f"{model} is out of date" in call(ours, "dvc", "repro").stdout
    assert published(ours) == before


def test_a_damaged_remote_is_not_believed(repository, tmp_path):
    theirs = tmp_path / "theirs"
    call(repository, "dvc", "remote", "add", "--default", "team", tmp_path / "remote")
    call(repository, "dvc", "repro")
    commit(repository, "Results")
    call(repository, "dvc", "push")
    content = (repository / "results/animals/accuracy.csv").read_bytes()
    md5 = hashlib.md5(content).hexdigest()
    (damaged,) = tmp_path.glob(f"remote/**/{md5[:2]}/{md5[2:]}")
    damaged.unlink()
    damaged.write_bytes(content[:100])

    call(repository, "git", "clone", "--quiet", ".", theirs)
    call(theirs, "dvc", "pull")
    assert "is damaged" in call(theirs, "dvc", "repro").stdout
    assert published(theirs) == published(repository)
    shutil.rmtree(theirs / "results")
    call(theirs, "dvc", "pull")
    assert published(theirs) == published(repository)


@pytest.mark.servers
def test_a_team_shares_an_s3_remote(repository, tmp_path, s3_endpoint):
    call(repository, "dvc", "remote", "add", "--default", "team", "s3://barkwave/cache")
    call(repository, "dvc", "remote", "modify", "team", "endpointurl", s3_endpoint)
    hand_over(repository, tmp_path / "theirs")
