"""What enhancers and features share: they learn nothing, and treat each clip alone."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from barkwave.errors import BarkwaveError
from barkwave.hints import Floats


class ClipTransformer(TransformerMixin, BaseEstimator):
    """Maps clips `(clips, samples)` to rows `(clips, values)`, a batch at a time."""

    sample_rate: int
    #: Samples handed to `_transform` at once; it bounds the memory of intermediate arrays.
    batch_samples: ClassVar[int] = 1 << 18
    #: A feature that is much slower than most is divided among this many times more jobs.
    effort: ClassVar[int] = 1

    def shape(self, samples: int) -> tuple[int, ...]:
        """One clip's result before flattening. Raises `BarkwaveError` for clips it cannot take."""
        raise NotImplementedError("a ClipTransformer must define `shape(samples)`")

    def missing_extra(self) -> str | None:
        """The optional extra that this method needs and that is not installed."""
        return None

    def _transform(self, clips: Floats) -> Floats:
        """Map a C-contiguous batch to `(clips, *shape)`."""
        raise NotImplementedError("a ClipTransformer must define `_transform(clips)`")

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> Floats:
        clips = np.asarray(X, dtype=np.float32)
        if clips.ndim != 2:
            raise BarkwaveError(f"Expected an array (clips, samples), not shape {clips.shape}.")
        count, samples = clips.shape
        width = int(np.prod(self.shape(samples)))
        rows = np.empty((count, width), dtype=np.float32)
        step = max(1, self.batch_samples // max(1, samples))
        for start in range(0, count, step):
            batch = np.ascontiguousarray(clips[start : start + step])
            if not np.isfinite(batch).all():
                raise BarkwaveError("Clips hold NaN or infinite samples; remove or mend them.")
            rows[start : start + step] = self._transform(batch).reshape(len(batch), width)
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
