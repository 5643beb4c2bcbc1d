"""Turning what a service offers into a corpus folder, in steps that are safe to interrupt."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import soundfile
from filelock import FileLock, Timeout

from barkwave.corpus.fetch.client import Client, Stop, Unavailable, printable
from barkwave.corpus.fetch.manifest import add_row, listed_paths
from barkwave.corpus.folders import list_folder
from barkwave.corpus.manifest import MANIFEST
from barkwave.errors import BarkwaveError

#: After this many unavailable files in a row, the service is taken to be down.
OUTAGE = 3


@dataclass(frozen=True)
class Item:
    """One recording on offer, and its row in the manifest."""

    source_id: str  # unique across services; also the file's stem
    audio_url: str
    suffix: str
    label: str
    group: str
    licence: str
    credit: str
    url: str
    extra: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return f"{_file_name(self.label)}/{_file_name(self.source_id)}{self.suffix}"

    def row(self) -> dict[str, str]:
        names = ("path", "label", "group", "licence", "credit", "url", "source_id")
        return {**{name: getattr(self, name) for name in names}, **self.extra}


class Lookup(NamedTuple):
    """A recording whose details take a request, which is made only if the folder lacks it."""

    source_id: str
    item: Callable[[], Item]


class Failure(NamedTuple):
    name: str
    reason: str


@dataclass
class Report:
    """What became of each recording, by `source_id`."""

    fetched: list[str] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # the file is there, but its row was deleted
    failures: list[Failure] = field(default_factory=list)


#: It is called with the number of recordings dealt with so far, and their total.
Progress = Callable[[int, int], None]


def first_matches(name: str, matches: Iterable[Item], limit: int) -> Iterator[Item | Failure]:
    """Up to `limit` results of a search. An empty or failed search gives a `Failure`."""
    found = 0
    try:
        for item in islice(matches, limit):
            found += 1
            yield item
    except Stop:
        raise
    except BarkwaveError as error:
        yield Failure(name, str(error))
    else:
        if not found:
            yield Failure(name, "nothing to download matches. Check the spelling and any filter")


def download(
    offers: Iterable[Item | Lookup | Failure],
    client: Client,
    out: Path | str,
    progress: Progress | None = None,
) -> Report:
    """Fetch into `out` whichever of `offers` it lacks, and list them in its manifest."""
    folder = Path(out)
    try:
        listed_paths(folder)  # refuse a damaged manifest before spending any request
        entries = list(offers)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".fetch.lock", timeout=0):
            report = Report(failures=[each for each in entries if isinstance(each, Failure)])
            wanted = [each for each in entries if not isinstance(each, Failure)]
            _fetch_all(wanted, _Folder(folder, wanted), client, report, progress)
            return report
    except Timeout:
        raise BarkwaveError(f"Another fetch is writing to {folder}. Let it finish") from None
    except OSError as error:
        raise BarkwaveError(f"Cannot write to {folder}: {error}") from None


class _Folder:
    """A corpus folder. A file gets its name only once it is whole and has its row."""

    def __init__(self, root: Path, wanted: list[Item | Lookup]) -> None:
        self.root = root
        self.listed = listed_paths(root)
        self.is_new = not (root / MANIFEST).exists()
        ids = {_file_name(each.source_id) for each in wanted}
        for file in list_folder(root).audio if self.is_new else ():
            if Path(file).stem not in ids:
                raise BarkwaveError(
                    f"{root} holds recordings, such as {file}, that a new {MANIFEST} would leave"
                    " out of the corpus. Fetch into another folder, or list them in one first"
                )

    def has(self, source_id: str) -> bool:
        return source_id in self.listed and (self.root / self.listed[source_id]).is_file()

    def dropped(self, item: Item) -> bool:
        unlisted = not self.is_new and item.source_id not in self.listed
        return unlisted and (self.root / item.path).exists()

    def store(self, item: Item, client: Client) -> None:
        path = self.listed.get(item.source_id, item.path)
        target = self.root / path
        if not target.parent.resolve().is_relative_to(self.root.resolve()):
            raise BarkwaveError(f"{path} would lie outside {self.root}")
        draft = self.root / f".partial{item.suffix}"  # libsndfile knows some MP3s only by name
        try:
            if target.exists():
                _require_audio(target, path)
            else:
                with draft.open("wb") as file:
                    client.save(item.audio_url, file)
                    file.flush()
                    os.fsync(file.fileno())
                _require_audio(draft, item.audio_url)
            if item.source_id not in self.listed:
                add_row(self.root, item.row())
                self.listed[item.source_id] = path
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _fetch_all(
    wanted: list[Item | Lookup],
    folder: _Folder,
    client: Client,
    report: Report,
    progress: Progress | None,
) -> None:
    unavailable = 0
    for done, entry in enumerate(wanted):
        if progress:
            progress(done, len(wanted))
        if folder.has(entry.source_id):
            report.present.append(entry.source_id)
            continue
        try:
            item = entry.item() if isinstance(entry, Lookup) else entry
            if folder.dropped(item):
                report.left_out.append(item.source_id)
            else:
                folder.store(item, client)
                report.fetched.append(item.source_id)
            unavailable = 0
        except BarkwaveError as error:
            report.failures.append(Failure(entry.source_id, printable(str(error))))
            unavailable = unavailable + 1 if isinstance(error, Unavailable) else 0
            if isinstance(error, Stop) or unavailable == OUTAGE:
                untried = "not tried, as the service is refusing or down"
                rest = (each.source_id for each in wanted[done + 1 :])
                report.failures += [Failure(name, untried) for name in rest if not folder.has(name)]
                return
    if progress:
        progress(len(wanted), len(wanted))


def _require_audio(file: Path, origin: str) -> None:
    try:
        frames = soundfile.info(file).frames
    except soundfile.LibsndfileError:
        frames = 0
    if not frames:
        raise BarkwaveError(f"{origin} holds no readable audio")


def _file_name(text: str) -> str:
    """One harmless part of a path, short enough for any file system."""
    return re.sub(r"[^\w -]+", "_", printable(text))[:60].strip(" -_") or "unnamed"
