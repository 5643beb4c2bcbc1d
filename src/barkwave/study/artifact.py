"""A call that has not run yet, named by everything that decides its result."""

import hashlib
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from barkwave.core.files import Stamp, digest_of, stamp_of
from barkwave.core.method import Method
from barkwave.study.code import code_digest, digest

Stage = Literal["resample", "frame", "split", "mix", "enhance", "features", "classify", "report"]


@dataclass(frozen=True)
class Artifact:
    """The result of `step(**arguments)`, where each artifact among the arguments is its value.

    Lists are handed to the step as lazy sequences, so that a long one is never in memory at once.
    """

    key: str
    stage: Stage = field(compare=False)
    step: Callable[..., Any] = field(compare=False, repr=False)
    arguments: dict[str, Any] = field(compare=False, repr=False)
    #: The file type it is stored as. Without one it is cheap or huge, and made whenever needed.
    suffix: str | None
    #: Artifacts of one stage with the same batch are made by the same job.
    batch: str = field(compare=False)

    @property
    def file(self) -> str:
        """Its name in the store, less the checksum."""
        return f"{self.stage}/{self.key}{self.suffix}"

    def inputs(self) -> Iterator["Artifact"]:
        return _artifacts_in(self.arguments)


def closure(goals: Iterable[Artifact], known: Container[str] = ()) -> list[Artifact]:
    """The goals and all that they are made from, inputs first, down to any `known` files."""
    found: dict[Artifact, None] = {}

    def visit(each: Artifact) -> None:
        if each not in found and each.file not in known:
            for source in each.inputs():
                visit(source)
            found[each] = None

    for goal in goals:
        visit(goal)
    return list(found)


def artifact(
    stage: Stage,
    step: Callable[..., Any],
    suffix: str | None = None,
    /,
    *,
    batch: str | None = None,
    **arguments: Any,
) -> Artifact:
    """Describe a call. Its key covers the step's code, imports included, and its arguments."""
    key = digest(code_digest(step.__module__), step.__name__, identity(arguments))
    return Artifact(key, stage, step, arguments, suffix, batch or key)


def identity(value: Any) -> Any:
    """Plain data that is equal on every machine exactly when `value` acts the same."""
    match value:
        case Artifact():
            return value.key
        case np.generic():
            return value.item()
        case str() | int() | float() | None:
            return value
        case list() | tuple():
            return [identity(item) for item in value]
        case dict():
            return [(key, identity(item)) for key, item in value.items()]
        case np.ndarray() if not value.dtype.hasobject:
            return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        case Method():
            module = value.place.partition(":")[0]
            return value.place, code_digest(module), identity(dict(sorted(value.settings.items())))
        case Path():
            return _file_digest(value.resolve(), stamp_of(value))
        case _ if hasattr(value, "digest"):
            return value.digest, code_digest(type(value).__module__)
    raise TypeError(f"A {type(value).__name__} cannot be part of a key.")


@cache
def _file_digest(path: Path, _stamp: Stamp) -> str:
    return digest_of(path)


def _artifacts_in(value: Any) -> Iterator[Artifact]:
    if isinstance(value, Artifact):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _artifacts_in(item)
