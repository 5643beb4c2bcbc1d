"""Where a survey's recordings lie, and the site of each."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import NamedTuple

from barkwave.core.files import Stamp, stamp_of
from barkwave.core.spreadsheet import from_text
from barkwave.corpus.folders import AUDIO_SUFFIXES, TABLE_SUFFIXES, list_folder, loosely
from barkwave.corpus.recording import Skipped
from barkwave.corpus.table import clean, read_table
from barkwave.corpus.verdicts import FOLDER as VERDICTS
from barkwave.errors import BarkwaveError
from barkwave.study.places import RESULTS

MOST_FILES = 2_000_000
#: Their audio is cut from other recordings.
OWN_FOLDERS = RESULTS, Path(VERDICTS)


class Location(NamedTuple):
    path: str  # as tables show it
    #: The folder or file that the survey names, and that this path lies in.
    source: str
    site: str

    @property
    def within(self) -> str:
        """Its place under the source. It stays the same when that is moved."""
        return self.path.removeprefix(self.source).lstrip("/") or os.path.basename(self.path)  # noqa: PTH119


class Sites(NamedTuple):
    #: Each folder or file, and its site. Where that is blank, each subfolder is a site.
    sources: dict[str, str]
    exclude: Sequence[str]

    def locate(self, path: str) -> Location | None:
        """None for a path that is no part of the survey. The innermost source counts."""
        source = next(filter(self.sources.__contains__, [path, *folders_of(path)]), None)
        if source is None:
            return None
        found = Location(path, source, self.sources[source])
        if self.exclude and self._excludes(found):
            return None
        folder, inside, _ = found.within.partition("/")
        site = found.site or clean(folder if inside else _name(source)) or "_"
        return found._replace(site=site)

    def listed(self) -> tuple[list[tuple[Location, Stamp]], list[Skipped]]:
        """The recordings that are there now, by path, and what could not be looked at."""
        found: dict[str, tuple[Location, Stamp]] = {}
        skipped: list[Skipped] = []
        own = tuple(f"{folder.absolute()}/" for folder in OWN_FOLDERS)
        for source in self.sources:
            place = f"{_absolute(source)}/"
            # A source that holds the project also holds what barkwave wrote there.
            written = tuple(
                f"{source}/{e[len(place) :]}" for e in own if e.startswith(place) and e != place
            )
            for path in _files(source, skipped):
                if not path.startswith(written) and (location := self.locate(path)):
                    try:
                        found[path] = location, stamp_of(path)
                    except FileNotFoundError:
                        skipped.append(Skipped(path, "no such file or folder"))
                    except OSError as error:
                        skipped.append(Skipped(path, f"cannot be read ({error.strerror})"))
            if len(found) > MOST_FILES:
                raise BarkwaveError(f"it has over {MOST_FILES:,} recordings. Divide the survey.")
        return [found[path] for path in sorted(found)], [e for e in skipped if self.locate(e.path)]

    def _excludes(self, found: Location) -> bool:
        """A name is looked for within the source or in a table's row, and a path anywhere."""
        row = found.source.rpartition("/")[2] if found.site else ""
        names, paths = _matchers(*self.exclude)
        return bool(
            names.match(loosely(f"/{row}/{found.within}/"))
            or paths.match(loosely(f"/{found.path}/"))
        )


def sites_of(recordings: Path, exclude: Sequence[str] = ()) -> Sites:
    """`recordings` is a folder, or a table of `path` and `site`."""
    recordings = Path(_spelt(recordings))
    if recordings.suffix.lower() not in TABLE_SUFFIXES or recordings.is_dir():
        return Sites({str(recordings): ""}, exclude)
    table = read_table(recordings, ["path", "file", "folder"])
    path_column, site_column = table.find("path", "file", "folder"), table.find("site")
    if path_column is None or site_column is None:
        raise BarkwaveError(f"{recordings} needs the columns `path` and `site`.")
    rows: dict[str, tuple[str, str]] = {}
    spellings: dict[str, str] = {}
    for line, cells in table.rows:
        path, site = from_text(cells[path_column]), clean(from_text(cells[site_column]))
        if not path or not site:
            raise BarkwaveError(f"{recordings}, line {line}: give both a path and a site.")
        source = _spelt(recordings.parent / os.path.expanduser(path.replace("\\", "/")))  # noqa: PTH111
        site = spellings.setdefault(loosely(site), site)
        if (other := rows.setdefault(_absolute(source), (source, site))[1]) != site:
            raise BarkwaveError(
                f"{recordings}, line {line}: {path} is at {other!r} too. Keep one row."
            )
    sources = {}
    for place, (_, site) in rows.items():
        # A row within another is spelt as that one is, so that each file has one path.
        outermost = [place, *filter(rows.__contains__, folders_of(place))][-1]
        sources[rows[outermost][0] + place.removeprefix(outermost)] = site
    return Sites(sources, exclude)


def folders_of(path: str) -> Iterator[str]:
    """The folders that a path lies in, innermost first."""
    while path := path.rpartition("/")[0]:
        yield path


def _files(source: str, skipped: list[Skipped]) -> Iterator[str]:
    if os.path.isdir(source):  # noqa: PTH112 (a table may name 100,000 files, and Path is slow)
        try:
            listing = list_folder(Path(source))
        except BarkwaveError:
            skipped.append(Skipped(source, "cannot be read"))
            return
        skipped += [Skipped(f"{source}/{name}", reason) for name, reason in listing.skipped]
        yield from (f"{source}/{name}" for name in listing.audio)
    else:
        yield source


def _spelt(path: Path) -> str:
    return os.path.normpath(os.path.expanduser(path))  # noqa: PTH111 (Path's fails on `~name`)


def _absolute(source: str) -> str:
    return os.path.abspath(source)  # noqa: PTH100 (it drops `..`, and keeps the names of links)


def _name(source: str) -> str:
    """That of a folder, or of the folder that a single recording lies in."""
    path = Path(_absolute(source))
    return (path.parent if source.lower().endswith(AUDIO_SUFFIXES) else path).name


@cache
def _matchers(*patterns: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """For the patterns that are names, and for those that are paths. Brackets are plain text."""
    names, paths = ["(?!)"], ["(?!)"]
    for pattern in patterns:
        text = loosely(_spelt(Path(pattern.replace("\\", "/")))).strip("/").replace("[", "[[]")
        (paths if "/" in text else names).append(translate(f"*/{text}/*"))
    return re.compile("|".join(names)), re.compile("|".join(paths))
