"""The one place that opens a recording, for its samples, true length, rate and clock."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from barkwave.audio import clock
from barkwave.audio.compressed import Compressed, has_audio, open_compressed
from barkwave.audio.resample import resample_blocks
from barkwave.audio.wav import Wav, open_wav
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

#: The mix of the channels, or one channel counted from 0.
Channel = Literal["mix"] | int

LOWEST_RATE, HIGHEST_RATE = 100, 2_000_000
MOST_CHANNELS = 256
MOST_DAYS = 31
_LOUDEST = 2.0**31  # float files may hold unscaled integers; anything louder is damage
#: Channels cancel when their sum keeps less than this share of their energy. Unrelated channels
#: keep all of it.
_CANCELLED = 1 / 3
_FASTEST_EXPANDED = 64_000  # time expansion slows sound down to fit an ordinary recorder


class UnreadableAudio(BarkwaveError):
    """A file that gives no audio. `reason` says why, without the path."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(path, reason)
        self.path, self.reason = path, reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


class Doubt(NamedTuple):
    """A stretch of a recording whose sound or time could not be recovered."""

    start_s: float
    end_s: float
    reason: str

    def __str__(self) -> str:
        return f"{self.start_s:.2f} to {self.end_s:.2f} s: {self.reason}"


@dataclass(frozen=True)
class Audio:
    """A recording in real time and at its real pitch. It holds no open file."""

    path: Path
    sample_rate: int
    start: datetime | None
    recorder: str  # its serial number, or ""
    doubts: tuple[Doubt, ...]
    layout: Wav | Compressed = field(repr=False)

    @property
    def frames(self) -> int:
        return self.layout.frames

    @property
    def channels(self) -> int:
        return self.layout.channels

    @property
    def seconds(self) -> float:
        return self.frames / self.sample_rate

    @property
    def triggered(self) -> bool:
        """Whether the recorder left out its quiet stretches."""
        return isinstance(self.layout, Wav) and len(self.layout.runs) > 1

    @property
    def retimed(self) -> bool:
        """Whether other programs count its seconds differently: see `played_at`."""
        return self.triggered or self.sample_rate != self.layout.sample_rate

    def blocks(
        self, sample_rate: int | None = None, channel: Channel = "mix", start: int = 0
    ) -> Iterator[Floats]:
        """Consecutive (samples,) blocks of about a second, in which NaN and ∞ have become 0.

        `sample_rate` defaults to the recording's own, and `start` is a frame at its own rate.
        """
        if channel != "mix" and not 0 <= channel < self.channels:
            raise UnreadableAudio(self.path, f"no channel {channel + 1}: it has {self.channels}")
        rate = self.sample_rate
        return resample_blocks(self._mono(channel, start), rate, sample_rate or rate)

    def between(self, frames: range, channel: Channel = "mix") -> Floats:
        """These frames at its own rate, as far as it lasts. No later second is decoded."""
        blocks, count = [np.empty(0, np.float32)], 0
        for block in self.blocks(None, channel, frames.start):
            blocks.append(block)
            if (count := count + len(block)) >= len(frames):
                break
        return np.concatenate(blocks)[: len(frames)]

    def is_silent(self) -> bool:
        """Whether the mix never changes. Decodes only as far as the first change."""
        level = None
        for block in self.blocks():
            level = block[0] if level is None else level
            if (block != level).any():
                return False
        return True

    def played_at(self, seconds: float) -> float:
        """Where Raven or Audacity shows a moment, as they know neither triggers nor expansion."""
        frame = seconds * self.sample_rate
        if isinstance(self.layout, Wav):
            frame = self.layout.stored_frame(frame)
        return frame / self.layout.sample_rate

    def true_time(self, played: float) -> float:
        """The inverse of `played_at`, for times that were marked in such a program."""
        frame = played * self.layout.sample_rate
        if isinstance(self.layout, Wav):
            frame = self.layout.true_frame(frame)
        return frame / self.sample_rate

    def _mono(self, channel: Channel, start: int) -> Iterator[Floats]:
        # Whole seconds are read, so that the mix does not depend on where reading began.
        skip = start % self.sample_rate
        with _explained(self.path):
            for block in self._whole_seconds(start - skip):
                if not -_LOUDEST <= block.min() <= block.max() <= _LOUDEST:
                    block[~(np.abs(block) <= _LOUDEST)] = 0
                yield (_mix(block) if channel == "mix" else block[channel])[skip:]
                skip = 0

    def _whole_seconds(self, start: int) -> Iterator[Floats]:
        """Blocks of shape (channels, frames), which are silent where nothing was decoded."""
        pieces = self.layout.decode(self.path, start)
        piece = next(pieces, None)
        for first in range(start, self.frames, self.sample_rate):
            last = min(first + self.sample_rate, self.frames)
            block = np.zeros((self.channels, last - first), np.float32)
            while piece and piece[0] < last:
                at, samples = piece
                low, high = max(at, first), min(at + samples.shape[1], last)
                if low < high:
                    block[:, low - first : high - first] = samples[:, low - at : high - at]
                if at + samples.shape[1] > last:
                    break
                piece = next(pieces, None)
            yield block


