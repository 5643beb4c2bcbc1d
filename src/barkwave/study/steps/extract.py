"""From audio to features, as a recipe does it."""

from barkwave.audio.prepare import prepare
from barkwave.core.method import Method
from barkwave.hints import Floats


def enhance(
    clips: Floats, from_rate: int, to_rate: int, normalise: bool, enhancer: Method | None
) -> Floats:
    clips = prepare(clips, from_rate, to_rate, normalise)
    return enhancer.build().transform(clips) if enhancer else clips


def extract(clips: Floats, feature: Method) -> Floats:
    return feature.build().transform(clips)
