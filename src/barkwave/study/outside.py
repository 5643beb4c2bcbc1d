"""Methods from outside barkwave: a class of the project's, or of a library such as scikit-learn.

Each is wrapped, so that studies and model files can treat it as one of barkwave's own.
"""

import io
import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any, Self
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from barkwave.classify.base import Classifier
from barkwave.core.method import GIVEN, Method, parameters_of
from barkwave.core.registry import locate
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats
from barkwave.study.code import files_behind, is_project_file, packages_behind
from barkwave.transformer import ClipTransformer

#: The types that scikit-learn's classifiers hold, beside those that skops trusts already.
TRUSTED = re.compile(
    r"""collections\.(Counter|OrderedDict|defaultdict|deque) | scipy\.sparse\._csr\.csr_\w+
    | sklearn\.(
        tree\._tree\.Tree | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | neighbors\._(kd_tree\.KD|ball_tree\.Ball)Tree | metrics\._dist_metrics\.\w+Distance64
        | neural_network\._stochastic_optimizers\.(Adam|SGD)Optimizer
        | calibration\._(CalibratedClassifier|SigmoidCalibration|TemperatureScaling)
        | gaussian_process\.(_gpc\._Binary\w+Laplace|kernels\.(RBF|Product|ConstantKernel))
    )""",
    re.VERBOSE,
)
LEARNS = (
    "An enhancer or feature is never fitted, so it may not learn. Move what learns into the "
    "classifier, for example with a scikit-learn pipeline."
)
_shapes: dict[str, tuple[int, ...]] = {}


@dataclass(frozen=True)
class OutsideMethod(Method):
    kind: str

    def given(self, **settings: Any) -> Method:
        """Keeps them all, since model files record them. The class gets only those it takes."""
        return replace(self, settings=self.settings | settings)

    def build(self) -> Any:
        if self.kind != "classifier":
            return OutsideTransformer(self)
        estimator = self.instance()
        if isinstance(estimator, Classifier):
            estimator.input_shape = self.settings.get("input_shape")
            return _Blamed(estimator, self.name)
        return OutsideClassifier(self, estimator)

    def instance(self) -> Any:
        make, settings = imported(self.place), dict(self.settings)
        taken = parameters_of(make)
        if "random_state" in taken and settings.get("random_state") is None:
            settings["random_state"] = settings.get("seed", 0)
        with blamed(self.name):
            return make(**{k: v for k, v in settings.items() if k in taken or k not in GIVEN})


@cache
def imported(place: str) -> Any:
    """The class that "module:Class" names, made from the very text that is in its key."""
    for file in filter(is_project_file, files_behind(place.partition(":")[0])):
        # Python would reuse its bytecode after an edit that kept the file's size and second.
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()
    with blamed(place, "Name it as module:Class, where methods/mine.py is methods.mine."):
        parameters_of(make := locate(place))
    return make


@contextmanager
def blamed(name: str, hint: str = "") -> Iterator[None]:
    """Turn any failure into a message, with the project's file and line where there is one."""
    try:
        yield
    except (Exception, SystemExit) as error:
        places = [
            (each.filename, each.lineno) for each in traceback.extract_tb(error.__traceback__)
        ]
        if isinstance(error, SyntaxError):
            places.append((str(error.filename), error.lineno))
        places = [each for each in places if is_project_file(Path(each[0]))]
        where = "".join(f" in {os.path.relpath(file)}, line {line}" for file, line in places[-1:])
        said = error if isinstance(error, BarkwaveError) else f"{type(error).__name__}: {error}"
        hint = "" if places else hint
        raise BarkwaveError(f"{name} failed{where}: {said}\n{hint}".strip()) from error


class _Blamed:
    """Stands in for an object, and runs each of its methods under `blamed`."""

    def __init__(self, inner: Any, name: str) -> None:
        self._inner, self._name = inner, name

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(self._inner, attribute)
        return blamed(self._name)(value) if callable(value) else value


class OutsideTransformer(ClipTransformer):
    """Any object whose `transform` treats each clip alone. It is never fitted on real clips."""

    def __init__(self, method: OutsideMethod) -> None:
        self.method, self._inner = method, method.instance()

    def shape(self, samples: int) -> tuple[int, ...]:
        if (key := repr((self.method, samples))) not in _shapes:
            with blamed(self.method.name):
                _shapes[key] = self._try_out(samples)
        return _shapes[key]

    def _transform(self, clips: Floats) -> Floats:
        shape = self.shape(clips.shape[1])
        with blamed(self.method.name):
            return _transformed(self._inner, clips).reshape(len(clips), *shape)

    def _try_out(self, samples: int) -> tuple[int, ...]:
        """Find the shape on three made-up clips, and refuse whatever could leak or mislead."""
        make = self.method.instance
        hiss = np.random.default_rng(0).uniform(-0.1, 0.1, (3, samples))
        tones = np.sin(np.outer([0.2, 0.9, 2.0], np.arange(samples))) * [[0.9], [0.1], [0]]
        clips = ((hiss + tones) * [[1], [0.3], [1e-3]]).astype(np.float32)
        fit = getattr(type(self._inner), "fit", ClipTransformer.fit)
        try:
            together = _transformed(self._inner, clips)
        except AttributeError as error:  # NotFittedError is one too.
            if fit is ClipTransformer.fit:
                raise
            raise BarkwaveError(
                f"it does not work unless it is fitted ({error}) {LEARNS}"
            ) from None
        if fit is not ClipTransformer.fit:
            fit(fitted := make(), clips.copy(), np.array([0, 1, 0]))
            if not _alike(together, _transformed(fitted, clips)):
                raise BarkwaveError(f"its result changes once it is fitted. {LEARNS}")
        if not _alike(together, [_transformed(make(), clip[None])[0] for clip in clips]):
            raise BarkwaveError(
                "its result for a clip depends on the other clips of the batch, or on chance. "
                "Compute along axis 1 only, and draw nothing at random for a clip."
            )
        is_ours = isinstance(self._inner, ClipTransformer)
        shape = tuple(self._inner.shape(samples) if is_ours else together.shape[1:] or (1,))
        if self.method.kind == "enhancer" and shape != (samples,):
            raise BarkwaveError(f"an enhancer must keep a clip's {samples} samples, not {shape}.")
        return shape


