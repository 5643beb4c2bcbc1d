"""Writing the tables of a survey's `format` into one zip, under their paths in the results."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO
from zipfile import ZipFile, ZipInfo

from barkwave.corpus.folders import loosely
from barkwave.corpus.scan_tables import sealed
from barkwave.deploy.events import Scanned
from barkwave.deploy.scanning import TABLES
from barkwave.deploy.tables import KALEIDOSCOPE_HEAD, kaleidoscope_rows
from barkwave.study.code import digest
from barkwave.survey.names import KALEIDOSCOPE
from barkwave.survey.season import Surveyed
from barkwave.survey.store.roll import Entry

#: What is left of a file name's 255 bytes for a recording's own name.
MOST_NAME_BYTES = 200


@contextmanager
def table_archive(file: BinaryIO, format: str) -> Iterator[Callable[[Surveyed, Scanned], str]]:
    """Gives a function that adds a recording's detections, and returns the path of their table."""
    taken: set[str] = set()

    def add_table(recording: Surveyed, scanned: Scanned) -> str:
        (ending, lines), stem = TABLES[format], f"{format}/{_stem(recording.entry)}.barkwave"
        if loosely(stem) in taken:
            stem += f"-{digest(*recording.entry[:4])[:8]}"
        taken.add(loosely(stem))
        text = sealed("".join(lines(scanned, recording.header)))
        archive.writestr(ZipInfo(name := f"{stem}.{ending}"), text)
        return name

    def add_rows(_: Surveyed, scanned: Scanned) -> str:
        table.write("".join(kaleidoscope_rows(scanned)).encode())
        return KALEIDOSCOPE

    with ZipFile(file, "w") as archive:
        if format == "kaleidoscope":
            with archive.open(ZipInfo(KALEIDOSCOPE), "w", force_zip64=True) as table:
                table.write(KALEIDOSCOPE_HEAD.encode())
                yield add_rows
        else:
            yield add_table if format in TABLES else lambda *_: ""


def _stem(entry: Entry) -> str:
    """Its site, and its place within that. A site's name from a table may hold anything."""
    *folders, file = entry.location.within.split("/")
    site = re.sub(r'^\.|[/\\:*?"<>|]', "_", entry.site)
    parts = [site, *folders[folders[:1] == [entry.site] :], file]
    return "/".join(each.encode()[:MOST_NAME_BYTES].decode(errors="ignore") for each in parts)
