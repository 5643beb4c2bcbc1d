"""A recording on disk, known by the hash of its bytes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from barkwave.audio.read import Channel, Doubt, open_audio
from barkwave.core.files import Stamp, digest_of, stamp_of
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats


@dataclass(frozen=True, slots=True)
class AudioFile:
    path: Path  # absolute
    digest: str
    frames: int
    sample_rate: int
    channels: int
    start: datetime | None = None
    recorder: str = ""  # its serial number, if it states one
    doubts: tuple[Doubt, ...] = ()
    #: Whether it is triggered or time-expanded, so that Raven counts its seconds differently.
    retimed: bool = False
    fingerprint: bytes = field(default=b"", repr=False)
    #: While the file has this stamp it has this digest. None if it was too fresh to be sure.
    stamp: Stamp | None = field(default=None, compare=False, repr=False)
    channel: Channel = "mix"

    @property
    def seconds(self) -> float:
        return self.frames / self.sample_rate

    def only(self, channel: int) -> "AudioFile":
        """One channel, counted from 0. It is another sound, so its digest ends with its number."""
        return replace(self, digest=f"{self.digest}/{channel}", channel=channel)

    def blocks(self, sample_rate: int) -> Iterator[Floats]:
        """The whole sound, mono, at `sample_rate`; never audio that is not the digest's."""
        stamp = self._verified(self.stamp)
        for block in open_audio(self.path).blocks(sample_rate, self.channel):
            stamp = self._verified(stamp)  # each block, as a reader may stop before the end
            yield block
        self._verified(stamp)

    def _verified(self, known: Stamp | None) -> Stamp:
        try:
            stamp = stamp_of(self.path)
            if stamp == known or self.digest.startswith(digest_of(self.path)):
                return stamp
        except OSError as error:
            raise BarkwaveError(f"{self.path} can no longer be read: {error.strerror}.") from None
        raise BarkwaveError(f"{self.path} changed after the run began. Run again.")
