"""Making, saving and loading artifacts. None is used before its checksum has been checked."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from barkwave.study.artifact import Artifact
from barkwave.study.places import STORE
from barkwave.study.shelf import discard, shelving
from barkwave.study.stored import holds, stored_files

log = logging.getLogger("barkwave")


class Store:
    def __init__(self, before_saving: Callable[[], None] = lambda: None) -> None:
        self._before_saving = before_saving
        self._files = cache(stored_files)
        #: The files of the artifacts that were checked or made here.
        self._sound: dict[str, str] = {}
        # Neighbours in a job share unstored inputs, so each step's latest result is kept.
        self._latest: dict[Callable[..., Any], tuple[str, Any]] = {}
        #: How many artifacts were computed and saved.
        self.made = 0

    def get(self, artifact: Artifact) -> Any:
        """The artifact's value; whatever is missing for it is made first."""
        if artifact.suffix is None:
            if self._latest.get(artifact.step, ("",))[0] != artifact.key:
                self._latest.pop(artifact.step, None)
                self._latest[artifact.step] = artifact.key, self._compute(artifact)
            return self._latest[artifact.step][1]
        return _load(STORE / self.make(artifact))

    def make(self, artifact: Artifact, again: bool = False) -> str:
        """The artifact's file in the store. It is computed if it is missing or damaged."""
        if artifact.file not in self._sound:
            self._sound[artifact.file] = (not again and self._find(artifact)) or self._add(artifact)
        return self._sound[artifact.file]

    def _find(self, artifact: Artifact) -> str | None:
        file = self._files(artifact.stage).get(artifact.file)
        if file is None or holds(STORE / file, file):
            return file
        log.warning("%s is damaged, so it is made again.", STORE / file)
        discard(file)
        return None

    def _add(self, artifact: Artifact) -> str:
        value = self._compute(artifact)
        self._before_saving()
        try:
            file = _save(artifact, value)
        except OSError as error:  # NumPy's own words for a full disk name neither it nor a file.
            raise OSError(f"cannot write to {STORE}; is the disk full? ({error})") from error
        self.made += 1
        return file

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


def _save(artifact: Artifact, value: Any) -> str:
    # Its checksum shows what a power cut loses, so there is no need to wait for the disk.
    with shelving(artifact.stage, artifact.key, str(artifact.suffix), durable=False) as shelved:
        file = shelved.file
        match artifact.suffix:
            case ".npy":
                np.save(file, value, allow_pickle=False)
            case ".npz":
                np.savez(file, allow_pickle=False, **value)
            case ".parquet":
                value.to_parquet(file, index=False)
            case _:
                file.write(value)
    return shelved.name


def _load(path: Path) -> Any:
    match path.suffix:
        case ".npy":
            return np.asarray(np.load(path, mmap_mode="r"))
        case ".npz":
            return np.load(path)  # Each entry is read when it is asked for.
        case ".parquet":
            import pandas as pd  # It is slow to import.

            return pd.read_parquet(path)
    return path.read_bytes()
