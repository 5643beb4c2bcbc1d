"""A pretrained model's embedding of each clip."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
import soxr
from annotated_types import Ge, Le
from numpy.typing import NDArray

from barkwave.errors import BarkwaveError, require_installed
from barkwave.hints import Floats
from barkwave.pretrained.classes import labels_beside, match, read_names
from barkwave.pretrained.network import Network, open_network
from barkwave.pretrained.published import ModelFile
from barkwave.transformer import ClipTransformer

#: Windows that go through the model at once. More would not fit in a core's cache.
BATCH = 4
#: In one clip, as the model hears it.
MOST_SAMPLES = 1 << 28


class Head(NamedTuple):
    """A model's own classifier for some labels: its logits are `rows @ weights.T + biases`.

    The rows are those of the `Embedding` that gave this head, with its setting `classes` as here.
    """

    #: The labels that the model knows, in the order of the logits.
    labels: tuple[str, ...]
    #: For each other label, the model's names that are most like it.
    unmatched: dict[str, list[str]]
    #: Empty where the logits are linear in the embedding, so that any labels share its cache.
    classes: tuple[int, ...]
    weights: Floats
    biases: Floats

    def start(self, labels: Sequence[str]) -> tuple[NDArray[np.bool_], Floats, Floats]:
        """For each of `labels`: whether the model knows it, and its weights and bias, or zeros."""
        rows = {label: row for row, label in enumerate(self.labels)}
        chosen = np.array([rows.get(label, -1) for label in labels])
        weights, biases = np.pad(self.weights, ((0, 1), (0, 0))), np.pad(self.biases, (0, 1))
        return chosen >= 0, weights[chosen], biases[chosen]


@dataclass(kw_only=True, eq=False, repr=False)
class Embedding(ClipTransformer):
    """Clips `(clips, samples)` to embeddings `(clips, values)`, from a pretrained model.

    `model` is `birdnet-2.4` (Kahl et al., 2021), `perch-2`, or a TFLite or ONNX file that takes a
    waveform. A known model gets its own rate, window, level and layer; any other needs
    `model_rate`. A clip is played to it at `speed`. One that is shorter than the model's window is
    filled out with `pad`; a longer one is covered by evenly spaced windows, which are averaged.
    `least` repeats it too, but only to fill the shortest window that the model can run on.
    The logits of the model's `classes`, by number, follow the embedding.

    >>> feature = Embedding(model="birdnet-2.4", sample_rate=48000)
    >>> head = feature.head(["Turdus merula", "European Robin"])
    >>> rows = feature.set_params(classes=head.classes).transform(clips)
    >>> logits = rows @ head.weights.T + head.biases
    """

    effort = 2
    batch_samples = 1 << 21

    sample_rate: int = 32000
    model: ModelFile | None = None
    model_rate: Annotated[int, Ge(1000), Le(384_000)] | None = None
    layer: str | None = None
    recognise: bool = True
    pad: Literal["zeros", "repeat", "least"] = "zeros"
    speed: Annotated[float, Ge(0.02), Le(1000)] = 1.0
    labels: Path | None = None
    classes: tuple[Annotated[int, Ge(0)], ...] = ()

    def missing_extra(self) -> str | None:
        needed = ("ai_edge_litert", "onnx", "onnxruntime", "pooch")
        return None if all(map(find_spec, needed)) else "embedding"

    def shape(self, samples: int) -> tuple[int, ...]:
        network = self._network()
        if samples * network.rate > MOST_SAMPLES * self.sample_rate * self.speed:
            raise BarkwaveError(
                f"A clip would reach {self.model} as over {MOST_SAMPLES:,} samples. Use shorter "
                "clips, or a higher `speed`."
            )
        if max(self.classes, default=-1) >= network.classes:
            raise BarkwaveError(
                f"`classes` should be below {network.classes}, the number that {self.model} scores."
            )
        return (network.values + len(self.classes),)

    def highest_hz(self) -> float:
        """The highest frequency of a clip that reaches the model."""
        network = self._network()
        share = network.kind.high_hz / network.kind.rate if network.kind else 0.5
        return share * network.rate / self.speed

    def window_seconds(self) -> float | None:
        """How much sound fills the model's window, or None if it takes any length."""
        network = self._network()
        return network.samples and network.samples / network.rate * self.speed

    def labels_file(self) -> Path | None:
        """The file that names the model's classes. None if its scores are of no use here."""
        network = self._network()
        kind = network.kind
        # At another speed, no animal sounds as the model knows it.
        if not kind or not network.classes or network.rate != kind.rate * self.speed:
            return None
        return Path(self.labels or labels_beside(network.path, kind.labels))

    def head(
        self, labels: Iterable[str], facts: Mapping[str, Mapping[str, str]] | None = None
    ) -> Head:
        """The model's own classifier for those of `labels` that it knows."""
        network, file = self._network(), self.labels_file()
        names = read_names(file, network.classes) if file else []
        found, unmatched = match(labels, names, facts)
        chosen = list(found.values())
        if network.dense:
            weights, biases = network.dense
            return Head(tuple(found), unmatched, (), weights[chosen], biases[chosen])
        picks = np.eye(len(chosen), network.values + len(chosen), network.values, np.float32)
        return Head(
            tuple(found), unmatched, tuple(chosen), picks, np.zeros(len(chosen), np.float32)
        )

    def _transform(self, clips: Floats) -> Floats:
        network = self._network()
        rates = self.sample_rate * self.speed, network.rate
        waves = (soxr.resample(clip, *rates) for clip in clips)
        windows = (window for wave in waves for window in self._windows(wave, network))
        batches = iter(lambda: list(islice(windows, BATCH)), [])
        rows = np.concatenate([network.run(np.array(batch), self.classes) for batch in batches])
        if not np.isfinite(rows).all():
            raise BarkwaveError(f"{self.model} gave NaN or infinite values; name another `model`.")
        return rows.reshape(len(clips), -1, rows.shape[1]).mean(axis=1)

    def _windows(self, wave: Floats, network: Network) -> list[Floats]:
        samples = network.samples or len(wave)
        if self.pad == "least" and len(wave) <= (least := network.least_samples(self.classes) or 0):
            samples = least
        if len(wave) < samples and self.pad != "zeros":
            return [np.resize(wave, samples)]
        wave = np.pad(wave, (0, max(0, samples - len(wave))))
        starts = np.linspace(0, len(wave) - samples, -(-len(wave) // samples), dtype=int)
        return [wave[start : start + samples] for start in starts]

    def _network(self) -> Network:
        require_installed(type(self).__name__, self.missing_extra())
        if self.model is None:
            raise BarkwaveError(
                "The embedding feature needs `model`: birdnet-2.4, perch-2, or a .tflite or .onnx "
                "file."
            )
        return open_network(self.model, self.model_rate, self.layer, self.recognise)
