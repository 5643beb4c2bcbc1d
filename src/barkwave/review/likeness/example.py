"""The windows of a user's recording that stand for the call in it."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from barkwave.audio.frame import cell_energies, cut
from barkwave.audio.read import Audio, open_audio
from barkwave.corpus.windows import Framing
from barkwave.deploy.sliding import sounding
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: The loudest place is found to within this share of a window.
STEPS = 32


def example_clips(
    path: Path, framing: Framing, start_s: float | None = None, end_s: float | None = None
) -> Floats:
    """The window centred on the loudest sound between these times, then one to each side.

    Those lie a third of a window away, as a scan meets a call anywhere in its windows. A sound
    that is shorter than a window is filled out as in a scan.
    """
    audio, rate, length = open_audio(path), framing.sample_rate, framing.length
    start_s, end_s = start_s or 0, audio.seconds if end_s is None else min(end_s, audio.seconds)
    if not 0 <= start_s < end_s:
        raise BarkwaveError(
            f"{path} lasts {audio.seconds:.2f} s. Give a start within that, and an end after it."
        )
    samples, first = math.ceil(round((end_s - start_s) * rate, 3)) or 1, 0
    if samples > length:
        first = _loudest(_between(audio, rate, start_s, samples), framing) - length // 2
    around = np.clip(first + np.array([0, -1, 1]) * (length // 3), 0, max(0, samples - length))
    starts, given = np.unique(around, return_index=True)
    clips = cut(_between(audio, rate, start_s, samples), starts, length)[given.argsort()]
    if not len(clips := clips[sounding(clips, samples)]):
        raise BarkwaveError(
            f"{path} is silent from {start_s:g} to {end_s:.2f} s. Give a recording of the call."
        )
    return clips[:, np.arange(length) % samples] if framing.loop else clips


def _loudest(blocks: Iterator[Floats], framing: Framing) -> int:
    cell = max(1, framing.length // STEPS)
    energies, _ = cell_energies(blocks, cell, framing.sample_rate, framing.rumble_hz)
    nearby = np.convolve(energies, np.hanning(STEPS + 1))[STEPS // 2 : -STEPS // 2]
    return int(nearby.argmax()) * cell + cell // 2


def _between(audio: Audio, rate: int, start_s: float, samples: int) -> Iterator[Floats]:
    for block in audio.blocks(rate, start=round(start_s * audio.sample_rate)):
        yield block[:samples]
        if (samples := samples - len(block)) <= 0:
            return
