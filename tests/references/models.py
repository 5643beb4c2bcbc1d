"""Small graphs with random weights, which have the inputs and outputs of real pretrained models."""

import flatbuffers
import numpy as np
import onnx
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from onnx import TensorProto, helper, numpy_helper
from scipy.signal.windows import hann

#: A stand-in's embedding is this many of its window's samples, at even steps, again and again.
PICKED = 32


def random(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def embedding_of(window, values):
    return np.resize(window[:: len(window) // PICKED], values)


def logits_of(window, classes):
    """No dense layer on the embedding gives these."""
    return np.abs(embedding_of(window, PICKED)) @ random(PICKED, classes) / 4


def write_stand_in(path, outputs, shape, samples, values, classes):
    """`outputs` names, in order, which of `embedding`, `logits`, `scores` and `image` it gives."""
    weights = {
        "picks": np.resize(np.arange(0, samples, samples // PICKED), values),
        "few": np.arange(PICKED),
        "head": random(PICKED, classes) / 4,
        "axes": np.array([1]),
    }
    nodes = [
        helper.make_node("Gather", ["wave", "picks"], ["embedding"], axis=1),
        helper.make_node("Gather", ["embedding", "few"], ["picked"], axis=1),
        helper.make_node("Abs", ["picked"], ["sizes"]),
        helper.make_node("MatMul", ["sizes", "head"], ["logits"]),
        helper.make_node("Sigmoid", ["logits"], ["scores"]),
        helper.make_node("Unsqueeze", ["embedding", "axes"], ["image"]),
    ]
    graph = helper.make_graph(
        nodes,
        "stand-in",
        [helper.make_tensor_value_info("wave", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def write_perch(path, classes=3):
    outputs = ["embedding", "image", "logits"]
    return write_stand_in(path, outputs, ["batch", 160_000], 160_000, 1536, classes)


def write_birdnet_3(path, classes=11_560):
    return write_stand_in(path, ["scores", "embedding"], ["batch", "any"], 96_000, 1280, classes)


class Tflite:
    """Builds a TFLite graph a step at a time. The interpreter works out most shapes."""

    def __init__(self, samples, half=False):
        self.graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0])
        self.model = schema.ModelT(version=3, subgraphs=[self.graph])
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.half = half
        self.tensor((1, samples))

    def tensor(self, shape, kind="FLOAT32", name="", buffer=0):
        kind = getattr(schema.TensorType, kind)
        self.graph.tensors.append(schema.TensorT(shape=shape, type=kind, name=name, buffer=buffer))
        return len(self.graph.tensors) - 1

    def stored(self, values):
        values = np.asarray(values)
        kind = "int32" if values.dtype.kind == "i" else "float32"
        kind = "float16" if self.half and values.ndim > 1 and kind == "float32" else kind
        self.model.buffers.append(schema.BufferT(data=values.astype(kind).ravel().view(np.uint8)))
        tensor = self.tensor(values.shape, kind.upper(), buffer=len(self.model.buffers) - 1)
        return self("DEQUANTIZE", tensor) if kind == "float16" else tensor

    def __call__(self, op, *inputs, options=None, shape=(1,), kind="FLOAT32", name="", **given):
        """A plain int among `inputs` is a tensor; anything else is stored."""
        inputs = [each if type(each) is int else self.stored(each) for each in inputs]
        code = getattr(schema.BuiltinOperator, op)
        codes = self.model.operatorCodes
        codes.append(schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code))
        output = self.tensor(shape, kind, name)
        step = schema.OperatorT(opcodeIndex=len(codes) - 1, inputs=inputs, outputs=[output])
        if options:
            step.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            step.builtinOptions = getattr(schema, f"{options}OptionsT")(**given)
        self.graph.operators.append(step)
        return output

    def save(self, path, *outputs):
        self.graph.outputs = list(outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def write_birdnet_2(path, half=False, hops=(278, 280), hidden=False, classes=3, samples=144_000):
    """BirdNET 2.4's two images, with 16 bands, and one of each kind of layer that follows them."""
    op, count = Tflite(samples, half), 1 + (samples - 2048) // 278
    wave = op("SUB", 0, op("REDUCE_MIN", 0, [1], options="Reducer", keepDims=True))
    span = op("ADD", op("REDUCE_MAX", wave, [1], options="Reducer", keepDims=True), 1e-6)
    wave = op("MUL", op("SUB", op("DIV", wave, span), 0.5), 2.0)
    images = []
    for length, hop, step, power in zip((2048, 1024), hops, (8, 20), (0.23, 0.19), strict=True):
        places = op("ADD", hop * np.arange(count)[:, None], np.arange(length), kind="INT32")
        frames = op("GATHER", wave, places, options="Gather", axis=1)
        frames = op("RESHAPE", op("MUL", frames, hann(length, sym=False)), [count, 1, length])
        real = op("CAST", op("RFFT2D", frames, [1, length], kind="COMPLEX64"))
        centres = step * np.arange(1, 17)[:, None]
        triangles = (1 - np.abs(np.arange(length // 2 + 1) - centres) / step).clip(0)
        bands = op("FULLY_CONNECTED", real, triangles, -1, options="FullyConnected")
        image = op("REVERSE_V2", op("POW", op("MUL", bands, bands), power), [1])
        images.append(op("RESHAPE", op("TRANSPOSE", image, [1, 0]), [1, 16, count, 1]))

    def convolve(source, *shape, stride=1, **given):
        kernels = random(*shape, seed=source) / np.prod(shape[1:]) ** 0.5
        given |= {"strideH": stride, "strideW": stride, "options": "Conv2D"}
        return op("CONV_2D", source, kernels, random(shape[0]), **given)

    x = op("CONCATENATION", *images, options="Concatenation", axis=3)
    x = op("ADD", op("MUL", x, [0.2, 3.0]), [-0.6, -0.3])
    x = convolve(x, 4, 4, 8, 2, stride=2, fusedActivationFunction=1)
    halve = {"padding": 1, "strideW": 2, "strideH": 1, "filterWidth": 2, "filterHeight": 1}
    pools = [op(f"{kind}_POOL_2D", x, options="Pool2D", **halve) for kind in ("MAX", "AVERAGE")]
    x = op("CONCATENATION", *pools, options="Concatenation", axis=3)
    x = op("PAD", op("MUL", x, op("LOGISTIC", x)), [[0, 0], [1, 1], [2, 0], [0, 0]])
    given = {"padding": 1, "strideW": 2, "strideH": 2, "depthMultiplier": 1}
    x = op(
        "DEPTHWISE_CONV_2D", x, random(1, 3, 3, 8), random(8), options="DepthwiseConv2D", **given
    )
    gate = op("RESHAPE", op("MEAN", x, [1, 2], options="Reducer"), [1, 1, 1, 8])
    x = op("ADD", x, op("MUL", x, op("LOGISTIC", convolve(gate, 8, 1, 1, 8))))
    x = convolve(x, 1024, 3, 3, 8, stride=2, padding=1, fusedActivationFunction=1)
    x = op("MEAN", x, [1, 2], options="Reducer", shape=(1, 1024), name="GLOBAL_AVG_POOL/Mean")
    dense = {"options": "FullyConnected"}
    if hidden:
        layer = random(8, 1024) / 32, random(8)
        x = op("FULLY_CONNECTED", x, *layer, fusedActivationFunction=1, **dense)
    layer = random(classes, 8 if hidden else 1024) / 32, random(classes)
    return op.save(path, op("FULLY_CONNECTED", x, *layer, shape=(1, classes), **dense))


def own_logits(path, windows):
    """What the whole file gives in TFLite's own interpreter."""
    interpreter, rows = Interpreter(str(path)), []
    interpreter.allocate_tensors()
    for window in windows:
        interpreter.set_tensor(0, window[None])
        interpreter.invoke()
        rows.append(interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0])
    return np.array(rows)
