import flatbuffers
import numpy as np
import onnx
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx import TensorProto, helper, numpy_helper

from barkwave.errors import BarkwaveError
from barkwave.features.embedding import Embedding

SAMPLES = 400
RNG = np.random.default_rng(0)
BODY = RNG.standard_normal((SAMPLES, 6), dtype=np.float32)
HEAD = RNG.standard_normal((6, 2), dtype=np.float32)
CLIP = RNG.standard_normal(2 * SAMPLES, dtype=np.float32)


def write_onnx(path, body=BODY, shape=("batch", SAMPLES)):
    def tensor(name, shape=None):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

    nodes = [
        helper.make_node("MatMul", ["wave", "body"], ["embedding"]),
        helper.make_node("MatMul", ["embedding", "head"], ["logits"]),
    ]
    weights = [numpy_helper.from_array(body, "body"), numpy_helper.from_array(HEAD, "head")]
    outputs = [tensor("embedding"), tensor("logits")]
    graph = helper.make_graph(nodes, "tiny", [tensor("wave", shape)], outputs, weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def write_tflite(path):
    shapes = {"wave": (1, SAMPLES), "body": BODY.T.shape, "head": HEAD.T.shape}
    shapes |= {"embedding": (1, 6), "logits": (1, 2)}
    dense = schema.BuiltinOperator.FULLY_CONNECTED
    graph = schema.SubGraphT(inputs=[0], outputs=[4])
    graph.tensors = [
        schema.TensorT(name=name, shape=shape, buffer=i if i < 3 else 0)
        for i, (name, shape) in enumerate(shapes.items())
    ]
    graph.operators = [
        schema.OperatorT(
            inputs=inputs,
            outputs=outputs,
            builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
            builtinOptions=schema.FullyConnectedOptionsT(),
        )
        for inputs, outputs in [([0, 1, -1], [3]), ([3, 2, -1], [4])]
    ]
    model = schema.ModelT(version=3, subgraphs=[graph])
    model.operatorCodes = [schema.OperatorCodeT(deprecatedBuiltinCode=dense, builtinCode=dense)]
    model.buffers = [schema.BufferT()]
    model.buffers += [schema.BufferT(data=w.T.ravel().view(np.uint8)) for w in (BODY, HEAD)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


@pytest.fixture(params=["onnx", "tflite"])
def model(request, tmp_path):
    write = {"onnx": write_onnx, "tflite": write_tflite}[request.param]
    return write(tmp_path / f"tiny.{request.param}")


def embed(model, clip, sample_rate=8000, **settings):
    feature = Embedding(sample_rate=sample_rate, model=model, model_rate=8000, **settings)
    return feature.transform([clip])[0]


@pytest.mark.parametrize(
    ("samples", "settings", "expected"),
    [
        (400, {}, CLIP[:400] @ BODY),
        (400, {"layer": "logits"}, CLIP[:400] @ BODY @ HEAD),
        (300, {}, CLIP[:300] @ BODY[:300]),
        (300, {"pad": "repeat"}, np.r_[CLIP[:300], CLIP[:100]] @ BODY),
        (700, {}, (CLIP[:400] + CLIP[300:700]) @ BODY / 2),
    ],
)
def test_gives_the_layer_of_the_padded_or_windowed_clip(model, samples, settings, expected):
    np.testing.assert_allclose(embed(model, CLIP[:samples], **settings), expected, atol=1e-3)


def test_resamples_to_the_rate_of_the_model(model):
    def burst(rate):
        seconds = np.arange(rate // 20) / rate
        return np.sin(2 * np.pi * 500 * seconds) * np.sin(20 * np.pi * seconds) ** 2

    np.testing.assert_allclose(embed(model, burst(32000), 32000), burst(8000) @ BODY, atol=0.05)


def test_a_replaced_file_is_opened_again(tmp_path):
    path = write_onnx(tmp_path / "model.onnx")
    before = embed(path, CLIP)
    write_onnx(tmp_path / "new.onnx", body=-BODY).replace(path)
    np.testing.assert_allclose(embed(path, CLIP), -before)


def test_names_a_missing_layer_or_a_damaged_file(model):
    with pytest.raises(BarkwaveError, match="'neck'"):
        embed(model, CLIP, layer="neck")
    model.write_bytes(model.read_bytes()[:200])
    with pytest.raises(BarkwaveError, match=model.name):
        embed(model, CLIP)


def test_says_that_a_file_is_cut_off(tmp_path):
    write_tflite(path := tmp_path / "model.tflite")
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(BarkwaveError, match="damaged or cut off"):
        embed(path, np.ones(SAMPLES, np.float32))


def test_refuses_what_is_no_waveform_model(tmp_path):
    images = write_onnx(tmp_path / "images.onnx", shape=(1, 3, SAMPLES))
    for model, cure in [
        (None, "needs `model`"),
        (tmp_path / "no.onnx", "no.onnx"),
        (images, "wave"),
    ]:
        with pytest.raises(BarkwaveError, match=cure):
            Embedding(model=model).shape(8000)
