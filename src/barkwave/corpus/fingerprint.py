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
#: The shares of bits in which copies may differ.
_MOST_LOUD, _MOST_FINE, _MOST_FINE_IN_ONE_FORMAT = 0.3, 0.35, 0.28
#: A change of format may bury an octave, which moves its level by more than this.
_KEPT_DB = 3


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
    stretch["depth"] = round(-np.log2(np.diff(np.unique(samples)).min(initial=1).clip(2**-20)))
    window = np.sin(np.linspace(0, np.pi, len(samples), dtype=np.float32))
    spectrum = np.abs(np.fft.rfft((samples - samples.mean()) * window, length)) / length
    signs = _random_signs()
    for octave in range(_OCTAVES):
        low = _BITS << octave
        # Resampling alters the top of the band, and a brief sound has no ripples low down.
        if 2 * low > 0.9 * len(spectrum) or low * len(samples) < 8 * length:
            continue
        bins = spectrum[low : 2 * low + 1].astype(float) + 1e-12
        steps = np.diff(bins) * signs[low : 2 * low]
        sums = np.array([steps / (bins[1:] + bins[:-1]), steps]).reshape(2, -1, _BITS).sum(axis=1)
        bits = sums @ signs[: _BITS**2].reshape(_BITS, _BITS) > 0
        level = min(255, max(1, round(150 + 10 * np.log10(np.square(bins).sum()))))
        stretch["octaves"][octave] = level, *np.packbits(bits).view("<u8")
    return stretch


@cache
def _random_signs() -> NDArray[np.int8]:
    """These come from a hash, which no version of NumPy can change."""
    noise = hashlib.shake_128().digest((_BITS << _OCTAVES) // 8)
    return np.unpackbits(np.frombuffer(noise, np.uint8)).astype(np.int8) * 2 - 1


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
        words = column["fine"][measured]
        for keys in (words, words.byteswap()):
            order = np.argsort(keys, kind="stable")
            near = np.flatnonzero(np.bitwise_count(keys[order[1:]] ^ keys[order[:-1]]) <= 14)
            found.append(measured[order[near]] * len(prints) + measured[order[near + 1]])
    first, second = np.divmod(np.unique(np.concatenate(found)), max(1, len(prints)))
    for at in range(0, len(first), 10_000):  # which bounds memory
        a, b = first[at : at + 10_000], second[at : at + 10_000]
        same = _agree(octaves[a], octaves[b], (kinds[a] == kinds[b]) & (depths[a] == depths[b]))
        same &= np.abs(lengths[a] - lengths[b]) <= _PADDING_SECONDS
        yield from zip(a[same].tolist(), b[same].tolist(), strict=True)


def _agree(a: NDArray[Any], b: NDArray[Any], one_format: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For pairs of fingerprints `(pairs, stretches, octaves)`, whether every stretch agrees."""
    shared = (a["level"] > 0) & (b["level"] > 0)

    def below_loudest(octaves: NDArray[Any]) -> Ints:
        levels = octaves["level"].astype(int) * shared
        return levels.max(axis=2, keepdims=True) - levels

    def within(field: str, weights: NDArray[Any], most: Any) -> NDArray[np.bool_]:
        differing = (np.bitwise_count(a[field] ^ b[field]) / _BITS * weights).sum(axis=2)
        return differing < most * weights.sum(axis=2)

    a_db, b_db = below_loudest(a), below_loudest(b)
    kept = (np.abs(a_db - b_db) <= _KEPT_DB) | one_format[:, None, None]
    most_fine = np.where(one_format, _MOST_FINE_IN_ONE_FORMAT, _MOST_FINE)
    fine = within("fine", shared & kept, most_fine[:, None])
    loud = within("loud", shared * 10 ** (-np.minimum(a_db, b_db) / 10), _MOST_LOUD)
    return np.asarray(((fine & loud) | ~shared.any(axis=2)).all(axis=1))
