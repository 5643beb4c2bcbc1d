"""A pretrained model, opened: from windows of audio to its embedding and its logits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import logit

from barkwave.core.files import Stamp, stamp_of
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats
from barkwave.pretrained.known import BIRDNET_2, recognised
from barkwave.pretrained.published import model_file

if TYPE_CHECKING:
    from barkwave.pretrained.onnx_file import OnnxFile
    from barkwave.pretrained.tflite_file import TfliteFile

#: A probability counts as no nearer than this to 0 or 1, so that its logit is finite.
LEAST_PROBABILITY = 1e-7


def open_network(
    model: Path | str, rate: int | None = None, layer: str | None = None, recognise: bool = True
) -> "Network":
    """A model is opened once for each version of its file. A known one has its own `rate`."""
    path = model_file(model)
    return _opened(path.absolute(), rate, layer, recognise, stamp_of(path))


@lru_cache(maxsize=2)
def _opened(
    path: Path, rate: int | None, layer: str | None, recognise: bool, _version: Stamp
) -> "Network":
    return Network(path, rate, layer, recognise)


class Network:
    def __init__(self, path: Path, rate: int | None, layer: str | None, recognise: bool) -> None:
        self.path = path
        with self._explained():
            self._file = _read(path)
            sizes = self._file.vectors() if recognise else {}
            #: Which known model it is, if any.
            self.kind = kind = recognised(self._file.samples, sizes.values())
            #: The length of its windows, or None for any.
            self.samples = kind.samples if kind else self._file.samples
            own = [output for output, size in sizes.items() if kind and size == kind.values][:1]
            self._layer = own[0] if own and layer is None else self._file.layer(layer)
            self._is_own_layer = own == [self._layer]
            self._scores = [output for output in sizes if kind and output not in own][-1:]
            #: How many classes it scores; none, for a model that is not known.
            self.classes = sizes[self._scores[0]] if self._scores else 0
        self.rate = rate or (kind.rate if kind else 0)
        if not self.rate:
            raise BarkwaveError(
                f"{path} is not a model that barkwave knows. Give the sample rate that it takes in "
                "the feature's `model_rate`."
            )

    @cached_property
    def values(self) -> int:
        """The size of the layer that is read."""
        if self.kind and self._is_own_layer:
            return self.kind.values
        return self.run(np.zeros((1, self.samples or self.rate), np.float32)).size

    @cached_property
    def dense(self) -> tuple[Floats, Floats] | None:
        """Weights `(classes, values)` and biases, if the logits are linear in the layer."""
        file = self._birdnet_2
        return file.dense(self._layer, self._scores[0]) if file and self._scores else None

    def least_samples(self, classes: Sequence[int] = ()) -> int | None:
        """The length of the shortest window that `run` takes, or None for any."""
        if classes or not self._fast:
            return self.samples
        from barkwave.pretrained.fast_birdnet import SHORT_WINDOW

        return SHORT_WINDOW

    def run(self, windows: Floats, classes: Sequence[int] = ()) -> Floats:
        """`(windows, samples)` to the layer's values, followed by the logits of `classes`."""
        with self._explained():
            if not classes and self._fast:
                return self._fast(windows)
            run = self._with_scores if classes else self._without_scores
            outputs = [run(window[None]) for window in self._levelled(windows)]
        values, *scores = (
            np.reshape(each, (len(windows), -1)) for each in zip(*outputs, strict=True)
        )
        logits = [each[:, classes].astype(float) for each in scores]
        if self.kind and self.kind.sigmoid:
            logits = [logit(e.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)) for e in logits]
        return np.hstack([values, *logits], dtype=np.float32)

    def _levelled(self, windows: Floats) -> Floats:
        if not self.kind or self.kind.peak is None:
            return windows
        windows = windows - windows.mean(axis=1, keepdims=True)
        peaks = np.abs(windows).max(axis=1, keepdims=True)
        return windows / np.where(peaks > 0, peaks, 1) * self.kind.peak

    @cached_property
    def _without_scores(self) -> Callable[[Floats], list[Floats]]:
        return self._file.runner([self._layer])

    @cached_property
    def _with_scores(self) -> Callable[[Floats], list[Floats]]:
        return self._file.runner([self._layer, *self._scores])

    @cached_property
    def _fast(self) -> Callable[[Floats], Floats] | None:
        if not self._birdnet_2:
            return None
        from barkwave.pretrained.fast_birdnet import fast_embedding

        return fast_embedding(self._birdnet_2, self._layer)

    @property
    def _birdnet_2(self) -> "TfliteFile | None":
        """The file, if it is BirdNET 2.4 as its makers give it out, read at its embedding."""
        from barkwave.pretrained.tflite_file import TfliteFile

        fits = self.kind is BIRDNET_2 and self._is_own_layer
        return self._file if fits and isinstance(self._file, TfliteFile) else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # the runtimes share no narrower base class
            raise BarkwaveError(
                f"Cannot take embeddings from {self.path}: {error}. Check `model` and `layer`."
            ) from error


def _read(path: Path) -> "OnnxFile | TfliteFile":
    # Their libraries are an extra, and slow to import.
    if path.suffix.lower() == ".onnx":
        from barkwave.pretrained.onnx_file import OnnxFile

        return OnnxFile(path.read_bytes())
    from barkwave.pretrained.tflite_file import TfliteFile

    return TfliteFile(path.read_bytes())
