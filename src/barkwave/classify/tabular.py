"""The base of the classifiers that learn from a table, and how a feature is laid out as one."""

from dataclasses import dataclass, fields
from math import prod
from typing import Any, Literal, Self, get_args, get_origin

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from barkwave.classify.base import Classifier
from barkwave.errors import BarkwaveError
from barkwave.hints import Count, Floats, Ints

Arrays = dict[str, NDArray[Any]]

BATCH_VALUES = 1 << 23
MOST_VALUES = 1 << 26


@dataclass(kw_only=True, eq=False, repr=False)
class TabularClassifier(Classifier):
    """Fits one model for each band of a feature, and averages the bands' scores.

    `input_shape` is the feature's shape. Only `(bands, frames, components)` has several bands.

    - `layout`: `flat` makes one row of a band's values. `pooled` makes one row of each component's
      mean, deviation and peak over time. `frames` makes a row of each frame, and the frames vote.
    - `components`: how many entries of the feature's last axis to use, by default all.
    - `presence_frames`: under `frames`, presence is the best mean score of this many in a row.
    """

    input_shape: tuple[int, ...] | None = None
    layout: Literal["flat", "pooled", "frames"] = "flat"
    components: Count | None = None
    presence_frames: Count = 15

    def _learn(self, table: Floats, codes: Ints, band: int) -> Arrays:
        """Fit one band's `(rows, values)` to class indices."""
        raise NotImplementedError

    def _score(self, model: Arrays, table: Floats) -> NDArray[Any]:
        """One band's scores `(rows, classes)`; each row sums to 1."""
        raise NotImplementedError

    def _shares(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Make the bands' mean scores sum to 1, for a method whose `_score` does not."""
        return scores

    def check(self) -> None:
        shape = tuple(self.input_shape or ())
        for field in fields(self):
            choices, value = get_args(field.type), getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in choices:
                raise BarkwaveError(f"{field.name} must be one of {choices}, not {value!r}.")
        # Images are (rows, time) and wider than tall; pooling their rows would be nonsense.
        over_time = len(shape) == 3 or (len(shape) == 2 and shape[0] >= shape[1])
        if self.layout != "flat" and not over_time:
            raise BarkwaveError(
                f"layout: {self.layout} needs a projection, with many frames of a few components, "
                f"but this feature is {shape or 'a vector'}. Use layout: flat."
            )
        if shape and self.components is not None:
            self._check_components(shape[-1])

    def _check_components(self, available: int) -> None:
        if self.components is not None and not 1 <= self.components <= available:
            raise BarkwaveError(
                f"components is {self.components}, but the feature has {available}. "
                "Use fewer, or extract more."
            )

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.check()
        rows, labels = _as_rows(X), np.asarray(y)
        if labels.shape != (len(rows),) or not len(rows):
            raise BarkwaveError(f"Expected a label for each of {len(rows)} rows, and at least one.")
        # Labels from pandas are objects, which only pickle could store.
        self.classes_, codes = np.unique(np.array(labels.tolist()), return_inverse=True)
        self.n_features_in_ = rows.shape[1]
        bands = self._bands(rows)
        codes = np.repeat(codes, self._rows_per_clip())
        self.models_ = {
            f"{band}.{name}": np.asarray(array, order="C")
            for band in range(bands.shape[1])
            for name, array in self._learn(self._table(bands[:, band]), codes, band).items()
        }
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._best_run(X, self._rows_per_clip())

    def presence(self, X: ArrayLike) -> Floats:
        return self._best_run(X, min(self.presence_frames, self._rows_per_clip()))

    def restore(self, arrays: Arrays) -> Self:
        """The inverse of `learned`. Raises `ValueError` unless the arrays can score a clip."""
        super().restore(arrays)
        try:
            self.check()
            self.n_features_in_ = int(self.n_features_in_)
            if self.classes_.ndim != 1 or self.n_features_in_ > MOST_VALUES:
                raise ValueError("wrong sizes")
            with np.errstate(all="ignore"):
                scores = self.predict_proba(np.zeros((1, self.n_features_in_), np.float32))
            if not np.isclose(scores.sum(), 1, atol=1e-3):
                raise ValueError("scores do not sum to 1")
        except Exception as error:  # Whatever stops them, the user's cure is the same.
            raise BarkwaveError(
                f"The classifier's arrays are damaged ({error}). Train it again."
            ) from error
        return self

    def _best_run(self, X: ArrayLike, length: int) -> Floats:
        """Each class's highest mean score over `length` consecutive rows of a clip."""
        rows = _as_rows(X)
        if rows.shape[1] != self.n_features_in_:
            raise BarkwaveError(f"Rows need {self.n_features_in_} values, not {rows.shape[1]}.")
        bands = self._bands(rows)
        models = [self._model(band) for band in range(bands.shape[1])]
        per_clip, classes = self._rows_per_clip(), len(self.classes_)
        step = max(1, BATCH_VALUES // max(prod(bands.shape[2:]), per_clip * classes))
        best = np.empty((len(rows), classes), np.float32)
        for start in range(0, len(rows), step):
            batch = bands[start : start + step]
            total = np.zeros((len(batch) * per_clip, classes))
            for band, model in enumerate(models):
                total += self._score(model, self._table(batch[:, band]))
            shares = self._shares(total / len(models)).reshape(-1, per_clip, classes)
            runs = sliding_window_view(shares, length, axis=1)
            best[start : start + step] = runs.mean(axis=-1).max(axis=1)
        return best

    def _model(self, band: int) -> Arrays:
        prefix = f"{band}."
        return {
            name.removeprefix(prefix): array
            for name, array in self.models_.items()
            if name.startswith(prefix)
        }

    def _band_count(self) -> int:
        return self.input_shape[0] if self.input_shape and len(self.input_shape) == 3 else 1

    def _rows_per_clip(self) -> int:
        return self.input_shape[-2] if self.input_shape and self.layout == "frames" else 1

    def _bands(self, rows: Floats) -> Floats:
        """A view `(clips, bands, frames, components)`."""
        shape = tuple(self.input_shape or rows.shape[1:])
        if prod(shape) != rows.shape[1]:
            raise BarkwaveError(f"input_shape is {shape}, but rows hold {rows.shape[1]} values.")
        self._check_components(shape[-1])
        frames = prod(shape[:-1]) // self._band_count()
        bands = rows.reshape(len(rows), self._band_count(), frames, shape[-1])
        return bands[..., : self.components]

    def _table(self, band: Floats) -> Floats:
        """Lay `(clips, frames, components)` out as `(rows, values)`."""
        band = np.ascontiguousarray(band)
        if not np.isfinite(band).all():
            raise BarkwaveError("Features hold NaN or infinite values; remove or mend those clips.")
        if self.layout == "pooled":
            series = band.transpose(0, 2, 1).astype(np.float64, order="C")
            pooled = [series.mean(axis=2), series.std(axis=2), np.abs(series).max(axis=2)]
            return np.hstack(pooled, dtype=np.float32)
        return band.reshape(len(band) * self._rows_per_clip(), -1)


def _as_rows(X: ArrayLike) -> Floats:
    rows = np.asarray(X, dtype=np.float32)
    if rows.ndim != 2 or not 0 < rows.shape[1] <= MOST_VALUES:
        raise BarkwaveError(
            f"Expected an array (clips, 1 to {MOST_VALUES:,} values), not shape {rows.shape}."
        )
    return rows
