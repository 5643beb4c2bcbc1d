"""A small synthesiser: harmonic notes over beds of coloured noise.

Both are defined in continuous time, so every sample rate hears the same sound, less whatever
lies above its Nyquist frequency.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy  # It loads scipy.fft on first use, so jobs that only list the demo start sooner.
from numpy.typing import NDArray

from barkwave.hints import Floats

NOMINAL_RATE = 48_000
BLOCK_SECONDS = 16
TAU = 2 * np.pi


def generator(*identity: object) -> np.random.Generator:
    """Random draws that depend on `identity` alone."""
    return np.random.default_rng(int(fingerprint(identity)[:32], 16))


def fingerprint(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def passband(hertz: NDArray[np.floating], rate: int) -> NDArray[np.floating]:
    """A gain that reaches zero far enough below Nyquist to leave room for modulation."""
    return np.clip((0.47 - hertz / rate) / 0.03, 0, 1)


class Note(NamedTuple):
    """A harmonic tone, shaped by one resonance."""

    start_s: float
    seconds: float
    pitch_hz: float
    level: float = 0.1
    glide: float = 0.0  # the pitch's rise from start to end, as a share of it
    arch: float = 0.0  # the middle's rise above the ends
    vibrato: float = 0.0
    tremolo: float = 0.0
    flutter_hz: float = 10.0  # of both vibrato and tremolo
    harmonics: int = 1
    formant_hz: float = 1000.0
    formant_octaves: float = 1.0

    def wave(self, first: int, last: int, rate: int) -> Floats:
        """Samples `first` up to `last`, counted from the start of the recording."""
        time = np.arange(last - first) / rate + (first / rate - self.start_s)
        place = time / self.seconds - 0.5
        flutter = (TAU * self.flutter_hz * time).astype(np.float32)
        swing = np.cos(flutter)
        pitch = self.pitch_hz * (
            1 + place * (self.glide - 4 * self.arch * place) + self.vibrato * swing
        )
        cycles = self.pitch_hz * (
            self.seconds * place * (1 + place * (self.glide / 2 - 4 / 3 * self.arch * place))
            + self.vibrato / (TAU * self.flutter_hz) * np.sin(flutter)
        )
        phase = (TAU * (cycles - np.floor(cycles))).astype(np.float32)

        orders = np.arange(1, self.harmonics + 1, dtype=np.float32)
        detuning = np.log2(orders * (self.pitch_hz / self.formant_hz)) / self.formant_octaves
        weights = 1 / (1 + (2 * detuning) ** 2)
        weights *= self.level / np.sqrt(weights @ weights)
        partials = np.sin(orders[:, None] * phase)
        # Only the harmonics that come near Nyquist need a gain at every sample.
        safe = np.count_nonzero(passband(orders * pitch.max(), rate) == 1)
        if safe < self.harmonics:
            partials[safe:] *= passband(orders[safe:, None] * pitch.astype(np.float32), rate)
        envelope = (1 - (4 * place * place) ** 2) ** 2 * (1 - self.tremolo / 2 * (1 + swing))
        return (weights @ partials) * envelope.astype(np.float32)


class Bed(NamedTuple):
    """Noise between two corner frequencies, whose loudness swells and fades."""

    level: float  # root mean square, before the swell
    low_hz: float
    high_hz: float
    slope: float = 1.0  # above `high_hz`, in units of 6 dB an octave
    swell: float = 0.0  # the deviation of the log amplitude
    swell_hz: float = 0.3

    def seconds(self, identity: object, rate: int) -> Iterator[Floats]:
        """Endless noise, a second at a time, cross-faded from grains of two seconds."""
        hertz = np.arange(1, NOMINAL_RATE + 1, dtype=np.float32) / 2
        power = (
            1 / (1 + (self.low_hz / hertz) ** 4) / (1 + hertz / self.high_hz) ** (2 * self.slope)
        )
        gain = self.level * rate * np.sqrt(12 * power / power.sum()) * passband(hertz, rate)
        gain = gain[:rate]
        fade = np.sin(np.arange(2 * rate, dtype=np.float32) * (np.pi / 2 / rate))
        rng = generator(identity)
        speeds, offsets = self.swell_hz * rng.uniform(0.4, 1.6, 4), rng.uniform(0, TAU, 4)

        def grain() -> Floats:
            # Drawn from low to high, so a lower rate takes a prefix of the same numbers.
            draws = np.random.default_rng(rng.integers(1 << 62)).random(2 * len(gain), np.float32)
            spectrum = np.zeros(rate + 1, np.complex64)
            spectrum[1 : len(gain) + 1] = (draws - 0.5).view(np.complex64) * gain
            return scipy.fft.irfft(spectrum) * fade

        current, elapsed = grain(), 0
        while True:
            previous, current = current, grain()
            second = previous[rate:] + current[:rate]
            if self.swell:
                angles = (offsets + TAU * speeds * elapsed) % TAU
                steps = np.outer(TAU * speeds, np.arange(rate) / rate) + angles[:, None]
                second *= np.exp(self.swell / 2**0.5 * np.sin(steps, dtype=np.float32).sum(axis=0))
            elapsed += 1
            yield second


Score = tuple[list[Note], list[Bed]]


@dataclass(frozen=True)
class Synthetic:
    """A `Sound` that plays its `score`, which its fields alone decide."""

    seed: int
    seconds: float

    def score(self) -> Score:
        raise NotImplementedError

    @property
    def digest(self) -> str:
        return fingerprint(self)

    @property
    def sample_rate(self) -> int:
        return NOMINAL_RATE

    @property
    def channels(self) -> int:
        return 1

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        return self._play(self.seconds, sample_rate)

    def _play(self, seconds: float, sample_rate: int) -> Iterator[Floats]:
        notes, beds = self.score()
        noises = [bed.seconds((self.digest, n), sample_rate) for n, bed in enumerate(beds)]
        times = np.array([(note.start_s, note.start_s + note.seconds) for note in notes])
        spans = np.ceil(times.reshape(-1, 2) * sample_rate).astype(np.int64)
        total, step = round(seconds * sample_rate), BLOCK_SECONDS * sample_rate
        for start in range(0, total, step):
            block = np.zeros(min(step, total - start), np.float32)
            for noise in noises:
                for second in np.split(block, range(sample_rate, len(block), sample_rate)):
                    second += next(noise)[: len(second)]
            inside = spans.clip(start, start + len(block))
            for index in np.flatnonzero(inside[:, 0] < inside[:, 1]):
                first, last = inside[index].tolist()
                block[first - start : last - start] += notes[index].wave(first, last, sample_rate)
            yield block
