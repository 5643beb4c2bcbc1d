"""Telling a table that `scan` wrote from one that a person has since corrected.

A model's own guesses must not become labels. An Audacity track has no room for a remark, and a
table may be copied or renamed, so `scan` writes a checksum of the table into its end times, as
decimals that are worth less than a nanosecond.
"""

import hashlib
import os
import re
import sqlite3
import zlib
from contextlib import closing, suppress
from pathlib import Path

from barkwave.corpus.folders import loosely

#: The database in which a scan lists the files that it wrote into a folder.
LEDGER = ".barkwave-scan.sqlite"

_TIMES = r"(?m)^((?:\d+\tSpectrogram 1\t\d+\t)?\d+\.\d{6}\t\d+\.\d{6})"
_SEALED_TIMES = re.compile(_TIMES + r"000\d{6}\t")
_RAVEN_START = (
    r"Selection\tView\tChannel\tBegin Time \(s\)\tEnd Time \(s\)\tLow Freq \(Hz\)\t"
    r"High Freq \(Hz\)\tBegin File\t(Begin Path\tFile Offset \(s\)\t)?Annotation\tScore(\t.*)?"
)
_AUDACITY_NAME = re.compile(r"\.barkwave(-\w{8})?\.labels\.txt$")


def sealed(table: str) -> str:
    """The table with its checksum: in a Raven table's first row, or in every row of a track."""
    checksum = zlib.crc32(table.encode(errors="replace")) % 10**6
    rows = 1 if table.startswith("Selection") else 0
    return re.sub(_TIMES + r"\t", rf"\g<1>000{checksum:06d}\t", table, count=rows)


def is_unedited_scan_table(path: Path) -> bool:
    """Whether `scan` wrote this Raven table or Audacity track, and nothing shows a change since."""
    content = path.read_bytes()
    text = content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    text = text.rstrip("\n") + "\n" if text else ""
    if _SEALED_TIMES.search(text):
        return sealed(_SEALED_TIMES.sub("\\1\t", text)) == text
    # A table with no rows has no checksum, and nor has one from barkwave 0.1.
    if not (_AUDACITY_NAME.search(path.name) or re.match(_RAVEN_START, text)):
        return False
    if written := _digests_written(path):
        return hashlib.sha256(content).hexdigest() in written
    if not text.startswith("Selection"):
        return True  # Audacity saves a track just as `scan` does, so only its name can tell.
    heading, *rows = text.splitlines()
    if "Begin Path" in heading:
        return not rows
    # Raven writes numbers in another way, and deleting a row leaves a gap in the numbering.
    return all(
        row.startswith(f"{number}\t") and re.match(_TIMES + r"\t0\.0\t", row)
        for number, row in enumerate(rows, 1)
    )


def ledger_key(name: str) -> bytes:
    """How the ledger spells a file's path within its folder."""
    return os.fsencode(loosely(name))


def _digests_written(path: Path) -> list[str]:
    """The digests of what scans wrote at this very path, if a ledger lies in a folder above it."""
    path, digests = path.absolute(), []
    for folder in path.parents:
        address = f"{(folder / LEDGER).as_uri()}?mode=ro&immutable=1"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as ledger:
            name = ledger_key(path.relative_to(folder).as_posix())
            rows = ledger.execute("SELECT digest FROM written WHERE name = ?", [name])
            digests += [digest for (digest,) in rows]
    return digests
