"""A finished survey, as its tables, `barkwave search` and `barkwave review` read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio, Channel
from barkwave.core.files import digest_of, stamp_of
from barkwave.deploy.caveats import unheard
from barkwave.deploy.header import Header
from barkwave.deploy.sliding import Sliding, channels_of
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats
from barkwave.survey.store.layers import Layer, Rows
from barkwave.survey.store.roll import Entry, Roll, Scan, audio_of

if TYPE_CHECKING:
    from barkwave.deploy.model import Model

#: A recording's scores are read this many windows at a time.
RUN_WINDOWS = 8192


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One recording. It may have been archived since."""

    entry: Entry
    header: Header  # of the model that scored it
    scan: Scan
    layer: Layer

    @cached_property
    def audio(self) -> Audio:
        return audio_of(self.entry)

    @cached_property
    def sliding(self) -> Sliding:
        return Sliding(self.audio, self.header.framing(self.scan.overlap))

    @property
    def channels(self) -> tuple[Channel, ...]:
        return channels_of(self.audio, self.scan.channel)

    def scores(self) -> Iterator[tuple[range, Floats]]:
        """Runs of windows, each with `(windows, channels, labels)`. Digital silence is NaN."""
        whole = range(self.sliding.count)
        for start in whole[::RUN_WINDOWS]:
            windows = whole[start : start + RUN_WINDOWS]
            yield windows, self.layer.read(self.entry.digest, windows, len(self.channels))

    def window(self, row: int) -> "Window":
        """Its own rows are counted from 0."""
        number, position = divmod(row, len(self.channels))
        rate, length = self.sliding.framing.sample_rate, self.sliding.framing.length
        start = int(self.sliding.starts(np.array(number)))
        end_s = min((start + length) / rate, self.audio.seconds)
        return Window(self, self.channels[position], round(start / rate, 6), round(end_s, 6))

    def unheard(self) -> NDArray[np.bool_]:
        """For each label, whether it lies above what this recording's rate can hold."""
        return unheard(self.header, self.audio)

    def is_on_disk(self) -> bool:
        """Whether the file at its path is still the one that was scanned."""
        try:
            stamp = list(stamp_of(self.entry.path))
        except OSError:
            return False
        if stamp[0] != self.entry.stamp[0]:
            return False
        return stamp == list(self.entry.stamp) or self._has_same_bytes

    @cached_property
    def _has_same_bytes(self) -> bool:
        return digest_of(Path(self.entry.path)) == self.entry.digest


class Window(NamedTuple):
    recording: Surveyed
    channel: Channel  # counted from 0
    start_s: float
    end_s: float

    @property
    def channel_number(self) -> Channel:
        """Counted from 1, as tables show it."""
        return "mix" if self.channel == "mix" else self.channel + 1

    @property
    def clock(self) -> datetime | None:
        start = self.recording.entry.start
        return datetime.fromisoformat(start) + timedelta(seconds=self.start_s) if start else None


class Season:
    """The recordings that the survey's model has scored, and a row for each window and channel.

    Rows are numbered through the recordings in turn, and within one, window by window.
    """

    def __init__(self, name: str, roll: Roll, check: bool = False) -> None:
        self.name = name
        self.key, self.scan = next(iter(roll.scans.items()))
        headers = {each: Header.model_validate(scan.header) for each, scan in roll.scans.items()}
        layers = {each: Layer(each, check) for each in roll.scans}
        self.header, self._layer = headers[self.key], layers[self.key]
        #: Also those that are archived and keep an earlier model's scores. They have no rows.
        self.counted: list[Surveyed] = []
        #: Those whose stored scores are damaged or gone.
        self.lost: list[Entry] = []
        for entry in (each for each in roll.entries if each.site):
            scan, layer = roll.scans[entry.scan], layers[entry.scan]
            if entry.digest in layer:
                own = Surveyed(entry, headers[entry.scan], scan, layer)
                self.counted.append(own)
            else:
                self.lost.append(entry)
        self.recordings = [each for each in self.counted if each.entry.scan == self.key]

    @property
    def model_id(self) -> str:
        return self.scan.model_id

    @cached_property
    def scores(self) -> Rows:
        """A column for each of `header.labels`."""
        return self._rows(self._layer)

    @cached_property
    def embeddings(self) -> Rows:
        if not self.scan.embedding:
            raise BarkwaveError(
                f"{self.name}'s model, {self.header.recipe}, has no embeddings to compare. Survey "
                "with robust, adapted, robust-embedding or a pretrained model."
            )
        member, column = self.scan.embedding
        return self._rows(Layer(self.scan.kept[member], check=False), column)

    @cached_property
    def sketches(self) -> Rows:
        """`sketch` of each embedding."""
        return (
            self._rows(Layer(self.scan.sketches, check=False))
            if self.scan.sketches
            else self.embeddings
        )

    @cached_property
    def firsts(self) -> NDArray[np.int64]:
        """The first row of each of `recordings`, and then the number of rows."""
        return self.scores.firsts

    def window(self, row: int) -> Window:
        owner = int(self.firsts.searchsorted(row, side="right")) - 1
        return self.recordings[owner].window(int(row - self.firsts[owner]))

    def row_at(self, digest: str, channel: Channel, start_s: float, end_s: float) -> int | None:
        """The row of the window that is centred nearest to this span, if the survey has it."""
        if (owner := self._owners.get(digest)) is None:
            return None
        recording = self.recordings[owner]
        channels, sliding = recording.channels, recording.sliding
        if len(channels) > 1 and channel not in channels:
            return None
        start = (start_s + end_s) / 2 * sliding.framing.sample_rate - sliding.framing.length / 2
        near = np.clip(start // sliding.framing.hop + np.arange(2), 0, sliding.count - 1).astype(
            int
        )
        number = near[np.abs(sliding.starts(near) - start).argmin()]
        position = channels.index(channel) if len(channels) > 1 else 0
        return int(self.firsts[owner] + number * len(channels) + position)

    @cached_property
    def model(self) -> "Model":
        return model_of(self.name, self.scan)

    def embed(self, clips: Floats) -> Floats:
        """The embeddings of other clips, which have the model's rate and length."""
        _ = self.embeddings
        return embedded(self.model, clips)

    @cached_property
    def _owners(self) -> dict[str, int]:
        return {each.entry.digest: number for number, each in enumerate(self.recordings)}

    def _rows(self, layer: Layer, first_column: int = 0) -> Rows:
        places = [layer.place(each.entry.digest) for each in self.recordings]
        if not all(places):
            raise BarkwaveError(
                f"{self.name}'s cache is not whole. Run `snakemake --cores all {self.name}`."
            )
        return Rows(list(filter(None, places)), first_column)


def model_of(survey: str, scan: Scan) -> "Model":
    from barkwave.deploy.model import load_model  # It is slow to import.

    if (model := load_model(scan.model)).checksum != scan.checksum:
        raise BarkwaveError(
            f"{scan.model} has changed. Run `snakemake --cores all {survey}` first."
        )
    return model


def embedded(model: "Model", clips: Floats) -> Floats:
    member, column = model.embedding or (0, 0)
    return model.kept(member, clips)[:, column:]
