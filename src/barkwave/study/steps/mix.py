"""Mixtures. One is stored as its noise file, offset and gain, and made into audio when needed."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from barkwave.audio import mix
from barkwave.core.seeds import seed_for
from barkwave.hints import Floats, Ints

Arrays = dict[str, NDArray[Any]]
SnrBand = Literal["full", "call"] | tuple[float, float]

#: Spectra take five times the memory of their clips, so only this many samples are weighed at once.
WEIGHED_SAMPLES = 1 << 22


def clean_clips(shard: Mapping[str, Any], rows: Ints | None) -> Floats:
    return shard["audio"] if rows is None else shard["audio"][rows]


def clip_seeds(
    shard: Mapping[str, Any], rows: Ints | None, sounds: tuple[str, ...], seed: int
) -> Ints:
    """A seed for each clip, made from its recording's content and its place there."""
    places = zip(shard["source"], shard["start"], strict=True)
    seeds = np.array([seed_for(seed, sounds[source], start) for source, start in places], dtype=int)
    return seeds if rows is None else seeds[rows]


def place_noise(
    clips: Floats,
    seeds: Ints,
    noises: Sequence[Floats],
    sample_rate: int,
    snr_band: SnrBand,
    rumble_hz: float,
) -> Arrays:
    """Pair each clip with a stretch of noise and weigh both. All SNRs share the pairing."""
    length = clips.shape[1]
    places, step = mix.draw(noises, seeds.tolist(), length), max(1, WEIGHED_SAMPLES // length)
    batches = (slice(first, first + step) for first in range(0, max(1, len(clips)), step))
    pairs = ((clips[rows], mix.segments(noises, places[rows], length)) for rows in batches)
    power, call = np.concatenate(
        [_weigh(pair, sample_rate, snr_band, rumble_hz) for pair in pairs], 2
    )
    return {"place": places, "seed": seeds, "power": power, "call": call}


def _weigh(
    pair: tuple[Floats, Floats], sample_rate: int, snr_band: SnrBand, rumble_hz: float
) -> mix.Powers:
    """`(2, 2, clips)`: in `snr_band` and in the call's band, the power of clips and of noise."""
    spectra = [mix.cumulative_spectra(signals) for signals in pair]
    bins_a_hz = pair[0].shape[1] / sample_rate
    call = mix.call_bins(spectra[0], round(rumble_hz * bins_a_hz))
    in_call = [mix.band_power(below, call) for below in spectra]
    if snr_band == "full":
        weighed = [mix.mean_power(signals) for signals in pair]
    elif snr_band == "call":
        weighed = in_call
    else:
        bins = np.round(np.multiply(snr_band, bins_a_hz)).astype(int)
        weighed = [mix.band_power(below, bins) for below in spectra]
    return np.array([weighed, in_call])


def mixture(placed: Arrays, snr_db: float | tuple[float, float]) -> Arrays:
    """Gains for one SNR, or for one drawn for each clip from a range."""
    drawn: Any = snr_db
    if isinstance(snr_db, tuple):
        drawn = np.array([np.random.default_rng([s, 1]).uniform(*snr_db) for s in placed["seed"]])
    gains = mix.gains(placed["power"][0], placed["power"][1], drawn)
    call_power, noise_power = placed["call"]
    in_band = 10 * np.log10(call_power / (noise_power * gains.astype(float) ** 2))
    return {"place": placed["place"], "gain": gains, "in_band_snr_db": in_band}


def mixed_clips(clips: Floats, noises: Sequence[Floats], mixture: Mapping[str, Any]) -> Floats:
    noise = mix.segments(noises, mixture["place"], clips.shape[1])
    noise *= mixture["gain"][:, None]
    return np.add(noise, clips, out=noise)


def noise_clips(noises: Sequence[Floats], count: int, length: int, seed: int) -> Floats:
    """Windows of noise alone."""
    seeds = [seed_for(seed, index) for index in range(count)]
    return mix.segments(noises, mix.draw(noises, seeds, length), length)
