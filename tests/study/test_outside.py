"""Recipes that name a class of the project's, or one of scikit-learn's."""

import json
import os
import py_compile
import re
import subprocess
import sys
from importlib import invalidate_caches
from pathlib import Path

import numpy as np
import pytest
import skops.io
import yaml
from references.deployed import fold_model
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from barkwave.deploy import load_model
from barkwave.deploy.container import read_contents, to_bytes
from barkwave.errors import BarkwaveError
from barkwave.study import code, outside
from barkwave.study.recipe import Recipe
from barkwave.study.schema import method, validated
from barkwave.study.store import Store

MANUAL = (Path(__file__).parents[2] / "docs" / "own-methods.md").read_text(encoding="utf-8")
TREES = "sklearn.ensemble:ExtraTreesClassifier"
HEAD = "import numpy as np\nfrom sklearn.base import BaseEstimator\nclass Mine(BaseEstimator):\n"
LABELS = np.arange(60) % 3
ROWS = (np.random.default_rng(0).normal(size=(60, 4)) + np.eye(4)[LABELS]).astype(np.float32)


def forget():
    """Leave what a new process would know of the project's code."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "methods"]:
        del sys.modules[name]
    for each in [*vars(code).values(), outside.imported]:
        if each is not code._distributions:
            getattr(each, "cache_clear", lambda: None)()
    code._project_sources.clear()
    outside._shapes.clear()
    invalidate_caches()


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    forget()


def write(**modules):
    Path("methods").mkdir(exist_ok=True)
    for name, text in modules.items():
        Path(f"methods/{name}.py").write_text(text, encoding="utf-8")
    forget()


def bound(**parts):
    return validated(Recipe, {"feature": "mfcc", "classifier": "lda"} | parts).bound(8000, 4000)


def fitted(classifier, seed=1, labels=LABELS):
    """As a later job gets it, from what the fit stored."""
    found = bound(classifier=classifier).classifier.given(seed=seed)
    return found.build().restore(found.build().fit(ROWS, labels).learned())


def test_the_manuals_recipes_recognise_the_calls(graph_of):
    override, source = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
    write(mine=source)
    graph = graph_of(**yaml.safe_load(override)["studies"]["animals"])
    table = Store().get(graph.predictions(graph.recipes, graph.conditions[:1]))
    right = (table.label == table.predicted).groupby(table.recipe).mean()
    assert len(right) == 2 and right.min() > 0.6


def test_a_scikit_learn_classifier_follows_the_seed_unless_told_otherwise():
    def peer(seed):
        return ExtraTreesClassifier(5, random_state=seed).fit(ROWS, LABELS).predict_proba(ROWS + 1)

    trees = {"name": TREES, "n_estimators": 5}
    np.testing.assert_allclose(fitted(trees, seed=7).predict_proba(ROWS + 1), peer(7))
    np.testing.assert_allclose(fitted(trees | {"random_state": 3}).predict_proba(ROWS + 1), peer(3))


@pytest.mark.parametrize("labels", [LABELS, LABELS % 2], ids=["three", "two"])
def test_margins_stand_in_for_probabilities(labels):
    scores = fitted({"name": "sklearn.svm:SVC", "gamma": "5e-1"}, labels=labels).predict_proba(ROWS)
    np.testing.assert_array_equal(scores.argmax(1), SVC(gamma=0.5).fit(ROWS, labels).predict(ROWS))
    assert len(np.unique(scores)) > 30


@pytest.mark.parametrize(
    "name",
    [
        "ensemble:HistGradientBoostingClassifier",
        "neighbors:KNeighborsClassifier",
        "calibration:CalibratedClassifierCV",
        "gaussian_process:GaussianProcessClassifier",
    ],
)
def test_classifiers_with_inner_types_are_stored(name):
    assert fitted(f"sklearn.{name}").score(ROWS, LABELS) > 0.5


def test_a_plain_class_with_only_predict_is_stored_and_seeded():
    write(
        mine="""
from collections import Counter
from sklearn.tree import ExtraTreeClassifier
class Mine:
    def fit(self, X, y):
        self.tree, self.counts = ExtraTreeClassifier().fit(X, y), Counter(y.tolist())
    def predict(self, X):
        return list(self.tree.predict(X))
