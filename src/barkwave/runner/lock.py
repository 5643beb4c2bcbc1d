"""One command at a time works on a project. The system drops the lock however a process ends."""

import fcntl
import sys
from contextlib import suppress
from typing import IO

from barkwave.study.places import LOCAL


def wait_for_project() -> IO[str]:
    LOCAL.mkdir(exist_ok=True)
    file = (LOCAL / "lock").open("a+")
    with suppress(OSError):  # Some clusters' disks have no locks.
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another run in this project to end.", file=sys.stderr, flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
    return file
