"""A judged span as a sound, read from its excerpt or else from its recording."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from barkwave.audio.read import UnreadableAudio, open_audio
from barkwave.audio.resample import resample
from barkwave.corpus.excerpts import cut_excerpt, excerpt_frames
from barkwave.corpus.verdict_rows import Verdict
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats


@dataclass(frozen=True, slots=True)
class JudgedSound:
    """`seconds` of a verdict's excerpt, from `offset_s`. Its samples name it, wherever they lie."""

    path: Path
    verdict: Verdict = field(repr=False)
    #: Whether `path` is the excerpt. If not, it is the recording.
    is_saved: bool
    #: The hash and the rate of the whole excerpt.
    content: str = ""
    sample_rate: int = 0
    seconds: float = 0.0
    offset_s: float = 0.0
    #: The recording's clock and recorder, as far as its name gives them.
    start: datetime | None = None
    recorder: str = ""
    channels = 1

    @property
    def digest(self) -> str:
        name = f"{self.content} {self.offset_s:.6f} {self.seconds:.6f}"
        return hashlib.sha256(name.encode()).hexdigest()

    @property
    def start_s(self) -> float:
        """Where it begins in the recording."""
        first = excerpt_frames(self.verdict, self.sample_rate).start
        return first / self.sample_rate + self.offset_s

    def part(self, seconds: float) -> "JudgedSound":
        """The span, widened with the sound about it if it is shorter than `seconds`."""
        start, end = (at - self.start_s for at in self.verdict.span[2:])
        end = min(end, self.seconds)
        # A span that is a hair longer than a window would give two windows that are all but equal.
        length = min(self.seconds, end - start if end - start > 1.05 * seconds else seconds)
        offset = min(max(0, (start + end - length) / 2), self.seconds - length)
        return replace(self, offset_s=self.offset_s + offset, seconds=length)

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        samples, content, rate = self.excerpt()
        if content != self.content:
            raise BarkwaveError(f"{self.path} changed after the run began. Run again.")
        whole = resample(samples, rate, sample_rate)
        yield whole[round(self.offset_s * sample_rate) :][: round(self.seconds * sample_rate)]

    def excerpt(self) -> tuple[Floats, str, int]:
        """All of the excerpt's samples, their hash and their rate."""
        audio = open_audio(self.path)
        samples, rate = (
            cut_excerpt(audio, None if self.is_saved else self.verdict),
            audio.sample_rate,
        )
        first = excerpt_frames(self.verdict, rate).start
        span = samples[slice(*(round(at * rate) - first for at in self.verdict.span[2:]))]
        if not len(span):
            raise UnreadableAudio(self.path, "the span is past the end of the audio")
        if span.min() == span.max():
            raise UnreadableAudio(self.path, "silent")
        # Adding 0 turns −0.0 into 0.0, as FLAC does.
        return samples, hashlib.sha256(b"%d" % rate + (samples + 0).tobytes()).hexdigest(), rate