def _transformed(transformer: Any, clips: Floats) -> Floats:
    values = np.asarray(transformer.transform(clips.copy()))  # Other recipes share these clips.
    if values.shape[:1] != clips.shape[:1] or not values.size or values.dtype.kind not in "biuf":
        found = f"{values.dtype} of shape {values.shape}"
        raise BarkwaveError(f"transform must give real numbers for each clip, not {found}.")
    if not np.isfinite(values := values.astype(np.float32)).all():
        raise BarkwaveError(
            "transform gave NaN or infinite values. Mind that a clip may be silent."
        )
    return values


def _alike(rows: Floats, others: Any) -> bool:
    """Equal but for rounding, row by row."""
    return all(
        row.shape == other.shape and np.allclose(row, other, 1e-3, 1e-4 * np.abs(row).max())
        for row, other in zip(rows, others, strict=True)
    )


class OutsideClassifier(Classifier):
    """Any object with `fit`, and `predict` or `predict_proba`. It is stored with skops."""

    def __init__(self, method: OutsideMethod, estimator: Any) -> None:
        self.method, self.estimator = method, estimator
        self.input_shape = method.settings.get("input_shape")

    def check(self) -> None:
        model = self.estimator
        with blamed(self.method.name):
            role = get_tags(model).estimator_type if isinstance(model, BaseEstimator) else None
            predicts = hasattr(model, "predict") or hasattr(model, "predict_proba")
            if role not in (None, "classifier") or not (predicts and hasattr(model, "fit")):
                raise BarkwaveError(
                    "it is no classifier with `fit`, and `predict` or `predict_proba`."
                )
            if hasattr(model, "_parameter_constraints"):
                model._validate_params()

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        # An estimator inside it that has no random_state draws from NumPy's global generator.
        np.random.seed(self.method.settings.get("seed", 0))  # noqa: NPY002
        with blamed(self.method.name):
            self.estimator.fit(X, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        rows, model, count = np.asarray(X, np.float32), self.estimator, len(self.classes_)
        with blamed(self.method.name):
            if hasattr(model, "predict_proba"):
                scores = np.asarray(model.predict_proba(rows.copy()), np.float32)
            else:
                scores = np.equal.outer(np.ravel(model.predict(rows.copy())), np.arange(count))
                if hasattr(model, "decision_function"):
                    margins = np.asarray(model.decision_function(rows.copy()))
                    margins = np.c_[-margins, margins] / 2 if margins.ndim == 1 else margins
                    if margins.shape == scores.shape:  # The class that `predict` chose stays first.
                        best = margins.max(axis=1, keepdims=True)
                        scores = softmax(np.where(scores, 1e-3, margins - best), axis=1)
            shaped = scores.shape == (len(rows), count)
            if not (shaped and scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-3)):
                raise BarkwaveError(
                    f"for each row, `predict_proba` must give {count} shares that sum to 1, or "
                    "`predict` one of the labels that `fit` was given."
                )
        return scores.astype(np.float32)

    def learned(self) -> dict[str, NDArray[Any]]:
        import skops.io

        with self._storing():
            data = _repeatable(skops.io.dumps(self.estimator))
        return {"classes_": self.classes_, "skops_": np.frombuffer(data, np.uint8)}

    def restore(self, arrays: dict[str, NDArray[Any]]) -> Self:
        """Builds only trusted types: for a project's class, also those of what its code imports."""
        import skops.io

        data, module = arrays["skops_"].tobytes(), self.method.place.partition(":")[0]
        own = set() if module.partition(".")[0] == "sklearn" else packages_behind(module)
        with self._storing():
            types = skops.io.get_untrusted_types(data=data)
            trusted = [t for t in types if TRUSTED.fullmatch(t) or t.partition(".")[0] in own]
            estimator = skops.io.loads(data, trusted)
            if type(estimator) is not type(self.estimator):
                raise BarkwaveError(f"a {type(estimator).__name__} was stored in its place.")
        self.estimator, self.classes_ = estimator, arrays["classes_"]
        return self

    def _storing(self) -> Any:
        hint = "A fitted classifier may hold numbers, arrays and estimators, but no lambda or file."
        return blamed(f"Storing {self.method.name}", hint)


def _repeatable(data: bytes) -> bytes:
    """A skops archive without its memory addresses and times, so equal fits are equal bytes."""
    numbers: dict[str, int] = {}

    def renamed(name: str) -> str:
        stem, dot, suffix = name.partition(".")
        return f"{numbers.setdefault(stem, len(numbers) + 1)}{dot}{suffix}"

    with ZipFile(io.BytesIO(data)) as old, ZipFile(result := io.BytesIO(), "w") as new:
        names = r'(?<="__id__": )\d+|(?<="file": ")[^"]+'
        schema = re.sub(names, lambda found: renamed(found[0]), old.read("schema.json").decode())
        new.writestr(ZipInfo("schema.json"), schema)
        for name in old.namelist()[:-1]:
            new.writestr(ZipInfo(renamed(name)), old.read(name))
    return result.getvalue()