"""
    )
    first, other, again = (fitted("methods.mine:Mine", seed) for seed in (1, 2, 1))
    np.testing.assert_array_equal(first.predict_proba(ROWS), np.eye(3)[LABELS])
    assert (first.predict(-ROWS) == again.predict(-ROWS)).all()
    assert (first.predict(-ROWS) != other.predict(-ROWS)).any()


def test_subclasses_of_barkwaves_methods_get_their_bases_settings():
    write(
        mine="""
from barkwave.classify import Forest
from barkwave.features import MFCC
class Feature(MFCC):
    def __init__(self, gain=1, **settings):
        super().__init__(**settings)
class Trees(Forest):
    pass
"""
    )
    feature = {"name": "methods.mine:Feature", "coefficients": 2}
    recipe = bound(feature=feature, classifier="methods.mine:Trees", sample_rate=16000)
    assert recipe.feature.instance().sample_rate == 16000
    learned = recipe.classifier.build().fit(ROWS, LABELS).learned()
    assert "skops_" not in learned
    assert recipe.classifier.build().restore(learned).score(ROWS, LABELS) > 0.9


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        ({"name": TREES, "n_estimator": 5}, "did you mean 'n_estimators'"),
        ({"name": TREES, "n_estimators": 0}, "'n_estimators'.*range"),
        ({"name": TREES, "max_depth": True}, "max_depth: should not be yes or no"),
        ("sklearn.ensemble:ExtraTreesRegressor", "no classifier"),
        ("sklearn.ensemble:Extra", "has no attribute 'Extra'"),
        ("methods.absent:Mine", "No module named 'methods"),
        ("methods/mine.py:Mine", "a class such as methods.mine:Mine"),
    ],
)
def test_a_bad_classifier_is_refused_before_work_starts(classifier, message):
    with pytest.raises(BarkwaveError, match=message):
        bound(classifier=classifier)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def transform(self, X) return X", r"methods/mine\.py, line 4: SyntaxError"),
        ("import absent", r"methods/mine\.py, line 4: ModuleNotFoundError"),
        ("def transform(self, X): return np.ones(1 // 0)", r"mine\.py, line 4: ZeroDivisionError"),
        ("def transform(self, X): return X - X.mean(0)", "other clips of the batch"),
        ("def transform(self, X): return X / X.max()", "other clips of the batch"),
        ("def transform(self, X): return X + np.random.rand()", "on chance"),
        ("def transform(self, X): return X.std(0)", "for each clip"),
        ("def transform(self, X): return np.fft.rfft(X)", "real numbers"),
        ("def transform(self, X): return X * np.nan", "NaN"),
        ("def transform(self, X): return X[:, :9]", "keep a clip's 4000 samples"),
        (
            "m = 0\n def fit(self, X, y): self.m = X.mean(0)\n"
            " def transform(self, X): return X - self.m",
            "changes once it is fitted",
        ),
    ],
)
def test_a_faulty_or_leaking_transformer_is_refused_by_name(body, message):
    write(mine=f"{HEAD} {body}\n")
    with pytest.raises(BarkwaveError, match=f"methods.mine:Mine failed.*{message}"):
        bound(enhancer="methods.mine:Mine")


def test_scikit_learns_transformers_work_unless_they_learn():
    rows = bound(feature="sklearn.preprocessing:Normalizer").feature.build().transform(ROWS)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    with pytest.raises(BarkwaveError, match=r"PCA failed.*may not learn"):
        bound(feature="sklearn.decomposition:PCA")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def fit(self, X, y): y[999]", r"mine\.py, line 4: IndexError"),
        ("def fit(self, X, y): self.f = lambda: 0", "(?s)Storing methods.mine:Mine.*no lambda"),
        ("def fit(self, X, y): pass", "one of the labels"),
    ],
)
def test_a_faulty_classifier_is_named(body, message):
    write(mine=f"{HEAD} {body}\n def predict(self, X): return X[:, 0]\n")
    with pytest.raises(BarkwaveError, match=message):
        fitted("methods.mine:Mine").predict_proba(ROWS)


def test_the_key_follows_the_projects_imports_and_nothing_else():
    write(mine="from . import near", near="def f():\n  from .far import x", far="x = 1", other="")
    digests = [code.code_digest("methods.mine")]
    assert [file.name for file in code.files_behind("methods.mine")] == [
        "far.py",
        "mine.py",
        "near.py",
    ]
    for change in ({"other": "y = 1"}, {"far": "x = 2"}, {"__init__": "z = 1"}):
        write(**change)
        digests.append(code.code_digest("methods.mine"))
    assert digests[0] == digests[1] and len(set(digests)) == 3
    assert code.code_digest("methods.other") not in digests


def test_an_installed_package_counts_by_its_version(tmp_path):
    (record := tmp_path / "site-packages" / "own_kit-1.dist-info").mkdir(parents=True)
    (module := record.parent / "kit.py").touch()
    (record / "top_level.txt").write_text("kit")
    sys.path.append(str(record.parent))
    digests = set()
    for version in ("1.0.1", "1.0.2"):
        (record / "METADATA").write_text(f"Name: own-kit\nVersion: {version}\n")
        forget()
        code._distributions.cache_clear()
        digests.add(code.code_digest("kit"))
    assert len(digests) == 2 and code.files_behind("kit") == [module]


def test_barkwaves_imports_are_all_found_without_parsing_whole_files():
    for name, text in code.sources().items():
        assert ":" in name or code._imports(name) == code._imported(text, "") | {f"{name}:html"}


def test_an_edit_is_seen_within_the_same_second_and_during_a_run():
    file = Path("methods/mine.py")
    write(mine=f"{HEAD} value = 1")
    py_compile.compile(str(file))
    before = file.stat()
    write(mine=f"{HEAD} value = 2")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert method("feature", "methods.mine:Mine").instance().value == 2

    planned = code.source_digests()
    assert code.edited(planned, sys.modules) is None
    file.write_text(f"{HEAD} value = 33")
    assert code.edited(planned, sys.modules) == "methods.mine"


def test_equal_fits_are_equal_bytes_in_another_process():
    script = f"""