def open_audio(path: Path | str) -> Audio:
    """Raises `UnreadableAudio` for a file that gives no audio."""
    path = Path(path)
    with _explained(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise BarkwaveError("not a file")
        if not status.st_size:
            raise BarkwaveError("an empty file")
        layout: Wav | Compressed | None
        layout, text = open_wav(path)
        lost: list[tuple[int, int, str]] = []
        if not layout:
            layout, tags, lost = open_compressed(path)
            text += f"\n{tags}"
        if not layout.frames:
            raise BarkwaveError("a header with no audio")
        rate, doubt = _true_rate(layout.sample_rate, text)
        if doubt:
            lost.append((0, layout.frames, doubt))
        for claim, value, low, high in (
            ("samples a second", rate, LOWEST_RATE, HIGHEST_RATE),
            ("channels", layout.channels, 1, MOST_CHANNELS),
            ("days of audio", layout.frames // max(1, rate) // 86400, 0, MOST_DAYS),
        ):
            if not low <= value <= high:
                raise BarkwaveError(
                    f"its header claims {value:,} {claim}, and barkwave reads {low:,} to {high:,}"
                )
    doubts = tuple(Doubt(first / rate, last / rate, reason) for first, last, reason in lost)
    start, recorder = clock.start_time(path.name, text), clock.recorder(path.name, text)
    return Audio(path, rate, start, recorder, doubts, layout)


def read(path: Path | str, sample_rate: int | None = None, *, channel: Channel = "mix") -> Floats:
    """The whole of a short file, as (samples,)."""
    return np.concatenate([np.empty(0, np.float32), *open_audio(path).blocks(sample_rate, channel)])


def is_audio(path: Path) -> bool:
    """Whether a file starts as a recording does, for one whose name does not say."""
    return path.is_file() and has_audio(path)


def _true_rate(stored: int, text: str) -> tuple[int, str]:
    """The rate before GUANO's time expansion (TE) slowed the sound, and any doubt about it."""
    try:
        factor = float(clock.guano(text, "TE"))
    except ValueError:
        return stored, ""
    if not 1 < factor < 1000:
        return stored, ""
    if clock.guano(text, "Samplerate") != str(stored):
        return round(stored * factor), ""
    rate = round(stored * factor) if stored <= _FASTEST_EXPANDED else stored
    return rate, f"its GUANO fields TE and Samplerate disagree, and it is read at {rate:,} Hz"


def _mix(block: Floats) -> Floats:
    """The mean of the channels or, if they cancel, the strongest of them."""
    if len(block) == 1:
        return block[0]
    mean = block.mean(axis=0)
    energies = block.var(axis=1)
    if mean.var() * len(block) ** 2 >= _CANCELLED * energies.sum():
        return mean
    # Of channels that are about as strong the first is taken, so that the choice stays the same.
    return block[np.argmax(energies >= 0.7 * energies.max())]


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableAudio(path, f"cannot be read ({error.strerror})") from None
    except BarkwaveError as error:
        raise UnreadableAudio(path, str(error)) from None
