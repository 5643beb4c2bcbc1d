"""A recipe in two steps, so that several features can share one enhancer's audio."""

from barkwave.audio.prepare import apply_recipe
from barkwave.core.method import Method
from barkwave.hints import Floats


def enhance(
    clips: Floats, from_rate: int, to_rate: int, normalise: bool, enhancer: Method | None
) -> Floats:
    transformers = [enhancer.build()] if enhancer else []
    return apply_recipe(clips, from_rate, to_rate, normalise, transformers)


def extract(clips: Floats, feature: Method) -> Floats:
    return feature.build().transform(clips)
