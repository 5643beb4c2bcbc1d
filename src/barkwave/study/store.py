"""Making, saving and loading artifacts. One that exists is right: its name says what made it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from barkwave.core.files import atomically
from barkwave.study.artifact import Artifact
from barkwave.study.places import STORE, is_stored


class Store:
    def __init__(self, before_saving: Callable[[], None] = lambda: None) -> None:
        self._before_saving = before_saving
        # Neighbours in a job share unstored inputs, so each step's latest result is kept.
        self._latest: dict[Callable[..., Any], tuple[str, Any]] = {}

    def get(self, artifact: Artifact) -> Any:
        """The artifact's value; whatever is missing for it is made first."""
        if artifact.suffix is None:
            if self._latest.get(artifact.step, ("",))[0] != artifact.key:
                self._latest.pop(artifact.step, None)
                self._latest[artifact.step] = artifact.key, self._compute(artifact)
            return self._latest[artifact.step][1]
        self.make(artifact)
        return _load(artifact)

    def make(self, artifact: Artifact) -> None:
        if not is_stored(artifact.file):
            value = self._compute(artifact)
            self._before_saving()
            try:
                _save(artifact, value)
            except OSError as error:  # NumPy's own words for a full disk name neither it nor a file
                raise OSError(f"cannot write to {STORE}; is the disk full? ({error})") from error

    def _compute(self, artifact: Artifact) -> Any:
        return artifact.step(**self._resolve(artifact.arguments))

    def _resolve(self, value: Any) -> Any:
        match value:
            case Artifact():
                return self.get(value)
            case list():
                return _LazyList(value, self._resolve)
            case dict():
                return {key: self._resolve(item) for key, item in value.items()}
            case tuple():
                return getattr(value, "_make", tuple)(map(self._resolve, value))
        return value


class _LazyList(Sequence[Any]):
    def __init__(self, items: list[Any], resolve: Callable[[Any], Any]) -> None:
        self._items, self._resolve = items, resolve

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: Any) -> Any:
        return self._resolve(self._items[index])

    def __iter__(self) -> Any:
        return map(self._resolve, self._items)


def _save(artifact: Artifact, value: Any) -> None:
    with atomically(STORE / artifact.file) as file:
        match artifact.suffix:
            case ".npy":
                np.save(file, value, allow_pickle=False)
            case ".npz":
                np.savez(file, allow_pickle=False, **value)
            case ".parquet":
                value.to_parquet(file, index=False)
            case _:
                file.write(value)


def _load(artifact: Artifact) -> Any:
    path = STORE / artifact.file
    match artifact.suffix:
        case ".npy":
            return np.asarray(np.load(path, mmap_mode="r"))
        case ".npz":
            return np.load(path)  # each entry is read when it is asked for
        case ".parquet":
            import pandas as pd  # slow to import

            return pd.read_parquet(path)
    return path.read_bytes()
