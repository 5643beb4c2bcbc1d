"""`barkwave init`, and the wheel that carries its template."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import yaml
from projects import call, snakemake, write_corpus, write_noise

from barkwave.errors import BarkwaveError
from barkwave.project import create_project

ROOT = Path(__file__).parents[2]


def test_a_wheel_makes_a_project_that_runs(tmp_path, monkeypatch):
    build = sys.executable, "-m", "hatchling", "build", "--directory", tmp_path, "--target"
    call(ROOT, *build, "sdist")  # the long way round, as `python -m build` takes it
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "source")
    call(next(tmp_path.glob("source/*")), *build, "wheel")
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site-packages")
    static = [*ROOT.glob("src/barkwave/review/static/*"), ROOT / "src/barkwave/report/style.html"]
    assert all((tmp_path / "site-packages" / e.relative_to(ROOT / "src")).exists() for e in static)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    corpus = write_corpus(tmp_path / "calls")
    call(tmp_path, "barkwave", "init", "study", "--corpus", corpus)
    snakemake(tmp_path / "study", "results/animals/clips.csv")
    assert "owl/0.wav" in (tmp_path / "study/results/animals/clips.csv").read_text()
    assert "studies" in call(tmp_path / "study", "dvc", "stage", "list").stdout
    rules = call(tmp_path, sys.executable, "-c", "import barkwave.project as p; print(p.WORKFLOW)")
    assert rules.stdout.startswith(str(tmp_path / "site-packages"))


def test_init_points_animals_and_field_at_the_users_folders(tmp_path):
    root = tmp_path / "study"
    inside, outside = write_corpus(root / "data" / "鳥 calls"), write_noise(tmp_path / "noise")
    create_project(root, corpus=inside, noise=outside)
    studies = yaml.safe_load((root / "params.yaml").read_bytes())["studies"]
    for name in ("animals", "field"):
        assert studies[name]["corpus"] == "./data/鳥 calls"
        assert studies[name]["noise"]["test"] == str(outside)
    assert studies["fish"]["corpus"] == "demo"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(BarkwaveError, match="exists already"):
        create_project(tmp_path)
    assert (tmp_path / "params.yaml").read_text() == "mine"
    assert not (tmp_path / "Snakefile").exists()
