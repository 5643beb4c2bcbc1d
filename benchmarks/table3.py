"""All of Table 3, cold, against a plain clip-by-clip script."""

import time
from pathlib import Path

import librosa
import numpy as np
from noisereduce import reduce_noise
from references import packets, rivals
from sklearn.ensemble import RandomForestClassifier
from spectral import mel_settings, spafe_pncc
from trial import animals, scratch_project, snakemake, store_gb

from barkwave.features import MFCC, PNCC
from barkwave.study.store import Store

SAMPLED_TREES = 50
ROUNDS = 2


def run(options) -> None:
    """all of Table 3 against a plain script."""
    with scratch_project(options.corpus, options.noise):
        # An empty cache for numba too, so that compiling counts.
        ours = snakemake("results/table3.csv", NUMBA_CACHE_DIR=str(Path("numba").resolve()))
        print(f"barkwave: {ours.seconds:.0f} s on 2 cores, largest process {ours.peak_gb:.2f} GB,")
        print(f"  cache {store_gb():.2f} GB")
        plain = plain_seconds(animals())
    print(f"plain script: {plain:.0f} s on 1 core, scaled from the training clips and")
    print(f"  {SAMPLED_TREES} trees a forest; decoding and mixing are not counted")
    print(f"ratio: {plain / ours.seconds:.1f}×, or {plain / 2 / ours.seconds:.1f}× were the script")
    print("  to use both cores perfectly")


def versions(options) -> None:
    """a cold Table 3 beside that of the checkout named by --earlier."""
    earlier = {"PYTHONPATH": str(options.earlier.resolve() / "src")}
    seconds = {"earlier": [], "now": []}
    for name in ROUNDS * list(seconds):
        with scratch_project(options.corpus, options.noise):
            variables = {"NUMBA_CACHE_DIR": str(Path("numba").resolve())}
            cost = snakemake(
                "results/table3.csv", **variables, **earlier if name == "earlier" else {}
            )
            seconds[name].append(cost.seconds)
            print(f"{name}: {cost.seconds:.1f} s, {cost.peak_gb:.2f} GB, cache {store_gb():.2f} GB")
            print(Path("results/table3.csv").read_text(), flush=True)
    print(f"now takes {sum(seconds['now']) / sum(seconds['earlier']):.2f} times as long")


def plain_seconds(graph) -> float:
    clips = np.concatenate([Store().get(shard.frames)["audio"] for shard in graph.shards])
    tested = graph.in_fold(0)
    training, labels = clips[graph.table.index[~tested]], graph.table["label"][~tested]
    test_clips = tested.sum() * len(graph.conditions)
    plain_features(training[0])  # librosa compiles on first use

    start = time.perf_counter()
    features = [np.array(each) for each in zip(*map(plain_features, training), strict=True)]
    hearing = (time.perf_counter() - start) / len(training) * (len(training) + test_clips)

    fitting = predicting = 0.0
    for rows in features:
        start = time.perf_counter()
        forest = RandomForestClassifier(SAMPLED_TREES, max_features=5).fit(rows, labels)
        fitted = time.perf_counter()
        forest.predict_proba(rows)
        fitting += fitted - start
        predicting += (time.perf_counter() - fitted) / len(rows) * test_clips
    trees = graph.recipes["bsp-rf"].classifier.settings["trees"]
    return hearing + (fitting + predicting) * trees / SAMPLED_TREES * graph.study.repeats


def plain_features(clip: np.ndarray) -> list[np.ndarray]:
    """What each of the 21 forests gets."""
    clip = reduce_noise(y=clip / np.abs(clip).max(), sr=8000, stationary=True)
    mfcc = librosa.feature.mfcc(y=clip, n_mfcc=12, **mel_settings(MFCC())).T
    (pncc,) = spafe_pncc(PNCC(), [clip])
    cepstra = [np.concatenate([each.mean(axis=0), each.std(axis=0)]) for each in (mfcc, pncc)]
    parts = [*packets.bark_projection(clip), packets.projection(clip), rivals.spd(clip), *cepstra]
    return [np.nan_to_num(np.ravel(part)) for part in parts]
