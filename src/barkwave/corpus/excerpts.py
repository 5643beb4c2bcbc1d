"""The sound of a judged span, kept beside its verdict so that it outlives the recording."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

from barkwave.core.files import atomically
from barkwave.corpus.verdict_rows import Verdict

if TYPE_CHECKING:
    from barkwave.audio.read import Audio
    from barkwave.hints import Floats

#: The sound that is kept on each side of a span. Ultrasound has shorter calls, and keeps less.
_CONTEXT_S, _MOST_CONTEXT = 2, 192_000
#: A longer span is neither saved nor learned from.
MOST_SECONDS = 120
_FLAC_RATE = 655_350
_NAME = re.compile(r"(.*/)?[\da-f]{16}_(mix|\d+)_[\d.]+_[\d.]+\.(flac|wav)")


def is_excerpt(path: str) -> bool:
    return bool(_NAME.fullmatch(path))


def excerpt_files(file: Path, verdict: Verdict) -> list[Path]:
    """Where a verdict's excerpt is, as FLAC or else as WAV. One with no digest has none."""
    _, channel, start, end = verdict.span
    stem = f"{verdict.recording[:16]}_{channel}_{start:.10g}_{end:.10g}"
    names = [f"{stem}.flac", f"{stem}.wav"] if verdict.recording else []
    return [file.with_suffix("") / name for name in names]


def excerpt_frames(verdict: Verdict, rate: int) -> range:
    """The frames of the recording that an excerpt holds, unless the recording ends first."""
    context = min(_CONTEXT_S * rate, _MOST_CONTEXT)
    *_, start, end = verdict.span
    return range(max(0, math.floor(start * rate) - context), math.ceil(end * rate) + context)


def cut_excerpt(audio: "Audio", verdict: Verdict | None) -> "Floats":
    """Only these seconds of the recording are decoded. With no verdict, `audio` is the excerpt."""
    if not verdict:
        return audio.between(range(audio.frames))
    return audio.between(excerpt_frames(verdict, audio.sample_rate), verdict.audio_channel)


def save_excerpt(file: Path, verdict: Verdict, audio: "Audio") -> None:
    """As FLAC where that holds every sample exactly, and otherwise as a WAV of floats."""
    import numpy as np
    import soundfile
    from scipy.io import wavfile

    names = excerpt_files(file, verdict)
    if not names or any(map(Path.exists, names)) or verdict.end_s - verdict.start_s > MOST_SECONDS:
        return
    samples, rate = cut_excerpt(audio, verdict), audio.sample_rate
    whole = samples.astype(np.float64) * 2**23
    exact = len(whole) and (whole == np.clip(np.rint(whole), -(2**23), 2**23 - 1)).all()
    if exact and rate <= _FLAC_RATE and (rate < 2**16 or rate % 10 == 0):
        with atomically(names[0]) as out:
            soundfile.write(out, whole.astype(np.int32) << 8, rate, "PCM_24", format="FLAC")
    else:
        with atomically(names[1]) as out:
            wavfile.write(out, rate, samples)
