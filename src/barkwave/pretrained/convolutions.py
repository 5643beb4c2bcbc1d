"""The convolutional part of a TFLite file, rewritten for ONNX Runtime, which runs it faster.

TFLite orders axes as (batch, height, width, channels), and ONNX puts the channels second.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from barkwave.hints import Floats
from barkwave.pretrained.onnx_file import session_of
from barkwave.pretrained.tflite_file import Step, TfliteFile

_PLAIN = {"ADD": "Add", "MUL": "Mul", "LOGISTIC": "Sigmoid"}
_POOLS = {"AVERAGE_POOL_2D": "AveragePool", "MAX_POOL_2D": "MaxPool"}
#: Steps that work out shapes or widen weights, and padding, which joins its convolution.
_UNNEEDED = {"SHAPE", "STRIDED_SLICE", "PACK", "DEQUANTIZE", "PAD"}
_PADDINGS = ["SAME_UPPER", "VALID"]
_RELU = 1
_INPUT = "input"


def convolutions(
    file: TfliteFile, source: int, shape: tuple[int, ...], target: int
) -> Callable[[Floats], Floats]:
    """The steps from images `(batch, *shape)` to `target`. An odd one raises `ValueError`."""
    graph = _Graph(file, source)
    for step in file.steps[file.steps.index(file.maker[source]) + 1 :]:
        if step.kind not in _UNNEEDED:
            graph.add(step)
        if step.output == target:
            break
    return _compiled(graph.nodes, graph.weights, shape)


def multiplier(matrix: Floats) -> Callable[[Floats], Floats]:
    """`rows @ matrix`. It is faster than NumPy's, as the matrix is laid out once for all."""
    node = helper.make_node("MatMul", [_INPUT, "matrix"], ["product"])
    return _compiled([node], [numpy_helper.from_array(matrix, "matrix")], matrix.shape[:1])


def _compiled(
    nodes: list[NodeProto], weights: list[TensorProto], shape: tuple[int, ...]
) -> Callable[[Floats], Floats]:
    source = helper.make_tensor_value_info(_INPUT, TensorProto.FLOAT, ["batch", *shape])
    output = helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "network", [source], [output], weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    session = session_of(model.SerializeToString())
    return lambda batch: session.run(None, {_INPUT: batch})[0]


class _Graph:
    def __init__(self, file: TfliteFile, source: int) -> None:
        self.file, self._names = file, {source: _INPUT}
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def add(self, step: Step) -> None:
        name = self._translated(step)
        relu = getattr(step.options, "fusedActivationFunction", 0) == _RELU
        self._names[step.output] = self._node("Relu", name) if relu else name

    def value(self, tensor: int) -> str:
        """A tensor's name in ONNX. A stored one has a number for each channel."""
        return self._names.get(tensor) or self._weight(self.file.constant(tensor).reshape(-1, 1, 1))

    def _translated(self, step: Step) -> str:
        options, first = step.options, step.inputs[0]
        match step.kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                return self._convolution(step)
            case kind if kind in _PLAIN:
                return self._node(_PLAIN[kind], *map(self.value, step.inputs))
            case kind if kind in _POOLS:
                return self._node(
                    _POOLS[kind],
                    self.value(first),
                    kernel_shape=[options.filterHeight, options.filterWidth],
                    strides=[options.strideH, options.strideW],
                    auto_pad=_PADDINGS[options.padding],
                )
            case "CONCATENATION":
                return self._node("Concat", *map(self.value, step.inputs), axis=1)
            case "MEAN":
                return self._node("GlobalAveragePool", self.value(first))
            case "RESHAPE":  # it puts back the axes of a mean, which ONNX keeps
                return self.value(first)
        raise ValueError(f"{step.kind} has no translation")

    def _convolution(self, step: Step) -> str:
        source, weights, biases = step.inputs
        padding: dict[str, Any] = {"auto_pad": _PADDINGS[step.options.padding]}
        if (before := self.file.maker[source]).kind == "PAD":
            source, widths = before.inputs
            padding = {"pads": self.file.constant(widths)[1:3].T.ravel().tolist()}
        depthwise = step.kind == "DEPTHWISE_CONV_2D"
        kernels = self.file.constant(weights).transpose((3, 0, 1, 2) if depthwise else (0, 3, 1, 2))
        return self._node(
            "Conv",
            self.value(source),
            self._weight(kernels),
            self._weight(self.file.constant(biases)),
            strides=[step.options.strideH, step.options.strideW],
            group=len(kernels) if depthwise else 1,
            **padding,
        )

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _weight(self, values: Any) -> str:
        name = f"weight{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name
