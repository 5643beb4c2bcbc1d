"""A pretrained model's embedding of each clip."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
import soxr
from annotated_types import Ge, Le

from barkwave.core.files import Stamp, stamp_of
from barkwave.errors import BarkwaveError, require_installed
from barkwave.hints import Floats
from barkwave.transformer import ClipTransformer


@dataclass(kw_only=True, eq=False, repr=False)
class Embedding(ClipTransformer):
    """Clips `(clips, samples)` to embeddings `(clips, values)`, from a TFLite or ONNX model.

    The model takes one waveform `(1, samples)` at `model_rate`; the default is BirdNET's (Kahl et
    al., 2021). A shorter clip is filled out with `pad`; a longer one is covered by evenly spaced
    windows, whose embeddings are averaged. `layer` names the TFLite tensor or ONNX output to read.
    By default that is what enters a TFLite model's last dense layer, or an ONNX model's first
    output.
    """

    effort = 10

    sample_rate: int = 32000
    model: Path | None = None
    model_rate: Annotated[int, Ge(1000), Le(384_000)] = 48000
    layer: str | None = None
    pad: Literal["zeros", "repeat"] = "zeros"

    def missing_extra(self) -> str | None:
        return None if find_spec("ai_edge_litert") and find_spec("onnxruntime") else "embedding"

    def shape(self, samples: int) -> tuple[int, ...]:
        return (self._encoder().values,)

    def _transform(self, clips: Floats) -> Floats:
        encoder = self._encoder()
        rows = []
        for clip in clips:
            wave = soxr.resample(clip, self.sample_rate, self.model_rate)
            windows = self._windows(wave, encoder.samples or len(wave))
            rows.append(np.mean([encoder.embed(window[None]) for window in windows], axis=0))
        if not np.isfinite(rows).all():
            raise BarkwaveError(f"{self.model} gave NaN or infinite values; name another `model`.")
        return np.array(rows)

    def _windows(self, wave: Floats, samples: int) -> list[Floats]:
        if len(wave) < samples and self.pad == "repeat":
            return [np.resize(wave, samples)]
        wave = np.pad(wave, (0, max(0, samples - len(wave))))
        starts = np.linspace(0, len(wave) - samples, -(-len(wave) // samples), dtype=int)
        return [wave[start : start + samples] for start in starts]

    def _encoder(self) -> "Encoder":
        require_installed(type(self).__name__, self.missing_extra())
        if self.model is None:
            raise BarkwaveError("The embedding feature needs `model`: a .tflite or .onnx file.")
        path = Path(self.model)
        if path.suffix.lower() not in OPENERS or not path.is_file():
            raise BarkwaveError(f"`model` must name a .tflite or .onnx file; {path} is not one.")
        return _open(path.resolve(), self.layer, self.model_rate, stamp_of(path))


class Encoder(NamedTuple):
    """An open model: `embed` maps `(1, samples)` to `(values,)`. `samples` is None for any."""

    embed: Callable[[Floats], Floats]
    samples: int | None
    values: int


Opened = tuple[Callable[[Floats], Floats], list[int | str | None]]


@lru_cache(maxsize=2)
def _open(path: Path, layer: str | None, rate: int, version: Stamp) -> Encoder:
    """Open a model once for each `version` of its file, and try it on silence."""
    try:
        embed, shape = OPENERS[path.suffix.lower()](path, layer)
        if len(shape) != 2:
            raise ValueError(f"its input is {shape}, not a waveform (batch, samples)")
        samples = shape[1] if isinstance(shape[1], int) and shape[1] > 0 else None
        values = embed(np.zeros((1, samples or rate), dtype=np.float32)).size
    except Exception as error:  # the runtimes share no narrower base class
        raise BarkwaveError(
            f"Cannot take embeddings from {path}: {error}. Check `model` and `layer`."
        ) from error
    return Encoder(embed, samples, values)


def _open_onnx(path: Path, layer: str | None) -> Opened:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    source = session.get_inputs()[0]
    outputs = [output.name for output in session.get_outputs()]
    if layer is not None and layer not in outputs:
        raise ValueError(f"it has no output {layer!r}, only {', '.join(outputs)}")
    wanted = [layer or outputs[0]]
    return lambda wave: session.run(wanted, {source.name: wave})[0].ravel(), source.shape


def _open_tflite(path: Path, layer: str | None) -> Opened:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=_cut_tflite(path.read_bytes(), layer), num_threads=1)
    interpreter.allocate_tensors()
    source, output = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def embed(wave: Floats) -> Floats:
        interpreter.set_tensor(source["index"], wave)
        interpreter.invoke()
        return interpreter.get_tensor(output["index"]).ravel()

    return embed, source["shape"].tolist()


def _cut_tflite(content: bytes, layer: str | None) -> bytes:
    """The model up to `layer`. Asking the interpreter to keep inner tensors would slow it."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    if not schema.Model.ModelBufferHasIdentifier(content, 0):
        raise ValueError("it is not a TFLite model")
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    if layer is None:
        kinds = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
        dense = schema.BuiltinOperator.FULLY_CONNECTED
        found = [step.inputs[0] for step in graph.operators if kinds[step.opcodeIndex] == dense]
    else:
        found = [i for i, tensor in enumerate(graph.tensors) if tensor.name == layer.encode()]
    if not found:
        raise ValueError(f"it has no tensor {layer!r}" if layer else "it has no dense layer")
    while found[-1] not in graph.operators[-1].outputs:
        graph.operators.pop()
    graph.outputs, model.signatureDefs = found[-1:], None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


OPENERS = {".onnx": _open_onnx, ".tflite": _open_tflite}
