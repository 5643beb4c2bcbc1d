"""A recipe: enhancer, feature and classifier. A blend joins several."""

from dataclasses import replace
from typing import Annotated, Any, Self

from annotated_types import Ge, Le, MinLen
from pydantic import AfterValidator, InstanceOf, field_validator

from barkwave.audio.resample import resampled_length
from barkwave.core.method import Method
from barkwave.errors import BarkwaveError, require_installed
from barkwave.hints import Count, Decibels, Positive
from barkwave.study.schema import REGISTRIES, Section, method

SampleRate = Annotated[int, Ge(1_000), Le(384_000)]


def ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"should be [low, high], not {list(pair)}")
    return pair


def built(method: Method) -> Any:
    """The method's estimator, once it is sure that the extra that it needs is installed."""
    estimator = method.build()
    require_installed(method.name, estimator.missing_extra())
    return estimator


def require_savable(kind: str, name: str) -> None:
    """Refuse an outside method unless it is one of scikit-learn's classifiers. Imports no other."""
    module, outside, class_name = name.partition(":")
    if outside:
        from sklearn.utils import all_estimators

        found = dict(all_estimators("classifier")).get(class_name) if kind == "classifier" else None
        if not found or not f"{found.__module__}.".startswith(f"{module}."):
            raise BarkwaveError(
                f"the {kind} {name} cannot be part of a model file, which runs no code of its own "
                "choosing. Use one of barkwave's methods, or one of scikit-learn's classifiers."
            )


class MoreClips(Section):
    """Further windows to train on, from the training groups only."""

    per_recording: Count
    hop: Positive | None = None
    #: `per_recording` is halved until the corpus gives at most this many, to bound a fit's memory.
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
        return method(kind, given)

    @property
    def members(self) -> tuple[tuple["Recipe", float], ...]:
        return ((self, 1.0),)

    @property
    def methods(self) -> list[Method]:
        return [each for each in (self.enhancer, self.feature, self.classifier) if each]

    def require_savable(self) -> None:
        """Refuse, by name, a method that a model file cannot hold."""
        for kind in REGISTRIES:
            if part := getattr(self, kind):
                require_savable(kind, part.name)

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
        if enhancer:
            built(enhancer).shape(samples)
        shape = tuple(built(feature).shape(samples))
        classifier = self.classifier.given(sample_rate=rate, input_shape=shape, seed=0)
        built(classifier).check()
        parts = {"enhancer": enhancer, "feature": feature, "classifier": classifier}
        return self.model_copy(update={"sample_rate": rate, **parts})


class BlendOf(Section):
    """A blend as `params.yaml` spells it: other recipes' names, and their weights."""

    blend: Annotated[dict[str, Positive], MinLen(1)]
    enabled: bool = True


class Blend(Section):
    members: tuple[tuple[Recipe, float], ...]


AnyRecipe = Recipe | Blend
