"""What earlier runs worked out, so that a run with nothing to do imports and plans nothing."""

import json
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from barkwave.core.files import Stamp, atomically, stamp_of
from barkwave.study.code import digest, installation_digest
from barkwave.study.places import PLANS

#: A file changed this recently could change again without its time stamps showing it.
SETTLING_NS = 2_000_000_000


class Memo:
    """Notes that hold for these parameters and this code, until a file that they watch changes."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self._folder = PLANS / digest(config, installation_digest(), str(Path.cwd()))
        self._started = time.time_ns()
        #: For each note, its files as they were when its facts were worked out.
        self._watched: dict[str, dict[str, Stamp | None]] = defaultdict(dict)

    def read(self, name: str) -> dict[str, Any]:
        try:
            note = json.loads((self._folder / f"{name}.json").read_bytes())
        except (OSError, ValueError):
            return {}
        states = list(map(_state, note["watched"]))
        if digest(states) != note["state"]:
            return {}
        self._watched[name] = dict(zip(note["watched"], states, strict=True)) | self._watched[name]
        return note["facts"]

    def watch(self, name: str, paths: Iterable[Path]) -> None:
        """Call it as soon as the files are read: they may be moved or deleted during the run."""
        watched = self._watched[name]
        watched |= {path: _state(path) for path in map(str, paths) if path not in watched}

    def write(self, name: str, facts: dict[str, Any]) -> None:
        paths, states = list(self._watched[name]), list(self._watched[name].values())
        if all(state is None or state[2] < self._started - SETTLING_NS for state in states):
            note = {"facts": facts, "watched": paths, "state": digest(states)}
            with atomically(self._folder / f"{name}.json", durable=False) as file:
                file.write(json.dumps(note).encode())


def _state(path: str) -> Stamp | None:
    try:
        return stamp_of(path)
    except OSError:
        return None
