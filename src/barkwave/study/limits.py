"""Refusing settings that would cut an absurd number of windows, before any is cut."""

from collections.abc import Sequence

from barkwave.corpus.recording import BACKGROUND, Recording
from barkwave.errors import BarkwaveError
from barkwave.study.params import MAX_CLIP_SAMPLES, Study

MOST_HOPS_A_CLIP = 100
MOST_CLIPS = 10_000_000
#: The windows of one recording are weighed together, and its clips are in memory together.
MOST_WINDOWS_A_RECORDING = 2_000_000
MOST_SAMPLES_A_RECORDING = 1 << 31


def clip_seconds(study: Study, recordings: Sequence[Recording]) -> float:
    """`whole` is the longest recording of calls. Longer background is cut into several clips."""
    if study.clips.seconds != "whole":
        return study.clips.seconds
    return max((each.sound.seconds for each in recordings if each.label != BACKGROUND), default=0)


def require_bounded(study: Study, recordings: Sequence[Recording]) -> None:
    """Check the study's own clips, and each recipe's `more_clips`."""
    clips, seconds = study.clips, clip_seconds(study, recordings)
    if clips.seconds == "whole" and all(each.sound.seconds <= seconds for each in recordings):
        return  # Each recording is one clip, whatever the hop.
    if not 16 <= round(seconds * study.sample_rate) <= MAX_CLIP_SAMPLES:
        return  # The graph refuses such a clip, and says what lengths are allowed.
    count = None if clips.per_recording == "all" else clips.per_recording
    cuts = {(clips.hop or seconds, count): "clips"}
    for name, recipe in study.active_recipes().items():
        for more in filter(None, (member.more_clips for member, _ in recipe.members)):
            count = min(more.per_recording, more.in_all // len(recordings or [0]))
            cuts.setdefault((more.hop or clips.hop or seconds, count), f"recipes.{name}.more_clips")
    for (hop, count), key in cuts.items():
        if hop < (least := seconds / MOST_HOPS_A_CLIP) * (1 - 1e-9):
            raise BarkwaveError(
                f"{key}.hop: {hop:g} s would cut nearly the same clip again and again. "
                f"Set it to at least {least:g} s, which is 1/{MOST_HOPS_A_CLIP} of a clip."
            )
        if excess := _excess(recordings, seconds, hop, count, study):
            raise BarkwaveError(
                f"{key}: {excess}. Raise `hop`, lower `per_recording`, "
                "or use fewer or shorter recordings."
            )


def _excess(
    recordings: Sequence[Recording], seconds: float, hop: float, count: int | None, study: Study
) -> str:
    """Which limit is passed, in words, or "" if none is."""
    total, rate = 0, study.sample_rate
    for each in recordings:
        clips = 1 + round(max(0, each.sound.seconds - seconds) / hop)
        if clips > MOST_WINDOWS_A_RECORDING:
            return (
                f"{each.path} has {clips:,} windows, and the limit is {MOST_WINDOWS_A_RECORDING:,}"
            )
        if each.label is None and not study.detects:
            marked = sum(event.end_s - event.start_s + seconds for event in each.events)
            clips = min(clips, int(marked / hop))
        if count is not None:
            clips = min(clips, count * (len({event.label for event in each.events}) or 1))
        if clips > (most := int(MOST_SAMPLES_A_RECORDING / (seconds * rate))):
            return f"{each.path} would give {clips:,} clips, and the limit at this size is {most:,}"
        total += clips
    return f"that is {total:,} clips, and the limit is {MOST_CLIPS:,}" * (total > MOST_CLIPS)
