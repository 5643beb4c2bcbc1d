import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkwave.errors import BarkwaveError
from barkwave.project import TEMPLATE
from barkwave.runner.config import load_config
from barkwave.study.params import load_params

RELEASED = Path(__file__).with_name("params-0.1.yaml")
STUDY = "studies:\n  a:\n    recipes:\n      rf: {feature: mfcc, classifier: forest}\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load_bytes(content, *overrides):
        files = [Path("params.yaml"), *(Path(f"over{n}") for n in range(len(overrides)))]
        for file, each in zip(files, [content, *overrides], strict=True):
            file.write_bytes(each.encode() if isinstance(each, str) else each)
        return load_config(files[1:])

    return load_bytes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a:\n  repeats: 5\n  repeats: 3\n", "line 3: 'repeats' is given twice"),
        (b"a: {name: forest, trees:20}\n", "line 1: 'trees:20' has no value"),
        (b"seed: 0\nclips: {seconds: 1,5}\n", "line 2: '5' has no value"),
        (b"a:\n\tb: 1\n", "line 2"),
        (b"corpus: caf\xe9\n", "UTF-8"),
        *((f"trees: {text}", f"misreads {text}") for text in ["0500", "0x10", "0b1", "1:30"]),
        ("seconds: 1:30.5", "misreads"),
        ("corpus: 2024-13-45", "misreads"),
        ("a: !!python/name:os.getcwd ''", "misreads"),
        ("a: !!int x", "misreads"),
        ("labels: [yes, no]", "reads yes as True"),
        ("labels: [1.1, 1.10]", "reads 1.10 as 1.1"),
        ("corpus: 2024_05", "as 202405"),
        ("recipes: {off: {}}", "reads off as False"),
        ("snr_db: [2,5, 7,5]", "point in decimals"),
        ("snr_db: [-7,5, 0]", "point in decimals"),
        (STUDY + "      mine:\n", "line 5: 'mine' has no value"),
        ('{"seed": 1,\n\t"seed": 2}', "line 2: 'seed' is given twice"),
        ("? [a]\n: 1", "should be a name"),
    ],
)
def test_a_slip_in_the_yaml_is_refused_with_its_place(load, content, message):
    with pytest.raises(BarkwaveError, match=rf"(?s)params\.yaml: .*{message}"):
        load(content)


def test_anchors_nulls_and_a_byte_order_mark_are_no_slips(load):
    content = b"\xef\xbb\xbfa: &a {x: 1, y: null, z: ''}\r\nb: {<<: *a, x: 2}\r\nc:\r\n"
    assert load(content)["b"] == {"x": 2, "y": None, "z": ""}


def laughs(form):
    levels = [f"l{n + 1}: &l{n + 1} " + form([f"*l{n}"] * 10) for n in range(10)]
    return "\n".join(["l0: &l0 {a: 1}", *levels])


TOO_BIG = {
    "nested lists": "a: " + "[" * 100_000 + "]" * 100_000,
    "nested JSON": '{"a":' * 21 + "1" + "}" * 21,
    "aliases in lists": laughs(lambda items: f"[{', '.join(items)}]"),
    "merged aliases": laughs(lambda items: f"{{<<: [{', '.join(items)}]}}"),
    "an alias of itself": "a: &a {b: *a}",
    "bytes": "#" * 1_000_001,
}


@pytest.mark.parametrize("name", TOO_BIG)
def test_a_file_past_the_limits_is_refused_quickly(load, name):
    start = time.process_time()
    with pytest.raises(BarkwaveError, match="20 levels and 50,000 values"):
        load(TOO_BIG[name])
    assert time.process_time() - start < 3


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("studies: {a: {recipes: {rff: null}}}", "unknown recipe 'rff' .did you mean 'rf'"),
        ('{"studies": {"b": null}}', "unknown study 'b'"),
        ("studies: {a: {recipes: {rf: {featur: null}}}}", "did you mean 'feature'"),
    ],
)
def test_a_null_that_removes_nothing_is_refused(load, override, message):
    with pytest.raises(BarkwaveError, match=f"over0: .*{message}"):
        load(STUDY, override)


def test_a_null_for_no_recipe_is_refused_in_params_yaml_too(load):
    with pytest.raises(BarkwaveError, match="no recipe 'rff'"):
        load(STUDY + "      rff: null")


def test_a_null_removes_what_an_earlier_file_added(load):
    added = {"studies": {"a": {"recipes": {"nb": {"feature": "mfcc", "classifier": "lda"}}}}}
    removed = "studies: {a: {noise: {test: null}, recipes: {nb: null}}}"
    config = load(STUDY + "      mp-svm: null", json.dumps(added, indent="\t"), removed)
    assert list(load_params(config).studies["a"].recipes) == ["rf"]


def test_numbers_and_labels_mean_what_they_look_like(load):
    lines = [
        "labels: [1, 2.5, '007', 'no', 08, 1e3]",
        "sample_rate: 32_000",
        "repeats: '3'",
        "store_enhanced: no",
        "timing: null",
        "clips: {seconds: 5e-1}",
        "noise: {snr_db: [-10,-5, -.5], snr_band: [100,900]}",
    ]
    study = load_params(load(STUDY + "".join(f"    {each}\n" for each in lines))).studies["a"]
    assert study.labels == ("1", "2.5", "007", "no", "08", "1e3")
    assert (study.sample_rate, study.repeats, study.clips.seconds) == (32000, 3, 0.5)
    assert (study.noise.snr_db, study.noise.snr_band) == ((-10, -5, -0.5), (100, 900))
    assert study.store_enhanced is study.timing is False


def test_whatever_is_typed_is_kept_or_refused(load):
    @given(st.lists(st.text("0018._:exn-+", min_size=1, max_size=4), min_size=4, max_size=4))
    def check(texts):
        for text in texts:
            for key in ("labels", "repeats"):
                try:
                    study = load_params(load(f"{STUDY}    {key}: {text}")).studies["a"]
                except BarkwaveError:
                    continue
                assert study.labels == (text,) or study.repeats == int(text.replace("_", ""))

    check()


@pytest.mark.parametrize("params", [TEMPLATE / "params.yaml", RELEASED], ids=["shipped", "0.1"])
def test_shipped_and_released_files_open_whole(load, params):
    for override in (TEMPLATE / "studies").glob("*.yaml"):
        studies = load_params(load(params.read_bytes(), override.read_bytes())).studies
        assert list(studies)[:5] == ["animals", "fish", "underwater", "birds", "field"]
    assert studies["animals"].recipes["bsp-rf"].classifier.settings["trees"] == 500
