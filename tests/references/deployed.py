"""Tiny studies whose models are built in process, and recordings to scan with them."""

import numpy as np
import soundfile
from projects import tiny_params

from barkwave.deploy.build import model_file
from barkwave.deploy.container import read_contents, to_bytes
from barkwave.study.graph import Graph
from barkwave.study.params import load_params
from barkwave.study.steps.thresholds import PRECISIONS, Calibration
from barkwave.study.store import Store

SCANNER = {"feature": "mfcc", "classifier": {"name": "forest", "trees": 60, "candidates": "sqrt"}}
PITCHES = {"crow": 800, "owl": 650, "wren": 1000}


def graph_of(recipes, **study):
    noise = {"test": "data/noise", "train": "data/training", "snr_db": [0]}
    params = load_params(tiny_params(**{"recipes": recipes, "noise": noise} | study))
    return Graph("animals", params.studies["animals"], params.seed)


def save(artifact, path):
    path.write_bytes(Store().get(artifact))
    return path


def fold_model(graph, name, path):
    """The model that the study tested on its first fold, as a file."""
    fits = [graph.model(member, fold=0) for member, _ in graph.recipes[name].members]
    halves = np.full(len(graph.labels), 0.5)
    calibration = Calibration(
        halves, ((0.5,) * len(PRECISIONS),) * len(halves), halves, halves, 0 * halves
    )
    return save(model_file(graph, name, fits, calibration, {}), path)


def changed(model, path, **keys):
    """A copy of a model file with other keys in its header."""
    header, arrays, _ = read_contents(model)
    path.write_bytes(to_bytes(header.model_dump() | keys, arrays))
    return path


def soundscape(seconds, calls, rate=8000, seed=0):
    """Hiss, with `calls` as (start, end, label) that sound like `projects.write_call`'s."""
    time = np.arange(int(seconds * rate)) / rate
    audio = 0.01 * (rate / 8000) ** 0.5 * np.random.default_rng(seed).standard_normal(len(time))
    for start, end, label in calls:
        gate = (time >= start) & (time < end) & (np.sin(2 * np.pi * 3 * (time - start)) > 0)
        audio += 0.4 * gate * np.sin(2 * np.pi * PITCHES[label] * time + 20 * np.sin(9 * time))
    return audio


def record(path, audio, rate=8000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio, rate, **options)
    return path
