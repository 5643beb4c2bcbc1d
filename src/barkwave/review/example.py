"""The window of a user's recording that stands for the call in it."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from barkwave.audio.frame import cell_energies, cut, window_energies
from barkwave.audio.read import Audio, open_audio
from barkwave.corpus.windows import Framing
from barkwave.deploy.sliding import sounding
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: The loudest window is found to within this share of its length.
STEPS = 32


def example_clip(
    path: Path, framing: Framing, start_s: float | None = None, end_s: float | None = None
) -> Floats:
    """`(1, length)`: the loudest window between these times. A short one is filled as in a scan."""
    audio, length = open_audio(path), framing.length
    start_s, end_s = start_s or 0, math.inf if end_s is None else end_s
    if not 0 <= start_s < (end_s := min(end_s, audio.seconds)):
        raise BarkwaveError(
            f"{path} lasts {audio.seconds:.2f} s. Give a start within that, and an end after it."
        )

    def blocks() -> Iterator[Floats]:
        return _between(audio, framing.sample_rate, start_s, samples)

    samples, first = max(1, round((end_s - start_s) * framing.sample_rate)), 0
    if samples > length:
        cell = max(1, length // STEPS)
        energies, _ = cell_energies(blocks(), cell, framing.sample_rate, framing.rumble_hz)
        starts = np.arange(0, samples - length + 1, cell)
        first = starts[window_energies(energies, cell, starts, length).argmax()]
    clip = cut(blocks(), np.array([first]), length)
    if not len(sounding(clip, samples)):
        raise BarkwaveError(f"{path} is silent from {start_s:g} to {end_s:g} s. Give a call.")
    return clip[:, np.arange(length) % samples] if framing.loop else clip


def _between(audio: Audio, rate: int, start_s: float, samples: int) -> Iterator[Floats]:
    for block in audio.blocks(rate, start=int(start_s * audio.sample_rate)):
        yield block[:samples]
        if (samples := samples - len(block)) <= 0:
            return
