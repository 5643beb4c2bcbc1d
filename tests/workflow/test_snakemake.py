import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import yaml
from projects import call, computed, edit_params, published, rules_run, snakemake

from barkwave.project import TEMPLATE

TABLE3 = "results/table3.csv"
STAGES = ["resample", "frame", "split", "mix", "enhance", "features", "classify", "report"]
OWN_FEATURE = """
import numpy as np
from barkwave.transformer import ClipTransformer

class Mine(ClipTransformer):
    def shape(self, samples):
        return (7,)

    def _transform(self, clips):
        return np.abs(np.fft.rfft(clips, 64))[:, 4:][:, :7]
"""
OWN_RULE = """
rule width:
    input:
        "results/{study}/features/{recipe}/hiss_-10.npz",
    output:
        "results/{study}/width-{recipe}.txt",
    shell:
        "python -c 'import numpy; print(numpy.load(\\"{input}\\")[\\"shape\\"][0])' > {output}"
"""


def test_the_demo_gives_the_same_table_on_1_and_8_cores(project, tmp_path):
    shutil.copy(TEMPLATE / "params.yaml", project)
    few = {"classifier": {"trees": 10}}
    small = {
        "demo": {"classes": 8, "recordings": 6},
        "repeats": 1,
        "noise": {"snr_db": [5]},
        "recipes": dict.fromkeys(["bsp-rf", "spd-rf", "projection-rf", "pncc-rf", "mfcc-rf"], few),
    }
    (project / "small.yaml").write_text(yaml.safe_dump({"studies": {"animals": small}}))
    other = shutil.copytree(project, tmp_path / "other")
    snakemake(project, TABLE3, "--configfile", "small.yaml", cores=1)
    snakemake(other, TABLE3, "--configfile", "small.yaml", cores=8)
    assert published(project) == published(other)

    table = pd.read_csv(project / TABLE3, index_col="noise")
    assert list(table) == ["bsp", "spd", "projection", "pncc", "mfcc"]
    assert set(table.index) == {"water", "wind", "traffic", "babble", "mean"}
    assert (table.loc["mean"] > 100 / 8).all()
    assert "synthetic" in call(project, "barkwave", "show", TABLE3).stdout.lower()


def test_nothing_is_done_twice(project):
    snakemake(project, TABLE3)
    first = published(project)

    edit_params(project, lambda study: study["recipes"]["mfcc-rf"]["classifier"].update(trees=1))
    assert rules_run(snakemake(project, TABLE3)) == {"classify", "report"}
    assert published(project) != first

    edit_params(project, lambda study: study["recipes"]["mfcc-rf"]["classifier"].update(trees=10))
    shutil.rmtree(project / ".snakemake")
    assert not rules_run(snakemake(project, TABLE3))
    assert published(project) == first

    for file in project.rglob("*"):
        file.touch()
    assert "Nothing to be done" in snakemake(project, TABLE3).stdout

    (project / TABLE3).write_text("edited by hand")
    (project / "results/animals/clips.csv").unlink()
    assert not rules_run(snakemake(project, TABLE3))
    assert published(project) == first


def test_snakemake_sees_and_steers_every_stage(project):
    def due(*options):
        return set(
            re.findall(r"^rule (\w+):", snakemake(project, TABLE3, "-n", *options).stdout, re.M)
        )

    drawn = snakemake(project, TABLE3, "--rulegraph").stdout
    assert set(re.findall(r'label = "(\w+)"', drawn)) == {*STAGES, "publish"}
    assert "animals/features/mfcc/" in snakemake(project, TABLE3, "--summary").stdout
    assert not (project / ".barkwave/store").exists()

    assert computed(snakemake(project, TABLE3, "--until", "features")) == set(STAGES[:6])
    assert due() == {"frame", "classify", "report", "publish"}  # Only reports need the bands.
    said = snakemake(project, TABLE3).stdout
    assert "animals: classify mfcc-rf, fit 1 of 1: " in said
    assert re.search(r"animals: .*mfcc.* \d+\.\d%", said) and said.endswith(f"See {TABLE3}\n")
    first = published(project)
    assert due() == set() and "pending" not in snakemake(project, TABLE3, "--summary").stdout

    assert due("--forceall") == {*STAGES, "publish"}
    assert computed(snakemake(project, TABLE3, "--forcerun", "features")) == set(STAGES[5:])
    assert published(project) == first

    (job,) = project.glob(".barkwave/jobs/animals/features/*/*")
    before = job.read_bytes()
    job.unlink()
    call(project, "python", "-m", "barkwave.runner.worker", job.relative_to(project), "by-hand.log")
    assert job.read_bytes() == before


