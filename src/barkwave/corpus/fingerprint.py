"""Recognising one sound in two files, whatever their format, depth, level or sample rate.

A fingerprint describes two short stretches of a recording, octave by octave. The ripples between
neighbouring bins of one long spectrum are as good as random, so that two recordings of even the
same hiss differ in half of their bits. Yet the ripples survive lossy coding and a small delay.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio
from barkwave.hints import Floats, Ints

SECONDS = 2.5
#: The first octave is the bins from 64 to 128, which is 26 to 51 Hz. The last ends at 105 kHz.
_OCTAVES, _BITS = 12, 64
_SILENCE = 2e-5  # under one step of a 16-bit file
#: An octave's `level` is in dB above -150, or 0 if it was not measured. Every bin counts alike in
#: `fine`, which tells backgrounds apart. Loud bins count most in `loud`, which tells calls apart.
_OCTAVE = np.dtype([("level", "u1"), ("fine", "<u8"), ("loud", "<u8")])
_STRETCH = np.dtype([("depth", "u1"), ("octaves", _OCTAVE, _OCTAVES)])

#: Encoders pad a sound by up to this much.
_PADDING_SECONDS = 0.3
#: The shares of bits in which copies may differ: in one format and depth, and otherwise.
_MOST_LOUD, _MOST_FINE = (0.22, 0.3), (0.28, 0.35)
#: A change of format may bury an octave, which moves its level by more than this.
_KEPT_DB = 3
#: Two files are compared in full only if some octave differs in no more bits than this.
_NEAR_BITS = 11


def fingerprint(audio: Audio) -> bytes:
    """From the start and the middle of the recording, so its cost does not grow with length."""
    length = round(SECONDS * audio.sample_rate)
    middle = max(0, min(audio.frames // 2, audio.frames - length))
    described = {
        start: _describe(_stretch(audio.blocks(start=start), length), length)
        for start in {0, middle}
    }
    return described[0].tobytes() + described[middle].tobytes()


def _stretch(blocks: Iterable[Floats], length: int) -> Floats:
    """Up to `length` samples, after any digital silence."""
    taken = np.empty(0, np.float32)
    for block in blocks:
        if len(taken):
            taken = np.concatenate([taken, block])
        elif (moved := np.abs(block - block[:1]) > _SILENCE).any():
            taken = block[moved.argmax() :]
        if len(taken) >= length:
            break
    return taken[:length]


def _describe(samples: Floats, length: int) -> NDArray[Any]:
    stretch = np.zeros((), _STRETCH)
    if not len(samples):
        return stretch
    # The samples' least step shows how many bits they were stored in, up to 20.
    step = np.diff(np.unique(samples)).min(initial=1).clip(2**-20)
    stretch["depth"] = round(-np.log2(step))
    window = np.sin(np.linspace(0, np.pi, len(samples), dtype=np.float32))
    spectrum = np.abs(np.fft.rfft((samples - samples.mean()) * window, length)) / length
    # Two programs round the same sound differently, so an octave must stand clear of rounding.
    rounding = step**2 / 12 * np.square(window).sum() / length**2
    least_power = min(10 * rounding, np.square(spectrum).mean() / 2)
    buckets, signs = _random_draws()
    for octave in range(_OCTAVES):
        low = _BITS << octave
        # Resampling alters the top of the band, and a brief sound has no ripples low down.
        if 2 * low > 0.9 * len(spectrum) or low * len(samples) < 8 * length:
            continue
        bins = spectrum[low : 2 * low + 1].astype(float) + 1e-12
        if (power := bins @ bins) < least_power * len(bins):
            continue
        steps = np.diff(bins) * signs[low : 2 * low]
        both = steps / (bins[1:] + bins[:-1]), steps
        sums = np.array([np.bincount(buckets[low : 2 * low], each, _BITS) for each in both])
        bits = sums @ signs[: _BITS**2].reshape(_BITS, _BITS) > 0
        level = min(255, max(1, round(150 + 10 * np.log10(power))))
        stretch["octaves"][octave] = level, *np.packbits(bits).view("<u8")
    return stretch


@cache
def _random_draws() -> tuple[Ints, Ints]:
    """A bucket and a sign for each bin, from a hash, which no version of NumPy can change."""
    noise = np.frombuffer(hashlib.shake_128().digest(_BITS << _OCTAVES), np.uint8).astype(int)
    return noise % _BITS, noise // 128 * 2 - 1


def matches(
    prints: Sequence[bytes], seconds: Sequence[float], formats: Sequence[str]
) -> Iterator[tuple[int, int]]:
    """Enough pairs of positions to link all copies of each sound.

    Sorting by an octave's bits brings copies together if their leading bits agree. That is tried
    for every octave, so only neighbours are ever compared, and never all pairs.
    """
    stretches = np.frombuffer(b"".join(prints), _STRETCH).reshape(len(prints), 2)
    octaves, depths = stretches["octaves"], stretches["depth"].max(axis=1)
    lengths, kinds = np.array(seconds), np.array(formats)
    found = [np.empty(0, int)]
    for column in (octaves[:, at, octave] for at, octave in np.ndindex(2, _OCTAVES)):
        measured = np.flatnonzero(column["level"])
        for field in ("fine", "loud"):
            a, b = _neighbours(column[field][measured])
            found.append(measured[a] * len(prints) + measured[b])
    first, second = np.divmod(np.unique(np.concatenate(found)), max(1, len(prints)))
    for at in range(0, len(first), 10_000):  # which bounds memory
        a, b = first[at : at + 10_000], second[at : at + 10_000]
        same = _agree(octaves[a], octaves[b], (kinds[a] == kinds[b]) & (depths[a] == depths[b]))
        same &= np.abs(lengths[a] - lengths[b]) <= _PADDING_SECONDS
        yield from zip(a[same].tolist(), b[same].tolist(), strict=True)


def _neighbours(words: NDArray[np.uint64]) -> NDArray[np.uint32]:
    """`(2, pairs)`: like words that are neighbours when sorted from one of four bits on."""
    positions, pairs = np.arange(len(words), dtype=np.uint64), []
    for turn in (0, 16, 32, 48):
        # Sorting plain numbers is far quicker than `argsort`, so positions ride in the low half.
        leading = (words << turn | words >> (_BITS - turn)) >> 32 << 32
        order = np.sort(leading | positions).astype(np.uint32)
        in_order = words[order]
        near = np.flatnonzero(np.bitwise_count(in_order[1:] ^ in_order[:-1]) <= _NEAR_BITS)
        pairs.append(np.sort([order[near], order[near + 1]], axis=0))
    return np.concatenate(pairs, axis=1)


def _agree(a: NDArray[Any], b: NDArray[Any], one_format: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For pairs of fingerprints `(pairs, stretches, octaves)`, whether every stretch agrees."""
    shared = (a["level"] > 0) & (b["level"] > 0)

    def below_loudest(octaves: NDArray[Any]) -> Ints:
        levels = octaves["level"].astype(int) * shared
        return levels.max(axis=2, keepdims=True) - levels

    def within(field: str, weights: NDArray[Any], most: tuple[float, float]) -> NDArray[np.bool_]:
        differing = (np.bitwise_count(a[field] ^ b[field]) / _BITS * weights).sum(axis=2)
        return differing < np.where(one_format, *most)[:, None] * weights.sum(axis=2)

    a_db, b_db = below_loudest(a), below_loudest(b)
    kept = (np.abs(a_db - b_db) <= _KEPT_DB) | one_format[:, None, None]
    fine = within("fine", shared & kept, _MOST_FINE)
    loud = within("loud", shared * 10 ** (-np.minimum(a_db, b_db) / 10), _MOST_LOUD)
    return np.asarray(((fine & loud) | ~shared.any(axis=2)).all(axis=1))
