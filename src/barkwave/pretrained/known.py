"""The models that barkwave recognises, by the sizes of their input and outputs."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Kind(NamedTuple):
    """How a model wants its audio, and what it gives."""

    name: str
    rate: int
    samples: int
    #: The size of its embedding.
    values: int
    #: The highest frequency that it hears.
    high_hz: float
    #: Where its makers put its labels, relative to the model's folder.
    labels: tuple[str, ...]
    #: The peak that each window is scaled to, if any.
    peak: float | None = None
    #: Whether its scores are probabilities, not logits.
    sigmoid: bool = False
    #: The least score that its makers report, where that is known.
    threshold: float | None = None


BIRDNET_2 = Kind(
    "BirdNET 2.4",
    rate=48_000,
    samples=144_000,
    values=1024,
    high_hz=15_000,
    labels=("BirdNET_GLOBAL_6K_V2.4_Labels.txt", "labels/en_us.txt", "en_us.txt"),
    threshold=0.1,
)
BIRDNET_3 = Kind(
    "BirdNET 3.0",
    rate=32_000,
    samples=96_000,
    values=1280,
    high_hz=15_000,
    labels=("BirdNET+_V3.0*_Labels.csv",),
    sigmoid=True,
)
PERCH_2 = Kind(
    "Perch 2",
    rate=32_000,
    samples=160_000,
    values=1536,
    high_hz=16_000,
    labels=("labels.csv", "assets/labels.csv"),
    peak=0.25,
)


def window_of(shape: Sequence[int | str | None]) -> int | None:
    """The samples that an input of this shape takes, or None for any number."""
    if len(shape) != 2:
        raise ValueError(f"its input is {shape}, not a waveform (batch, samples)")
    return shape[1] if isinstance(shape[1], int) and shape[1] > 1 else None  # TFLite's any is 1


def recognised(samples: int | None, sizes: Collection[int]) -> Kind | None:
    """The kind that takes `samples` (None for any number) and has outputs of these `sizes`."""
    # Many networks take any length and give 1,280 values. Few have so many classes as well.
    if samples in (None, BIRDNET_3.samples) and BIRDNET_3.values in sizes and max(sizes) > 11_000:
        return BIRDNET_3
    fitting = (k for k in (BIRDNET_2, PERCH_2) if k.samples == samples and k.values in sizes)
    return next(fitting, None)
