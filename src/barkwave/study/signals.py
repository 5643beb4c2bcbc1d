"""The artifacts that hold or describe sound: clips, mixtures, enhanced audio and features."""

from typing import NamedTuple

from barkwave.core.seeds import seed_for
from barkwave.corpus.recording import Sound
from barkwave.corpus.windows import Framing
from barkwave.hints import Ints
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.params import Study
from barkwave.study.recipe import Recipe
from barkwave.study.shards import Shard
from barkwave.study.steps import extract, mix
from barkwave.study.steps.resample import resample_noise


class Audio(NamedTuple):
    """Clips `(clips, samples)` at the study's rate, and how they were mixed, if they were."""

    clips: Artifact
    size: int
    mixture: Artifact | None = None


class Signals:
    def __init__(self, study: Study, framing: Framing, seed: int) -> None:
        self._study, self._framing, self._seed = study, framing, seed
        # An enhancer that only a sweep tries feeds one feature, so its audio is not worth storing.
        self._stored_enhancers = {
            member.enhancer.name
            for recipe in study.active_recipes().values()
            for member, _ in recipe.members
            if member.enhancer and study.store_enhanced
        }

    def noises(self, sounds: list[Sound]) -> list[Artifact]:
        rate = self._framing.sample_rate
        return [
            artifact("resample", resample_noise, ".npy", sound=sound, sample_rate=rate)
            for sound in sounds
        ]

    def clean(self, shard: Shard, rows: Ints | None = None) -> Audio:
        clips = artifact("mix", mix.clean_clips, shard=shard.frames, rows=rows)
        return Audio(clips, shard.size if rows is None else len(rows))

    def placed(
        self, shard: Shard, rows: Ints | None, noises: list[Artifact], draw: str
    ) -> Artifact:
        """Clips paired with noise; `draw` names the pairing, as a scene or a training copy."""
        sounds = tuple(source.sound.digest for source in shard.sources)
        seed = seed_for(self._seed, draw)
        return artifact(
            "mix",
            mix.place_noise,
            clips=self.clean(shard, rows).clips,
            seeds=artifact(
                "mix", mix.clip_seeds, shard=shard.frames, rows=rows, sounds=sounds, seed=seed
            ),
            noises=noises,
            sample_rate=self._framing.sample_rate,
            snr_band=self._study.noise.snr_band,
            rumble_hz=self._framing.rumble_hz,
        )

    def mixed(self, clean: Audio, placed: Artifact, snr_db: float | tuple[float, float]) -> Audio:
        mixture = artifact(
            "mix", mix.mixture, ".npz", batch=placed.key, placed=placed, snr_db=snr_db
        )
        noises = placed.arguments["noises"]
        clips = artifact("mix", mix.mixed_clips, clips=clean.clips, noises=noises, mixture=mixture)
        return Audio(clips, clean.size, mixture)

    def noise_alone(self, noises: list[Artifact], count: int, draw: str) -> Audio:
        length, seed = self._framing.length, seed_for(self._seed, draw)
        clips = artifact(
            "mix", mix.noise_clips, noises=noises, count=count, length=length, seed=seed
        )
        return Audio(clips, count)

    def stores_enhanced(self, recipe: Recipe) -> bool:
        name = recipe.enhancer and recipe.enhancer.name
        return name in self._stored_enhancers and recipe.store_features

    def enhanced(self, recipe: Recipe, audio: Audio) -> Artifact:
        """The audio as a bound recipe's feature gets it."""
        return artifact(
            "enhance",
            extract.enhance,
            ".npy" if self.stores_enhanced(recipe) else None,
            batch=audio.clips.key,
            clips=audio.clips,
            from_rate=self._framing.sample_rate,
            to_rate=recipe.sample_rate,
            normalise=recipe.normalise,
            enhancer=recipe.enhancer,
        )

    def features(self, recipe: Recipe, audio: Audio) -> Artifact:
        enhanced = self.enhanced(recipe, audio)
        return artifact(
            "features",
            extract.extract,
            ".npy" if recipe.store_features else None,
            batch=enhanced.key,
            clips=enhanced,
            feature=recipe.feature,
        )
