"""Classifiers against scikit-learn's, on one band of the size that the `animals` study trains."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from timing import Race

from barkwave.classify.forest import Forest
from barkwave.classify.svm import SVM
from barkwave.features.projection import SpectrogramProjection

CLASSES, TRAIN, TEST, TREES = 40, 780, 2000, 100


def races(clips: np.ndarray, sample_rate: int) -> Iterator[Race]:
    # Each class is one clip's projection, started at a random frame and roughened.
    rng = np.random.default_rng(0)
    feature = SpectrogramProjection(sample_rate=sample_rate)
    frames, components = feature.shape(clips.shape[1])
    calls = feature.transform(clips[:CLASSES])
    labels = np.arange(TRAIN + TEST) % CLASSES
    rows = np.stack([np.roll(calls[label], components * rng.integers(frames)) for label in labels])
    rows += 0.1 * rows.std() * rng.standard_normal(rows.shape, dtype=np.float32)
    train, tests = (rows[:TRAIN], labels[:TRAIN]), rows[TRAIN:]

    forests = Forest(trees=TREES), RandomForestClassifier(TREES, max_features=5, random_state=0)
    machines = SVM(), make_pipeline(StandardScaler(), SVC(C=10, gamma="auto"))
    for step, pair, target in [("Forest fit", forests, 8), ("SVM fit", machines, 2)]:
        ours, peer = (partial(model.fit, *train) for model in pair)
        yield Race(step, ours, "scikit-learn", peer, TRAIN, target)
    for name, pair, target in [("Forest", forests, 2), ("SVM", machines, 2)]:
        ours, peer = (partial(model.fit(*train).predict, tests) for model in pair)
        yield Race(f"{name} predict", ours, "scikit-learn", peer, TEST, target)
