"""Mean AP by recording from a few files a species. Run by hand, in a folder for its cache.

Files are drawn at random for each label, and the recipes of `field` learn from all that these
hold. They are tested on all the other files. Cached features serve every draw.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.metrics import average_precision_score

from barkwave.classify.blend import blend
from barkwave.core.truth import ABSENT
from barkwave.study.graph import Condition, Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store

PARAMS = Path(__file__).resolve().parent.parent / "params.yaml"


def graph_of(args: argparse.Namespace) -> Graph:
    study = yaml.safe_load(args.params.read_text(encoding="utf-8"))["studies"]["field"]
    study |= {
        "corpus": str(args.corpus),
        "embedding_model": args.model,
        "noise": {"test": None, "train": str(args.noise_train)},
    }
    for name, recipe in study["recipes"].items():
        recipe["enabled"] = name in args.recipes
    return Graph("field", load_params({"studies": {"field": study}}).studies["field"], 0)


def drawn(holds: pd.DataFrame, count: int, seed: int) -> set[str]:
    random = np.random.default_rng(seed)
    having = (holds.index[holds[label]] for label in holds)
    return {file for files in having for file in random.choice(files, count, replace=False)}


def scores_of(graph: Graph, name: str, training: np.ndarray, seed: int, store: Store) -> np.ndarray:
    scores, weights = [], []
    for member, weight in graph.recipes[name].members:
        model = graph.training.fit(graph.bind(member), training, seed)
        scores.append(store.get(graph.scores(model, ~training, Condition())))
        weights.append(store.get(model.weight(weight)))
    return blend(scores, weights, presence=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("noise_train", type=Path)
    parser.add_argument("--files", type=int, default=2, help="to draw for each label")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--model", default="birdnet-2.4")
    parser.add_argument("--params", type=Path, default=PARAMS)
    parser.add_argument(
        "--recipes", nargs="+", default=["pretrained", "adapted", "robust-embedding"]
    )
    args = parser.parse_args()
    graph, store = graph_of(args), Store()
    paths = graph.table["path"].to_numpy()
    holds = pd.DataFrame(store.get(graph.detection.states) > ABSENT).groupby(paths).any()
    results = []
    for seed in range(args.draws):
        training = np.isin(paths, list(files := drawn(holds, args.files, seed)))
        row = {"training files": len(files), "test files": len(holds) - len(files)}
        for name in args.recipes:
            scores = pd.DataFrame(scores_of(graph, name, training, seed, store))
            best = scores.groupby(paths[~training]).max()
            truth = holds.loc[best.index]
            each = [average_precision_score(truth[n], best[n]) for n in truth if truth[n].any()]
            row[name] = np.mean(each)
        results.append(row)
    table = pd.DataFrame(results, dtype=float).rename_axis("seed")
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
