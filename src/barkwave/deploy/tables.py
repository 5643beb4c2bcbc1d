"""Detections as rows of text: for a spreadsheet, Raven, Audacity and Kaleidoscope."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from barkwave.core.spreadsheet import FORMULA, as_text, delimited
from barkwave.deploy.events import Detection, Scanned
from barkwave.deploy.header import Header
from barkwave.deploy.hours import date_of, day_of, labels_by_hour, seconds_by_hour

_RAVEN = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)"),
    *("Low Freq (Hz)", "High Freq (Hz)", "Begin File", "Begin Path", "File Offset (s)"),
    *("Annotation", "Score"),
)
#: Kaleidoscope shows only columns that it knows. The label and score go where BirdNET puts them.
KALEIDOSCOPE_HEAD = "INDIR,FOLDER,IN FILE,CHANNEL,OFFSET,DURATION,TOP1MATCH,TOP1DIST,MANUAL ID\n"


class Day(NamedTuple):
    date: str  # 2021-06-12, or "unknown"
    hours_scanned: float
    detections: Counter[str]  # by label


def csv_line(cells: Iterable[Any]) -> str:
    return delimited(map(as_text, cells))


def detections_csv(recordings: Iterable[Scanned], header: Header) -> Iterator[str]:
    yield detections_head(header.fact_columns)
    for recording in recordings:
        yield from detection_rows(recording, header, header.fact_columns)


def detections_head(fact_columns: Sequence[str], site: bool = False) -> str:
    return csv_line([*Detection._fields, *["site"] * site, *fact_columns])


def detection_rows(
    recording: Scanned, header: Header, fact_columns: Sequence[str], site: str | None = None
) -> Iterator[str]:
    """A fact that `header` lacks is blank."""
    place = [] if site is None else [site]
    for each in recording.detections():
        clock = each.clock_time and each.clock_time.isoformat(timespec="milliseconds")
        facts = map(header.facts.get(each.label, {}).get, fact_columns)
        yield csv_line([*each[:4], clock, each.label, each.score, *place, *facts])


def raven_table(recording: Scanned, header: Header) -> Iterator[str]:
    """A selection spans all the frequencies that the model heard."""
    fastest = max(member.sample_rate for member in header.members)
    high_hz = min(recording.sample_rate, header.clips.sample_rate, fastest) / 2
    path = recording.audio.path
    where = [re.sub(r"[\t\r\n]", " ", each) for each in (path.name, str(path))]
    yield delimited(map(as_text, [*_RAVEN, *header.fact_columns]), "\t")
    for number, each in enumerate(recording.detections(), 1):
        channel = 1 if each.channel == "mix" else each.channel
        box = [number, "Spectrogram 1", channel, *_times(each), 0.0, high_hz]
        offset = f"{recording.audio.played_at(each.offset_s):.6f}"
        facts = header.facts_of(each.label).values()
        yield delimited(map(as_text, [*box, *where, offset, each.label, each.score, *facts]), "\t")


def audacity_labels(recording: Scanned, _header: Header) -> Iterator[str]:
    for each in recording.detections():
        yield "\t".join([*_times(each), each.label]) + "\n"  # Audacity knows no quoting


def kaleidoscope_csv(recordings: Iterable[Scanned]) -> Iterator[str]:
    yield KALEIDOSCOPE_HEAD
    for recording in recordings:
        yield from kaleidoscope_rows(recording)


def kaleidoscope_rows(recording: Scanned) -> Iterator[str]:
    """Channels count from 0, and times are those of the file as it is stored."""
    audio = recording.audio
    names = audio.path.parent.name, audio.path.name
    # An apostrophe would break the path, so ./ keeps a spreadsheet from computing a name.
    where = [str(audio.path.parent.parent), *(f"./{n}" if FORMULA.match(n) else n for n in names)]
    for each in recording.detections():
        channel = each.channel - 1 if isinstance(each.channel, int) else 0
        start, end = map(audio.played_at, (each.offset_s, each.offset_s + each.duration_s))
        times = f"{start:.6f}", f"{end - start:.6f}"
        yield csv_line([*where, channel, *times, each.label, each.score, ""])


def summary_csv(days: Iterable[Day], labels: Sequence[str]) -> Iterator[str]:
    yield csv_line([*Day._fields, *labels])
    for date, hours, counts in days:
        yield csv_line([date, f"{hours:.4f}", counts.total(), *(counts[each] for each in labels)])


def by_day(recordings: Iterable[Scanned]) -> list[Day]:
    """Each day that was recorded, in its recorder's own time zone. Midnight divides a file."""
    seconds: dict[int, float] = defaultdict(float)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for recording in recordings:
        for hour, length in seconds_by_hour(recording.start, [(0, recording.seconds)]):
            seconds[day_of(hour)] += length
        for hour, labels in labels_by_hour(recording, recording.events):
            counts[day_of(hour)].update(labels)
    return [Day(date_of(day), seconds[day] / 3600, counts[day]) for day in sorted(seconds)]


def _times(detection: Detection) -> list[str]:
    return [f"{detection.offset_s:.6f}", f"{detection.offset_s + detection.duration_s:.6f}"]
