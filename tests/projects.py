"""Tiny projects, driven through the real programs."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
import yaml

from barkwave.project import TEMPLATE

RATE = 8000


def write_call(path, pitch, seed, seconds=3.0):
    """Chirps around `pitch`, over a faint hiss."""
    random = np.random.default_rng(seed)
    time = np.arange(int(seconds * RATE)) / RATE
    gate = np.sin(2 * np.pi * random.uniform(2, 4) * time) > 0
    tone = np.sin(2 * np.pi * pitch * random.uniform(0.9, 1.1) * time + 20 * np.sin(9 * time))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, 0.4 * gate * tone + 0.01 * random.standard_normal(len(time)), RATE)


def write_corpus(folder, recordings=3):
    for number, (label, pitch) in enumerate({"crow": 800, "owl": 650, "wren": 1000}.items()):
        for take in range(recordings):
            write_call(folder / label / f"{take}.wav", pitch, seed=[number, take])
    return folder


def write_noise(folder, scenes=("hiss",), seed=0):
    for number, scene in enumerate(scenes):
        (folder / scene).mkdir(parents=True, exist_ok=True)
        noise = 0.1 * np.random.default_rng([seed, number]).standard_normal(4 * RATE)
        soundfile.write(folder / scene / "take.wav", noise, RATE)
    return folder


def tiny_params(**study):
    """Parameters for `write_corpus` in data/calls and `write_noise` in data/noise."""
    recipe = {"enhancer": "stsa", "classifier": {"name": "forest", "trees": 10}}
    defaults = {
        "corpus": "data/calls",
        "clips": {"seconds": 0.5, "per_recording": 4},
        "noise": {"test": "data/noise", "snr_db": [-10, 10]},
        "paper": "a",
        "recipes": {"mfcc-rf": recipe | {"feature": "mfcc"}},
    }
    return {"seed": 0, "run": ["animals"], "studies": {"animals": defaults | study}}


def make_project(root, params=None):
    shutil.copy(TEMPLATE / "Snakefile", root)
    shutil.copytree(TEMPLATE / "profiles", root / "profiles")
    write_corpus(root / "data" / "calls")
    write_noise(root / "data" / "noise")
    write_params(root, params or tiny_params())
    return root


def write_params(root, params):
    (root / "params.yaml").write_text(yaml.safe_dump(params, sort_keys=False), encoding="utf-8")


def call(root, *command, check=True, **variables):
    """Run one of this environment's programs; the result's `stdout` holds both streams."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [str(word) for word in command],
        cwd=root,
        env=os.environ | {"PATH": path} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert not check or result.returncode == 0, result.stdout
    return result


def snakemake(root, *arguments, cores=2, **options):
    return call(root, "snakemake", "--cores", cores, *arguments, **options)


def edit_params(root, change):
    """Apply `change` to the study `animals`."""
    params = yaml.safe_load((root / "params.yaml").read_bytes())
    change(params["studies"]["animals"])
    write_params(root, params)


def published(root):
    """The content of each file under results/, shared artifacts aside."""
    files = (path for path in (root / "results").rglob("*") if path.is_file())
    contents = {path.relative_to(root / "results").as_posix(): path for path in files}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in contents.items()
        if not name.startswith("cache/")
    }


def rules_run(result):
    """The stages of which a job ran."""
    return set(re.findall(r"^\S+: (\w+) .*: \d+ made in ", result.stdout, re.M))


def computed(result):
    """The stages of which a job computed something."""
    return set(re.findall(r"^\S+: (\w+) .*: [1-9]\d* made in ", result.stdout, re.M))


def cold_run(root, folder, *targets, **variables):
    """What the same parameters and recordings publish where nothing was ever run."""
    folder.mkdir()
    for name in ("Snakefile", "params.yaml"):
        shutil.copy(root / name, folder)
    for name in ("profiles", "data"):
        shutil.copytree(root / name, folder / name)
    snakemake(folder, *targets, **variables)
    return published(folder)
