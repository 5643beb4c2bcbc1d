"""The studies of params.yaml, shrunk so that their outputs build in process."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from snakemake.utils import update_config

from barkwave.project import TEMPLATE
from barkwave.report.papers.exhibits import exhibits
from barkwave.study.artifact import closure
from barkwave.study.graph import Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store

ROOT = Path(__file__).parents[1]


PAPERS = {"animals": "a", "fish": "b", "underwater": "c", "birds": "d"}


LABELS = ["crow", "owl", "wren"]


FORESTS = {f"{name}-rf": {"classifier": {"trees": 5}} for name in ("bsp", "spd", "pncc", "mfcc")}


SMALL = {
    "animals": {
        "clips": {"seconds": 0.5, "per_recording": 4},
        "repeats": 2,
        "paper": {"components": [1, 3], "enhancers": ["none", "wiener", "stsa"]},
        "recipes": FORESTS | dict.fromkeys(["projection-rf", "mp-svm", "pc-svm"]),
    },
    "fish": {
        "clips": {"seconds": 0.5},
        "paper": {"validation_folds": 3},
        "recipes": dict.fromkeys(["linear-svm", "quadratic-svm", "tree", "naive-bayes", "forest"])
        | {"knn": {"classifier": {"neighbours": 1, "scale": False}}},
    },
    "underwater": {
        "split": {"folds": 2},
        "repeats": 2,
        "recipes": {"packet-cnn": {"classifier": {"epochs": 2, "hold": 2}}},
    },
    "birds": {
        "paper": {"learning_rates": [0.001, 1e-9]},
        "recipes": {"mel-cnn": {"classifier": {"epochs": 6, "batch": 4}}},
    },
}


def study_of(name, *overrides):
    config = yaml.safe_load((TEMPLATE / "params.yaml").read_text(encoding="utf-8"))
    for override in overrides:
        update_config(config["studies"][name], override)
    return load_params(config).studies[name]


def graph_of(name, **override):
    data = {"corpus": "calls", "noise": {"test": "noise", "snr_db": [10, -8]}}
    return Graph(name, study_of(name, data, SMALL[name], override), 0)


def made(graph, file):
    return exhibits(graph.study)[file].view(graph)


def table(graph, file):
    return pd.read_csv(io.BytesIO(Store().get(made(graph, file))))


def stored(artifact, stage):
    return {each.key for each in closure([artifact]) if each.stage == stage and each.suffix}


def percent(rows):
    return 100 * np.mean(rows["label"] == rows["predicted"])


def predictions(graph, recipe, *conditions):
    return Store().get(graph.predictions({recipe: graph.recipes[recipe]}, conditions))


def predicted(**runs):
    """A table of predictions from name=[(repeat, label, predicted, count), ...]."""
    rows = [(name, *row[:3]) for name, each in runs.items() for row in each for _ in range(row[3])]
    frame = pd.DataFrame(rows, columns=["recipe", "repeat", "label", "predicted"])
    kinds = dict.fromkeys(["label", "predicted"], pd.CategoricalDtype(list("abcd")))
    return frame.astype(kinds | {"recipe": "category"}).assign(fold=0, clip=frame.index)