def test_a_users_rule_and_method_join_the_workflow(project):
    (project / "methods").mkdir()
    (project / "methods/mine.py").write_text(OWN_FEATURE)
    with (project / "Snakefile").open("a") as snakefile:
        snakefile.write(OWN_RULE)
    mine = {"feature": "methods.mine:Mine", "classifier": "sklearn.ensemble:ExtraTreesClassifier"}
    edit_params(project, lambda study: study["recipes"].update(mine=mine))
    width = project / "results/animals/width-mine.txt"
    assert "classify" not in rules_run(snakemake(project, width.relative_to(project)))
    assert width.read_text() == "7\n"

    (project / "methods/mine.py").write_text(OWN_FEATURE.replace("7", "9"))
    again = snakemake(project, width.relative_to(project))
    assert rules_run(again) == {"features", "report"} and width.read_text() == "9\n"
    snakefile = project / "Snakefile"
    snakefile.write_text(snakefile.read_text().replace("[0])", "[0] + 1)"))
    assert not rules_run(snakemake(project, width.relative_to(project)))
    assert width.read_text() == "10\n"
    snakemake(project)
    assert width.exists() and "mine" in (project / "results/animals/accuracy.csv").read_text()


def test_damage_is_named_and_mended(project):
    snakemake(project, TABLE3)
    first = published(project)
    seen, unseen = sorted(project.glob(".barkwave/store/features/*"))[:2]
    for file in (seen, unseen):
        content, status = file.read_bytes(), file.stat()
        file.write_bytes(content[: len(content) // 2].ljust(len(content), b"\0"))
    os.utime(unseen, ns=(status.st_atime_ns, status.st_mtime_ns))  # as a failing disk would
    said = snakemake(project, TABLE3).stdout
    assert all(f"{file.relative_to(project)} is damaged" in said for file in (seen, unseen))
    assert unseen.read_bytes() == content and published(project) == first


def test_prune_frees_only_what_no_study_uses(project):
    def stored_bytes():
        return sum(file.stat().st_size for file in project.glob(".barkwave/store/*/*"))

    snakemake(project, TABLE3)
    edit_params(project, lambda study: study["noise"].update(snr_db=[10]))
    snakemake(project, TABLE3)
    before = stored_bytes()
    said = call(project, "barkwave", "prune").stdout
    assert stored_bytes() < before
    assert f"freed {before - stored_bytes():,} bytes" in said and "dvc gc" in said
    edit_params(project, lambda study: study["recipes"]["mfcc-rf"]["classifier"].update(trees=1))
    assert rules_run(snakemake(project, TABLE3)) == {"classify", "report"}

    (project / "data/calls").rename(project / "data/unplugged")
    assert "Nothing was pruned" in call(project, "barkwave", "prune", check=False).stdout


def test_bad_files_are_named_and_the_rest_go_on(project):
    (project / "data/calls/owl/broken.wav").write_text("not audio")
    soundfile.write(project / "data/calls/wren/silent.wav", np.zeros(8000), 8000)
    said = snakemake(project, TABLE3).stdout
    skipped = pd.read_csv(project / "results/animals/skipped.csv")
    assert set(skipped["path"]) == {"owl/broken.wav", "wren/silent.wav"}
    assert all(path in said for path in skipped["path"])
    assert pd.read_csv(project / "results/animals/clips.csv")["path"].nunique() == 9


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda root: shutil.rmtree(root / "data/calls"), "data/calls"),
        (lambda root: (root / "data/calls/lark").mkdir(), "lark"),
        (lambda root: (root / "data/calls/owl/0.wav").unlink(), "'owl' has 2"),
        (lambda root: edit_params(root, lambda study: study.update(repeat=2)), "'repeats'"),
    ],
    ids=["missing folder", "empty class", "few groups", "unknown key"],
)
def test_bad_input_gets_one_message_before_any_work(project, spoil, words):
    spoil(project)
    result = snakemake(project, TABLE3, check=False)
    assert result.returncode == 1 and words in result.stdout
    assert result.stdout.count("barkwave: ") == 1 and "Traceback" not in result.stdout
    assert not (project / ".barkwave/store").exists()


def test_a_misspelt_target_is_answered_with_what_there_is(project):
    result = snakemake(project, "results/animals/models/mfcc.barkwave", check=False)
    assert result.returncode == 1 and "did you mean 'mfcc-rf'" in result.stdout


def test_the_workflow_lints(project):
    lints = re.findall(r"^ +\* (.+):$", snakemake(project, "--lint", check=False).stdout, re.M)
    # All rules run in barkwave's own environment, whose versions are part of each key.
    assert set(lints) == {"Specify a conda environment or container for each rule."}
