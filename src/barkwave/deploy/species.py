"""A model from a list of species alone: a pretrained model as it ships, held to that list."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from barkwave.classify.pretrained import Pretrained
from barkwave.core.files import atomically
from barkwave.core.truth import Truth
from barkwave.corpus.table import clean
from barkwave.corpus.windows import Framing
from barkwave.deploy.pack import Fitted, packed
from barkwave.errors import BarkwaveError
from barkwave.features.embedding import Embedding
from barkwave.pretrained.classes import listed, match, read_names
from barkwave.pretrained.known import Kind
from barkwave.pretrained.network import open_network
from barkwave.study.recipe import Recipe

FACTS = ("scientific name", "common name")
#: `predict` scores this many of a file's windows: the loudest, above the rumble.
LOUDEST, RUMBLE_HZ = 10, 300.0


def species_model(
    pretrained: Path | str, species: Iterable[str], out: Path | str, threshold: float | None = None
) -> list[str]:
    """Write a model file that scans for `species`, and return its labels.

    `pretrained` is a model's name or file. `threshold` replaces the one that its makers use.
    """
    if (out := Path(out)).exists():
        raise BarkwaveError(f"{out} exists already. Choose another name, or delete it.")
    if not (asked := list(dict.fromkeys(filter(None, map(clean, species))))):
        raise BarkwaveError("The list of species is empty. Write one name on each line.")
    network = open_network(pretrained)
    kind, feature = network.kind, Embedding(model=network.path)
    if not kind or not (file := feature.labels_file()):
        raise BarkwaveError(f"{pretrained} scores no species. Name another, such as birdnet-2.4.")
    if (threshold := kind.threshold if threshold is None else threshold) is None:
        raise BarkwaveError(f"No threshold is known to suit {kind.name}. Give a --threshold.")
    if not 0 < threshold <= 1:
        raise BarkwaveError(f"--threshold should be above 0 and at most 1, not {threshold}.")
    names = read_names(file, network.classes)
    found, unmatched = match(asked, names)
    if unmatched:
        raise BarkwaveError(
            f"{kind.name} has no class for {listed(unmatched)}. Use its names, which are in "
            f"{file}, or take these off the list."
        )
    # A species that is listed twice, under two names, keeps the first.
    first = {number: label for label, number in reversed(found.items())}
    labels = [label for label, number in found.items() if first[number] == label]
    content = packed(
        "pretrained",
        Framing(kind.rate, kind.samples, kind.samples, LOUDEST, RUMBLE_HZ, False),
        [_member(feature, labels, kind)],
        labels,
        sounds=(),
        thresholds=[threshold] * len(labels),
        highest_hz=kind.high_hz,
        facts={label: dict(zip(FACTS, names[found[label]], strict=True)) for label in labels},
        about={"pretrained": kind.name},
    )
    with atomically(out) as written:
        written.write(content)
    return labels


def _member(feature: Embedding, labels: list[str], kind: Kind) -> Fitted:
    head = feature.head(labels)
    settings = {"name": "embedding", "model": feature.model, "classes": head.classes}
    recipe = Recipe.model_validate({"feature": settings, "classifier": "pretrained"})
    recipe = recipe.bound(kind.rate, kind.samples)
    # One window with no label gives the model a background.
    nothing = np.zeros((1, head.weights.shape[1])), Truth.empty(1, len(labels))
    learned = Pretrained().fit(*nothing, head.start(labels)).learned()
    return Fitted(1.0, kind.rate, False, None, recipe.feature, recipe.classifier, learned)
