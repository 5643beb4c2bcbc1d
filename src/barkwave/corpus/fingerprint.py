"""Recognising one sound in two files, whatever their format, depth, level or sample rate.

A fingerprint describes two short stretches of a recording, octave by octave. The ripples between
neighbouring bins of one long spectrum are as good as random, so that two recordings of even the
same hiss differ in half of their bits. Yet the ripples survive lossy coding and a small delay.

They do not tell apart one loud call over two very faint hisses. So a fingerprint also holds a few
samples, in which two lossless files of one rate and length must agree.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio
from barkwave.hints import Floats, Ints

SECONDS = 2.5
#: The first octave is the bins from 64 to 128, which is 26 to 51 Hz. The last ends at 105 kHz.
_OCTAVES, _BITS = 12, 64
_LOWEST_BINS = _BITS << np.arange(_OCTAVES)
_SAMPLES = 32
_SILENCE = 2e-5  # under one step of a 16-bit file
#: An octave's `level` is in dB above -150, or 0 if it was not measured. Every bin counts alike in
#: `fine`, which tells backgrounds apart. Loud bins count most in `loud`, which tells calls apart.
_OCTAVE = np.dtype([("level", "u1"), ("fine", "<u8"), ("loud", "<u8")])
_STRETCH = np.dtype([("depth", "u1"), ("octaves", _OCTAVE, _OCTAVES)])
#: `shape` stands for the rate and length of a lossless file, and is 0 for any other.
_PRINT = np.dtype([("stretches", _STRETCH, 2), ("shape", "<u8"), ("samples", "<f4", _SAMPLES)])

#: Encoders pad a sound by up to this much.
_PADDING_SECONDS = 0.3
#: The shares of bits in which copies may differ: in one format and depth, and otherwise.
_MOST_LOUD, _MOST_FINE = (0.22, 0.3), (0.28, 0.35)
#: A change of format may bury an octave, which moves its level by more than this.
_KEPT_DB = 3
#: Two files are compared in full only if some octave differs in no more bits than this.
_NEAR_BITS = 11
#: Rounding and dither leave an error of under this many steps of the depth.
_DITHER_STEPS = 3


def fingerprint(audio: Audio) -> bytes:
    """From the start and the middle of the recording, so its cost does not grow with length.

    A silent recording has none.
    """
    length = round(SECONDS * audio.sample_rate)
    middle = max(0, min(audio.frames // 2, audio.frames - length))
    blocks = audio.blocks(start=middle)
    first = next(blocks)
    if first.min() == first.max() and audio.is_silent():
        return b""
    found = np.zeros((), _PRINT)
    found["stretches"] = _describe(_stretch(chain([first], blocks), length), length)
    if middle:
        found["stretches"][0] = _describe(_stretch(audio.blocks(), length), length)
    found["shape"] = audio.layout.lossless * (audio.frames << 21 | audio.sample_rate)
    found["samples"] = np.resize(first[:_SAMPLES], _SAMPLES)
    return found.tobytes()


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
    from scipy.fft import rfft  # slow to import, but faster than NumPy's

    stretch = np.zeros((), _STRETCH)
    if not len(samples):
        return stretch
    # The samples' least step shows how many bits they were stored in, up to 20.
    step = max(2**-20, np.diff(np.unique(samples)).min(initial=1))
    stretch["depth"] = round(-np.log2(step))
    # Resampling alters the top of the band, and a brief sound has no ripples low down.
    usable = (0.9 * length / 4 >= _LOWEST_BINS) & (8 * length / len(samples) <= _LOWEST_BINS)
    if not len(lows := _LOWEST_BINS[usable]):
        return stretch
    window = np.sin(np.arange(len(samples), dtype=np.float32) * (np.pi / (len(samples) - 1)))
    spectrum = np.abs(rfft((samples - samples.mean()) * (window / length), length))
    first, last = lows[0], 2 * lows[-1]
    bins = spectrum[first : last + 1] + 1e-12
    powers = np.add.reduceat(np.square(bins[1:], dtype=float), lows - first)
    # Two programs round the same sound differently, so an octave must stand clear of rounding.
    rounding = step**2 / 12 * (window @ window) / length**2
    clear = powers >= min(10 * rounding, spectrum @ spectrum / len(spectrum) / 2) * lows
    octaves = stretch["octaves"]
    octaves["level"][usable] = np.round(150 + 10 * np.log10(powers)).clip(1, 255) * clear

    buckets, signs = _random_draws()
    steps = (bins[1:] - bins[:-1]) * signs[first:last]
    for field, ripples in (("fine", steps / (bins[1:] + bins[:-1])), ("loud", steps)):
        sums = np.bincount(buckets[first:last], ripples, _OCTAVES * _BITS).reshape(-1, _BITS)
        bits = sums @ signs[: _BITS**2].reshape(_BITS, _BITS) > 0
        octaves[field] = np.packbits(bits).view("<u8")
    return stretch


@cache
def _random_draws() -> tuple[Ints, NDArray[np.float64]]:
    """For each bin, a bucket of its octave and a sign. No version of NumPy can change a hash."""
    noise = np.frombuffer(hashlib.shake_128().digest(_BITS << _OCTAVES), np.uint8).astype(int)
    octaves = np.searchsorted(_LOWEST_BINS, np.arange(len(noise)), "right") - 1
    return octaves * _BITS + noise % _BITS, noise // 128 * 2.0 - 1


def matches(
    prints: Sequence[bytes], seconds: Sequence[float], formats: Sequence[str]
) -> Iterator[tuple[int, int]]:
    """Enough pairs of positions to link all copies of each sound.

    Sorting by an octave's bits brings copies together if their leading bits agree. That is tried
    for every octave, so only neighbours are ever compared, and never all pairs.
    """
    table = np.frombuffer(b"".join(prints), _PRINT)
    octaves, depths = table["stretches"]["octaves"], table["stretches"]["depth"].max(axis=1)
    lengths, kinds = np.array(seconds), np.array(formats)

    def agreeing(pairs: list[Ints]) -> Iterator[Ints]:
        codes = np.unique([len(table), 1] @ np.concatenate(pairs, axis=1))
        for part in np.array_split(codes, 1 + len(codes) // 10_000):  # which bounds memory
            a, b = pair = np.array(np.divmod(part, max(1, len(table))))
            same = _agree(octaves[a], octaves[b], (kinds[a] == kinds[b]) & (depths[a] == depths[b]))
            yield pair[:, same & (np.abs(lengths[a] - lengths[b]) <= _PADDING_SECONDS)]

    near = []
    for column in (octaves[:, at, octave] for at, octave in np.ndindex(2, _OCTAVES)):
        measured = np.flatnonzero(column["level"])
        near += [measured[_neighbours(column[field][measured])] for field in ("fine", "loud")]
    near = list(agreeing(near))
    # Where many files have the same bits, only their samples bring the true copies together.
    alike = np.unique(np.concatenate(near, axis=1))
    for column in _waves(table[alike])[0].T[:4]:
        order = alike[np.lexsort((column, table["shape"][alike]))]
        pairs = np.array([order[:-1], order[1:]])
        near += agreeing([pairs[:, _comparable(*table[pairs])]])
    for a, b in near:
        same = ~_differ(table[a], table[b])
        yield from zip(a[same].tolist(), b[same].tolist(), strict=True)


def _waves(prints: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The samples without their level and offset, and the error that rounding may leave in them."""
    samples = prints["samples"].astype(float)
    level = samples.std(axis=1) + 1e-12
    step = 0.5 ** prints["stretches"]["depth"][:, 1]
    return (samples - samples.mean(axis=1)[:, None]) / level[:, None], _DITHER_STEPS * step / level


def _comparable(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((a["shape"] == b["shape"]) & (a["shape"] > 0))


def _differ(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    """For pairs of fingerprints, whether both are lossless and their samples show two sounds."""
    (a_waves, a_error), (b_waves, b_error) = _waves(a), _waves(b)
    unexplained = 1 - (a_waves * b_waves).mean(axis=1) ** 2
    return np.asarray(_comparable(a, b) & (unexplained > np.maximum(a_error, b_error) ** 2))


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
    return np.asarray(((fine & loud) | ~shared.any(axis=2)).all(axis=1) & shared.any((1, 2)))
