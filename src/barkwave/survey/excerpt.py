"""A window of a survey with the sound around it, to hear and to see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from barkwave.audio.read import Audio, Channel
from barkwave.audio.resample import resample
from barkwave.deploy.header import Header
from barkwave.hints import Floats
from barkwave.report.sound import playable_wav, slowing, spectrogram_png, ticks
from barkwave.survey.season import Window

#: The sound on each side of a window lasts this long as it is played, or two windows if less.
CONTEXT_S = 2
#: A picture reaches twice the top of the call's band. It goes on to five times that, within these
#: frequencies as they are played, to show what else a sound could be.
TOP_HZ = (3000, 10_000)
PLAYED_RATE = 48_000

#: Each value on an axis, with its share of the way along it.
Ticks = list[tuple[float, float]]


class Hearing(NamedTuple):
    """How one label's calls are played and drawn."""

    slowing: float  # below 1 is faster
    top_hz: float

    @property
    def note(self) -> str:
        """What to tell the listener. Blank at the true speed."""
        if self.slowing == 1:
            return ""
        pace = f"{self.slowing:g} times slower"
        if self.slowing < 1:
            pace = f"{1 / self.slowing:g} times faster"
        return f"The sound is played {pace}, so that you can hear it."


def hearing_of(header: Header, label: str, band: Sequence[float] | None = None) -> Hearing:
    """By the label's band, else `band`, else the model's rate. A bird may be in a bat's file."""
    rate = min(header.clips.sample_rate, max(member.sample_rate for member in header.members))
    bands = dict(zip(header.labels, header.bands_hz or (), strict=False))
    _, middle_hz, high_hz = bands.get(label) or band or (0, 0, 0)
    if not middle_hz:  # nothing stood out from the noise when the band was measured
        return Hearing(slowing(rate), header.highest_hz or rate / 2)
    slower = slowing(rate, middle_hz)
    roomy = slower * float(np.clip(5 * high_hz / slower, *TOP_HZ))
    return Hearing(slower, max(2 * high_hz, roomy))


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Times are true seconds into the recording, and frequencies are true ones."""

    samples: Floats
    sample_rate: int
    start_s: float
    window_s: tuple[float, float]
    hearing: Hearing

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.samples) / self.sample_rate

    @property
    def marked(self) -> tuple[float, float]:
        """Where the window begins and ends, as shares of the excerpt."""
        start, end = np.interp(self.window_s, (self.start_s, self.end_s), (0, 1)).tolist()
        return start, end

    @property
    def top_hz(self) -> float:
        return min(math.ceil(self.hearing.top_hz), self.sample_rate / 2)

    @property
    def unit(self) -> str:
        """That of `frequencies`."""
        return "kHz" if self.top_hz >= 2000 else "Hz"

    def times(self, most: int = 5) -> Ticks:
        return ticks(self.start_s, self.end_s, most)

    def frequencies(self, most: int = 5) -> Ticks:
        return ticks(0, self.top_hz / (1000 if self.unit == "kHz" else 1), most)

    def png(self, columns: int = 400) -> bytes:
        """A spectrogram from `start_s` to `end_s`, and from 0 to `top_hz`."""
        return spectrogram_png(self._at(round(2 * self.top_hz)), columns)

    def wav(self, small: bool = False) -> bytes:
        """A `small` one holds only the frequencies that are drawn, as does one that is sped up."""
        slower = self.hearing.slowing
        most = 2 * self.top_hz if small or slower < 1 else PLAYED_RATE * slower
        rate = min(self.sample_rate, round(most))
        return playable_wav(self._at(rate), rate, slower)

    def _at(self, rate: int) -> Floats:
        # A resampler rings at the ends of a sound that has an offset.
        samples = resample(self.samples - self.samples.mean(), self.sample_rate, rate)
        return samples if len(samples) else self.samples[:1]


def excerpt_of(window: Window, label: str) -> Excerpt:
    """Raises `UnreadableAudio`."""
    recording, channel, start_s, end_s = window
    return excerpt_in(recording.audio, channel, start_s, end_s, hearing_of(recording.header, label))


def excerpt_in(
    audio: Audio, channel: Channel, start_s: float, end_s: float, hearing: Hearing
) -> Excerpt:
    """Only these seconds of the recording are decoded."""
    rate = audio.sample_rate
    margin = min(CONTEXT_S / hearing.slowing, 2 * (end_s - start_s))
    first = max(0, round((start_s - margin) * rate))
    frames = range(first, max(first + 1, round((end_s + margin) * rate)))
    return Excerpt(audio.between(frames, channel), rate, first / rate, (start_s, end_s), hearing)
