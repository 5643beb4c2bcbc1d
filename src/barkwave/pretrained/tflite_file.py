"""Reading a TFLite file: its steps and weights, and running it up to any tensor."""

import struct
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from numpy.typing import NDArray

from barkwave.hints import Floats
from barkwave.pretrained.known import window_of

_KINDS = {code: kind for kind, code in vars(schema.BuiltinOperator).items()}
_FLOATS = {schema.TensorType.FLOAT32: "<f4", schema.TensorType.FLOAT16: "<f2"}
_TYPES = _FLOATS | {schema.TensorType.INT32: "<i4"}


class Step(NamedTuple):
    """One operator. An input that is left out is -1."""

    kind: str
    inputs: list[int]
    output: int
    options: Any


class TfliteFile:
    """Its tensors go by number."""

    def __init__(self, content: bytes) -> None:
        if not schema.Model.ModelBufferHasIdentifier(content, 0):
            raise ValueError("it is not a TFLite model")
        self._content = content
        try:
            self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        except (struct.error, TypeError, ValueError):
            raise ValueError("it is damaged or cut off, so fetch it again") from None
        self._graph = self._model.subgraphs[0]
        self.input, self.outputs = int(self._graph.inputs[0]), list(map(int, self._graph.outputs))
        codes = self._model.operatorCodes
        kinds = [_KINDS[max(code.builtinCode, code.deprecatedBuiltinCode)] for code in codes]
        self.steps = [
            Step(
                kinds[op.opcodeIndex],
                list(map(int, op.inputs)),
                int(op.outputs[0]),
                op.builtinOptions,
            )
            for op in self._graph.operators
        ]
        self.maker = {step.output: step for step in self.steps}
        self.samples = window_of(self.shape(self.input))

    def shape(self, tensor: int) -> list[int]:
        shape = self._graph.tensors[tensor].shape
        return [] if shape is None else list(map(int, shape))

    def vectors(self) -> dict[int, int]:
        """The size of each output that is one vector, and of BirdNET 2.4's inner embedding."""
        pools = [step.output for step in self.steps if step.kind == "MEAN"]
        pooled = [each for each in pools if b"GLOBAL_AVG_POOL" in self._graph.tensors[each].name]
        shapes = {tensor: self.shape(tensor) for tensor in pooled + self.outputs}
        return {tensor: shape[1] for tensor, shape in shapes.items() if len(shape) == 2}

    def layer(self, name: str | None) -> int:
        """The tensor of that name, or else what enters the last dense layer."""
        if name is None:
            found = [step.inputs[0] for step in self.steps if step.kind == "FULLY_CONNECTED"]
        else:
            found = [i for i, each in enumerate(self._graph.tensors) if each.name == name.encode()]
        if not found:
            raise ValueError(f"it has no tensor {name!r}" if name else "it has no dense layer")
        return found[-1]

    def latest(self, kind: str, tensor: int) -> Step:
        """The nearest step of a kind on the way to a tensor, following each step's first input."""
        while (step := self.maker[tensor]).kind != kind:
            tensor = step.inputs[0]
        return step

    def dense(self, source: int, target: int) -> tuple[Floats, Floats] | None:
        """The weights and biases, if one plain dense layer leads from `source` to `target`."""
        step = self.maker[target]
        if step.kind != "FULLY_CONNECTED" or step.inputs[0] != source:
            return None
        if step.options.fusedActivationFunction or not all(map(self.is_stored, step.inputs[1:])):
            return None
        return self.constant(step.inputs[1]), self.constant(step.inputs[2])

    def is_stored(self, tensor: int) -> bool:
        """Whether a tensor holds weights, as 16- or 32-bit floats."""
        if tensor in self.maker:
            step = self.maker[tensor]
            return step.kind == "DEQUANTIZE" and self.is_stored(step.inputs[0])
        return tensor >= 0 and tensor != self.input and self._graph.tensors[tensor].type in _FLOATS

    def constant(self, tensor: int) -> NDArray[Any]:
        """Stored weights, as 32-bit floats, or stored whole numbers."""
        if tensor in self.maker and self.is_stored(tensor):
            return self.constant(self.maker[tensor].inputs[0]).astype(np.float32)
        about = self._graph.tensors[tensor]
        data = self._model.buffers[about.buffer].data
        if data is None or about.type not in _TYPES:
            raise ValueError(f"tensor {tensor} holds no plain numbers")
        return data.view(_TYPES[about.type]).reshape(self.shape(tensor))

    def runner(self, wanted: Sequence[int], once: bool = False) -> Callable[[Floats], list[Floats]]:
        """From a waveform `(1, samples)` to those tensors, by TFLite's own interpreter."""
        # The default delegate is quicker over many windows, but announces itself on stderr.
        kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES if once else OpResolverType.AUTO
        interpreter = Interpreter(
            model_content=self._cut(wanted), num_threads=1, experimental_op_resolver_type=kernels
        )
        shape: tuple[int, ...] = ()

        def run(wave: Floats) -> list[Floats]:
            nonlocal shape
            if shape != wave.shape:
                interpreter.resize_tensor_input(self.input, shape := wave.shape)
                interpreter.allocate_tensors()
            interpreter.set_tensor(self.input, wave)
            interpreter.invoke()
            return [interpreter.get_tensor(tensor) for tensor in wanted]

        return run

    def _cut(self, wanted: Sequence[int]) -> bytes:
        """The model up to `wanted`. Asking the interpreter to keep inner tensors would slow it."""
        if list(wanted) == self.outputs:
            return self._content
        model, graph = copy(self._model), copy(self._graph)
        graph.operators = list(graph.operators)
        while set(wanted).isdisjoint(graph.operators[-1].outputs):
            graph.operators.pop()
        graph.outputs, model.signatureDefs = list(wanted), None
        model.subgraphs = [graph, *model.subgraphs[1:]]
        builder = flatbuffers.Builder(len(self._content))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
