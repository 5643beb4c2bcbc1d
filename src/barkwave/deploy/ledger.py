"""A scan's output folder, and its memory: the scores so far, and which files it wrote."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

from barkwave.core.files import PARTIAL, atomically, digest_of
from barkwave.corpus.scan_tables import LEDGER, ledger_key
from barkwave.errors import BarkwaveError

# With a write-ahead log, a commit survives a kill without waiting for the disk.
_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value BLOB);
    CREATE TABLE IF NOT EXISTS owners (name BLOB PRIMARY KEY, recording BLOB);
    CREATE TABLE IF NOT EXISTS written (name BLOB, digest TEXT, PRIMARY KEY (name, digest));
    CREATE TABLE IF NOT EXISTS summed (recording TEXT PRIMARY KEY);
    COMMIT;
"""


class Ledger:
    """Names are relative to the folder."""

    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database

    def recall(self, key: str) -> bytes | None:
        row = self._database.execute("SELECT value FROM memory WHERE key = ?", [key]).fetchone()
        return row and row[0]

    def knows(self, key: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM memory WHERE key = ?", [key]).fetchone())

    def remember(self, key: str, value: bytes) -> None:
        with self._database:
            self._database.execute("REPLACE INTO memory VALUES (?, ?)", [key, value])

    def claim(self, name: str, recording: str) -> bool:
        """Whether this name is the recording's. The first to ask keeps it, in later scans too."""
        key = ledger_key(name)
        self._database.execute("INSERT OR IGNORE INTO owners VALUES (?, ?)", [key, recording])
        query = "SELECT recording FROM owners WHERE name = ?"
        return self._database.execute(query, [key]).fetchone() == (recording,)

    def is_free(self, name: str) -> bool:
        """Whether nothing is there but what a scan wrote, and nobody has edited that since."""
        path = self.folder / name
        if not path.is_file():
            return not os.path.lexists(path)
        query = "SELECT 1 FROM written WHERE name = ? AND digest = ?"
        return bool(self._database.execute(query, [ledger_key(name), digest_of(path)]).fetchone())

    def require_free(self, name: str) -> None:
        if not self.is_free(name):
            raise BarkwaveError(
                f"{self.folder / name} was edited, or was not written by barkwave, so it is left "
                "alone. Move it, or choose another --out."
            )

    def write(self, name: str, lines: Iterable[str], *, durable: bool = True) -> None:
        digest = hashlib.sha256()
        with atomically(self.folder / name, durable=durable) as file:
            for line in lines:
                file.write(encoded := line.encode(errors="replace"))
                digest.update(encoded)
            self.require_free(name)
            self._note_written(name, digest.hexdigest())

    def write_table(self, name: str, text: str) -> None:
        """`write` for the many small files, without waiting for the disk or repeating work."""
        path, content = self.folder / name, text.encode(errors="replace")
        if path.is_file() and path.read_bytes() == content:
            self._note_written(name, hashlib.sha256(content).hexdigest())
        else:
            self.write(name, [text], durable=False)

    def _note_written(self, name: str, digest: str) -> None:
        """This comes before the file has its name, so that a kill leaves no file unclaimed."""
        with self._database:
            query = "INSERT OR IGNORE INTO written VALUES (?, ?)"
            self._database.execute(query, [ledger_key(name), digest])

    def make_way(self, names: Sequence[str], recordings: set[str]) -> list[Path]:
        """Before files that sum up `recordings` are written, rename those that hold others too.

        Those may be on a card that has since been wiped. Returns the new names.
        """
        earlier = {each for (each,) in self._database.execute("SELECT recording FROM summed")}
        kept = []
        if not earlier <= recordings:
            paths = [path for name in names if (path := self.folder / name).exists()]
            numbered = ([path.with_stem(f"{path.stem}.{n}") for path in paths] for n in count(1))
            kept = next(each for each in numbered if not any(map(os.path.lexists, each)))
            for path, new in zip(paths, kept, strict=True):
                path.rename(new)
        with self._database:
            self._database.execute("DELETE FROM summed")
            self._database.executemany("INSERT INTO summed VALUES (?)", zip(recordings))
        return kept


@contextmanager
def open_ledger(folder: Path) -> Iterator[Ledger]:
    """One scan at a time may hold it; the lock ends with the process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BarkwaveError(f"--out {folder} cannot be made: {error.strerror}.") from None
    try:
        with closing(sqlite3.connect(folder / LEDGER, timeout=0)) as database:
            database.executescript(_SCHEMA)
            for leftover in folder.glob(f".{'[0-9a-f]' * 32}{PARTIAL}"):
                leftover.unlink()
            yield Ledger(folder, database)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname == "SQLITE_BUSY":
            raise BarkwaveError(
                f"Another scan or evaluation is writing to {folder}. Wait, or choose another --out."
            ) from None
        raise BarkwaveError(
            f"{folder / LEDGER} cannot be used: {error}. Check the disk, or choose another --out."
        ) from None
