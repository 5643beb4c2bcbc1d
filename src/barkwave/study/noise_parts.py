"""The training noise in parts, so that each fold's model has some that it has not heard."""

from collections import defaultdict

from barkwave.core.seeds import seed_for
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.signals import Signals
from barkwave.study.sources import Sources
from barkwave.study.steps.resample import stretch

PARTS = 3


def noise_parts(sources: Sources, signals: Signals, seed: int) -> list[list[Artifact]]:
    """Scenes stay whole where there are several, as the field's noise will be new too."""
    sounds = sources.training_noise
    noises = signals.noises(sounds)
    if len(noises) == 1:
        return [
            [artifact("resample", stretch, whole=noises[0], part=part, parts=PARTS)]
            for part in range(PARTS)
        ]
    scenes = {each.sound.digest: each.label for each in sources.training_recordings}
    by_scene, units = len(set(scenes.values())) > 1, defaultdict(list)
    for sound, noise in zip(sounds, noises, strict=True):
        units[scenes[sound.digest] if by_scene else sound.digest].append((sound.digest, noise))
    dealt = sorted(units.values(), key=lambda unit: seed_for(seed, unit[0][0]))
    return [
        [noise for unit in dealt[part::PARTS] for _, noise in unit]
        for part in range(min(PARTS, len(dealt)))
    ]
