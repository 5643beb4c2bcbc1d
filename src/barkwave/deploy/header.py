"""What a model file says about itself. docs/model-files.md explains each key."""

from collections.abc import Container, Mapping, Sequence
from typing import Annotated, Any, Self

import numpy as np
from annotated_types import Ge, Le, Len
from numpy.typing import NDArray
from pydantic import AfterValidator, model_validator

from barkwave.core.truth import PRECISIONS
from barkwave.corpus.recording import BACKGROUND
from barkwave.corpus.spelling import some
from barkwave.corpus.table import clean
from barkwave.corpus.windows import Framing
from barkwave.hints import Count, NonNegative, Positive, Share
from barkwave.study.schema import Section

VERSION = 2
#: In one window, at the rate of any member.
MOST_SAMPLES = 1 << 24
#: A model that names no weak labels says so if it found under this percentage of its calls.
LOW_RECALL = 20

Rate = Annotated[int, Ge(1_000), Le(384_000)]
#: Text that is written into tables, so it holds no tab or line break.
Cell = Annotated[str, Len(0, 1000), AfterValidator(clean)]
#: A method's `name` in its registry, and all of its settings.
Settings = dict[str, Any]


class Clips(Section):
    """How the study cut its clips. Lengths are in samples."""

    sample_rate: Rate
    length: Annotated[int, Ge(16), Le(MOST_SAMPLES)]
    hop: Annotated[int, Ge(1), Le(1 << 50)]
    per_recording: Count | None
    rumble_hz: Positive
    loop: bool

    @model_validator(mode="after")
    def _rumble_is_audible(self) -> Self:
        if self.rumble_hz >= self.sample_rate / 2:
            raise ValueError("rumble_hz should be below half the sample_rate")
        return self

    @property
    def framing(self) -> Framing:
        return Framing(**dict(self))


class Member(Section):
    """One recipe of a blend, or the only one."""

    weight: Positive
    sample_rate: Rate
    normalise: bool
    enhancer: Settings | None
    feature: Settings
    classifier: Settings
    input_shape: Annotated[tuple[int, ...], Len(1, 8)]
    seed: Annotated[int, Ge(0)]


class Header(Section):
    version: int
    recipe: Cell
    clips: Clips
    #: The samples that a scan's overlap is a share of, where they are more than a clip's.
    span: Annotated[int, Ge(16), Le(2 * MOST_SAMPLES)] | None = None
    members: Annotated[tuple[Member, ...], Len(1, 100)]
    labels: Annotated[tuple[Cell, ...], Len(1, 100_000)]
    #: Whether scores have one more column, after the labels', for sound without a target.
    background: bool
    thresholds: tuple[Share, ...]
    #: For each label, the threshold that gives each of `PRECISIONS`, or None where none does.
    #: Files of format 1 have neither these nor the two keys below.
    precision_thresholds: tuple[tuple[Share | None, ...], ...] | None = None
    #: The labels that the model could not detect usefully in recordings that it had not heard.
    weak_labels: tuple[Cell, ...] = ()
    #: For each label, the frequencies below which 10%, 50% and 90% of its energy lies.
    bands_hz: tuple[tuple[NonNegative, NonNegative, NonNegative], ...] | None = None
    #: In a model without those bands, the highest frequency that it hears, if that is known.
    highest_hz: Positive | None = None
    facts: dict[Cell, Annotated[dict[Cell, Cell], Len(0, 100)]]
    #: For people to read; nothing in it changes a prediction.
    about: dict[str, Any]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.thresholds) != len(self.labels) or len(set(self.classes)) != len(self.classes):
            raise ValueError("labels should differ, and each have one threshold")
        if self.bands_hz is not None and len(self.bands_hz) != len(self.labels):
            raise ValueError("each label should have one band")
        if len(self.classes) < 2:
            raise ValueError("a model of one label should have a background")
        levels = self.precision_thresholds
        if levels is not None and list(map(len, levels)) != [len(PRECISIONS)] * len(self.labels):
            raise ValueError("each label should have one threshold for each precision")
        if not set(self.weak_labels) <= set(self.labels):
            raise ValueError("weak_labels should be among the labels")
        if len({tuple(row) for row in self.facts.values()}) > 1:
            raise ValueError("all facts should have the same columns")
        fastest = max(member.sample_rate for member in self.members)
        if self.clips.length * fastest > MOST_SAMPLES * self.clips.sample_rate:
            raise ValueError(f"a window should hold at most {MOST_SAMPLES:,} samples")
        return self

    @property
    def classes(self) -> tuple[str, ...]:
        """The columns of scores."""
        return self.labels + (BACKGROUND,) * self.background

    def hop(self, overlap: float) -> int:
        """The samples from one window of a scan to the next. They never leave a gap."""
        length = self.clips.length
        return min(length, max(1, round((self.span or length) * (1 - overlap))))

    def framing(self, overlap: float) -> Framing:
        return self.clips.framing._replace(hop=self.hop(overlap))

    def limits(self, thresholds: Mapping[str, float]) -> NDArray[np.float64]:
        """A threshold for each label; infinite for one that is not reported."""
        return np.array([thresholds.get(label, np.inf) for label in self.labels])

    def labels_above(self, nyquist_hz: float) -> tuple[str, ...] | None:
        """The labels that have most of their energy above a recording's Nyquist frequency.

        None if the recording lacks some of what the model listens to and the bands are not known.
        """
        if nyquist_hz >= self.clips.sample_rate / 2:
            return ()
        if self.bands_hz is None:
            listens_to = self.highest_hz or max(member.sample_rate for member in self.members) / 2
            return () if nyquist_hz >= listens_to else None
        bands = zip(self.labels, self.bands_hz, strict=True)
        return tuple(label for label, (_, median_hz, _) in bands if median_hz > nyquist_hz)

    @property
    def caveats(self) -> list[str]:
        """What to tell whoever uses the model."""
        return self.caveats_for(self.labels)

    def caveats_for(self, labels: Container[str]) -> list[str]:
        """The same, for one who looks only for these labels."""
        said, validation = [], self.about.get("validation")
        if self.about.get("synthetic"):
            said.append("This model learned from the synthetic demo, so it knows no real animal.")
        if weak := [label for label in self.weak_labels if label in labels]:
            said.append(weakness(weak))
        recall = validation.get("recall") if isinstance(validation, dict) else None
        if not self.weak_labels and isinstance(recall, int | float) and 0 <= recall < LOW_RECALL:
            said.append(
                f"At its own thresholds this model found only {recall:.0f}% of its validation "
                "calls. Build it with more recordings and your own noise, or scan with --threshold."
            )
        return said

    @property
    def fact_columns(self) -> list[str]:
        return list(next(iter(self.facts.values()), ()))

    def facts_of(self, label: str) -> dict[str, str]:
        """Every column, blank for a label that has no facts."""
        return dict(self.facts.get(label) or dict.fromkeys(self.fact_columns, ""))


def weakness(labels: Sequence[str]) -> str:
    return (
        f"This model cannot detect {some(list(labels), 20)} usefully: in recordings that it had "
        "not heard, it missed most calls or was mostly wrong. Label more recordings of them."
    )