import sys, numpy as np
from barkwave.study.schema import method
model = method("classifier", {TREES!r}).build().fit(np.eye(6), np.arange(6) % 2)
sys.stdout.buffer.write(model.learned()["skops_"].tobytes())
"""
    theirs = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    ours = method("classifier", TREES).build().fit(np.eye(6), np.arange(6) % 2).learned()
    assert ours["skops_"].tobytes() == theirs


def test_a_model_file_holds_a_scikit_learn_classifier_and_no_other_code(graph_of):
    classifier = {"name": TREES, "n_estimators": 5, "class_weight": {0: 2, 1: 1, 2: 1}}
    graph = graph_of(recipes={"trees": {"feature": "mfcc", "classifier": classifier}})
    graph.recipes["trees"].require_savable()
    model = graph.model(graph.recipes["trees"], fold=0)
    path = fold_model(graph, "trees", Path("m.barkwave"))
    clean, tested, loaded = graph.conditions[0], graph.in_fold(0), load_model(path)
    clips = [Store().get(audio.clips)[rows] for audio, rows in graph.audio(tested, clean)]
    recorded = Store().get(graph.scores(model, tested, clean))
    np.testing.assert_array_equal(loaded.predict_proba(np.concatenate(clips)), recorded)
    assert str(Path.cwd()) not in sys.path

    write(mine="open('ran', 'w')")
    header, arrays, _ = read_contents(path)
    for part, name in [
        ("feature", "methods.mine:Mine"),
        ("classifier", "methods.mine:SVC"),
        ("classifier", "sklearn.datasets:load_iris"),
    ]:
        edited = json.loads(header.model_dump_json())
        edited["members"][0][part] = {"name": name}
        path.write_bytes(to_bytes(edited, arrays))
        with pytest.raises(BarkwaveError, match=f"{name} cannot be part of a model file"):
            load_model(path)
    assert not Path("ran").exists()

    for stored, message in [(FunctionTransformer(np.load), "Untrusted"), (SVC(), "in its place")]:
        arrays["0/learned/skops_"] = np.frombuffer(skops.io.dumps(stored), np.uint8)
        path.write_bytes(to_bytes(header.model_dump(), arrays))
        with pytest.raises(BarkwaveError, match=message):
            load_model(path)
    with pytest.raises(BarkwaveError, match=r"feature sklearn\.preprocessing:Normalizer cannot"):
        bound(feature="sklearn.preprocessing:Normalizer").require_savable()
