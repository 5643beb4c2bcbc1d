"""Running an ONNX file."""

from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime

from barkwave.hints import Floats
from barkwave.pretrained.known import BIRDNET_3, window_of


def session_of(content: bytes) -> onnxruntime.InferenceSession:
    """On one core, as jobs and scans run side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


class OnnxFile:
    """Its outputs go by their positions."""

    def __init__(self, content: bytes) -> None:
        self._session = session_of(content)
        self._input = self._session.get_inputs()[0]
        self._names = [output.name for output in self._session.get_outputs()]
        self.samples = window_of(self._input.shape)

    def vectors(self) -> dict[int, int]:
        """The size of each output that is one vector. A file need not state them, so it is run."""
        silence = np.zeros((1, self.samples or BIRDNET_3.samples), np.float32)
        outputs = self._session.run(None, {self._input.name: silence})
        return {at: each.size for at, each in enumerate(outputs) if np.ndim(each) == 2}

    def layer(self, name: str | None) -> int:
        """The output of that name, or else the first."""
        if name is not None and name not in self._names:
            raise ValueError(f"it has no output {name!r}, only {', '.join(self._names)}")
        return 0 if name is None else self._names.index(name)

    def runner(self, wanted: Sequence[int]) -> Callable[[Floats], list[Floats]]:
        """From a waveform `(1, samples)` to those outputs."""
        names = [self._names[at] for at in wanted]
        return lambda wave: self._session.run(names, {self._input.name: wave})
