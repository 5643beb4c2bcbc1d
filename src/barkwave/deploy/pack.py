"""The step that turns fitted members into the bytes of a model file."""

from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.core.method import Method
from barkwave.corpus.facts import Facts
from barkwave.corpus.pitch import band_of_clips
from barkwave.corpus.windows import Framing
from barkwave.deploy.container import SOUNDS, Arrays, short_digest, to_bytes
from barkwave.deploy.header import VERSION, Clips, Header, Settings
from barkwave.hints import Floats, Ints
from barkwave.study.schema import GIVEN, validated
from barkwave.study.steps.thresholds import Calibration

#: In clips. At the usual overlap, a scan's windows then still share a quarter.
MOST_SPAN = 1.5


class Fitted(NamedTuple):
    """A bound recipe's parts, and what its classifier learned."""

    weight: float
    sample_rate: int | None
    normalise: bool
    enhancer: Method | None
    feature: Method
    classifier: Method
    learned: Any


def pack(
    recipe: str,
    framing: Framing,
    members: Sequence[Fitted],
    labels: tuple[str, ...],
    calibration: Calibration,
    bands_hz: NDArray[np.float64],
    facts: Facts,
    sounds: tuple[str, ...],
    about: dict[str, Any],
) -> bytes:
    return packed(
        recipe,
        framing,
        members,
        labels,
        sounds,
        span=_span(framing, members),
        thresholds=calibration.thresholds.tolist(),
        precision_thresholds=calibration.precision_thresholds,
        weak_labels=list(compress(labels, calibration.is_weak)),
        bands_hz=bands_hz.tolist(),
        facts=facts,
        about=about | {"validation": calibration.summary(labels)},
    )


def packed(
    recipe: str,
    framing: Framing,
    members: Sequence[Fitted],
    labels: Sequence[str],
    sounds: Sequence[str],
    **keys: Any,
) -> bytes:
    """`keys` are the rest of the header."""
    arrays: Arrays = {SOUNDS: np.array(sorted(map(short_digest, sounds)), np.int64)}
    described = [_describe(member, number, arrays) for number, member in enumerate(members)]
    header = {
        "version": VERSION,
        "recipe": recipe,
        "clips": {name: getattr(framing, name) for name in Clips.model_fields},
        "members": described,
        "labels": labels,
        "background": len(arrays["0/learned/classes_"]) > len(labels),
        **keys,
    }
    validated(Header, header)  # never write what could not be read
    return to_bytes(header, arrays)


def label_bands(
    clips: Sequence[Sequence[tuple[Floats, Ints]]], sample_rate: int
) -> NDArray[np.float64]:
    """`(labels, 3)` in hertz. Each label's clips come as pairs of a shard's audio and rows."""
    own = ([clip for audio, rows in pieces for clip in audio[rows]] for pieces in clips)
    return np.array([band_of_clips(each, sample_rate) or (0, 0, 0) for each in own], float)


def _span(framing: Framing, members: Sequence[Fitted]) -> int | None:
    """Where a clip stands in for a pretrained model's longer window, a scan steps by that."""
    features = (each.feature for each in members if each.feature.name == "embedding")
    windows = [f.build().window_seconds() or 0 for f in features if f.settings["pad"] == "least"]
    span = round(min(max(windows, default=0) * framing.sample_rate, MOST_SPAN * framing.length))
    return span if span > framing.length else None


def _describe(member: Fitted, number: int, arrays: Arrays) -> dict[str, Any]:
    """The member's entry in the header. Its arrays, and the files it needs, go into `arrays`."""
    for name in set(member.learned) - {"seconds"}:  # the time taken would change the bytes
        arrays[f"{number}/learned/{name}"] = member.learned[name]

    def settings(part: str) -> Settings | None:
        method: Method | None = getattr(member, part)
        if method is None:
            return None
        written = {name: value for name, value in method.settings.items() if name not in GIVEN}
        for name, value in written.items():
            if isinstance(value, Path) and (part == "classifier" or name == "labels"):
                written[name] = None  # the learned arrays replace starting weights and names
            elif isinstance(value, Path):
                written[name] = value.suffix.lower()
                arrays[f"{number}/{part}/{name}"] = np.fromfile(value, np.uint8)
        return {"name": method.name} | dict(sorted(written.items()))

    return {
        "weight": member.weight,
        "sample_rate": member.sample_rate,
        "normalise": member.normalise,
        **{part: settings(part) for part in ("enhancer", "feature", "classifier")},
        "input_shape": [int(size) for size in member.classifier.settings["input_shape"]],
        "seed": member.classifier.settings.get("seed", 0),
    }
