"""A recipe: enhancer, feature and classifier. A blend joins several."""

from dataclasses import replace
from typing import Annotated, Any, Self

from annotated_types import Ge, Le, MinLen
from pydantic import AfterValidator, InstanceOf, field_validator

from barkwave.audio.resample import resampled_length
from barkwave.classify import CLASSIFIERS
from barkwave.core.method import Method
from barkwave.enhance import ENHANCERS
from barkwave.errors import require_installed
from barkwave.features import FEATURES
from barkwave.hints import Count, Decibels, Positive
from barkwave.study.schema import Section, method

SampleRate = Annotated[int, Ge(1_000), Le(384_000)]


def ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"should be [low, high], not {list(pair)}")
    return pair


class MoreClips(Section):
    """Further windows to train on, from the training groups only."""

    per_recording: Count
    hop: Positive | None = None
    #: `per_recording` is halved until the whole corpus gives no more, which bounds a fit's memory.
    in_all: Count = 12_000


class Augment(Section):
    """Copies of each training clip, mixed with `noise.train`."""

    copies: Annotated[int, Ge(1), Le(100)]
    snr_db: Annotated[tuple[Decibels, Decibels], AfterValidator(ascending)] = (-10.0, 20.0)


class Recipe(Section):
    enhancer: InstanceOf[Method] | None = None
    feature: InstanceOf[Method]
    classifier: InstanceOf[Method]
    sample_rate: SampleRate | None = None
    normalise: bool = True
    more_clips: MoreClips | None = None
    augment: Augment | None = None
    store_features: bool = True
    enabled: bool = True

    @field_validator("enhancer", "feature", "classifier", mode="before")
    @classmethod
    def _method(cls, given: Any, info: Any) -> Method | None:
        kind = info.field_name
        if kind == "enhancer" and (given is None or str(given).lower() == "none"):
            return None
        registry = {"enhancer": ENHANCERS, "feature": FEATURES, "classifier": CLASSIFIERS}[kind]
        return method(registry, kind, given)

    @property
    def members(self) -> tuple[tuple["Recipe", float], ...]:
        return ((self, 1.0),)

    @property
    def methods(self) -> list[Method]:
        return [each for each in (self.enhancer, self.feature, self.classifier) if each]

    def but(self, **changes: Any) -> "Recipe":
        """A variant: `but(enhancer="wiener")` swaps a part, `but(feature={"k": 3})` tunes one."""
        for part, change in changes.items():
            if isinstance(change, dict) and "name" not in change:
                current = getattr(self, part)
                changes[part] = replace(current, settings=current.settings | change)
        return Recipe.model_validate(dict(self) | changes)

    def bound(self, study_rate: int, length: int) -> Self:
        """With the rate and shape filled in, for clips of `length`. Refuses what cannot run."""
        rate = self.sample_rate or study_rate
        samples = resampled_length(length, study_rate, rate)
        enhancer = self.enhancer and self.enhancer.given(sample_rate=rate)
        feature = self.feature.given(sample_rate=rate)
        for each in self.methods:
            require_installed(each.name, each.given(sample_rate=rate).build().missing_extra())
        if enhancer:
            enhancer.build().shape(samples)
        classifier = self.classifier.given(input_shape=tuple(feature.build().shape(samples)))
        classifier.build().check()
        parts = {"enhancer": enhancer, "feature": feature, "classifier": classifier}
        return self.model_copy(update={"sample_rate": rate, **parts})


class BlendOf(Section):
    """A blend as `params.yaml` spells it: other recipes' names, and their weights."""

    blend: Annotated[dict[str, Positive], MinLen(1)]
    enabled: bool = True


class Blend(Section):
    members: tuple[tuple[Recipe, float], ...]


AnyRecipe = Recipe | Blend
