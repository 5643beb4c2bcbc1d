"""The processes of a scan, each of which scores a block of windows at a time."""

import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import ThreadpoolController

from barkwave.audio.read import Channel, UnreadableAudio
from barkwave.deploy.sliding import Sliding, sounding
from barkwave.errors import BarkwaveError
from barkwave.hints import Floats

if TYPE_CHECKING:
    from barkwave.deploy.model import Model

SCORE = np.dtype("<f4")
#: Workers leave when idle this long, as those of a killed scan would otherwise linger for minutes.
IDLE_SECONDS = 20

Task = TypeVar("Task")
Result = TypeVar("Result")


class ModelFile(NamedTuple):
    path: Path
    checksum: str


class Block(NamedTuple):
    sliding: Sliding
    channels: tuple[Channel, ...]
    windows: range
    #: The members whose `kept` values are wanted, side by side, in place of the labels' scores.
    members: tuple[int, ...] | None = None


def in_workers(
    work: Callable[["Model", Task], Result], model: ModelFile, tasks: Sequence[Task], cores: int
) -> Generator[Result]:
    """`work` of each task, in order. With one core or one task it runs in this process."""
    cores = max(1, min(cores, len(tasks)))
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=IDLE_SECONDS):
        workers = Parallel(cores, return_as="generator", batch_size=1, max_nbytes=None)
    try:
        yield from workers(delayed(_with_model)(work, model, task) for task in tasks)
    except BrokenExecutor:
        raise BarkwaveError(
            "A worker was killed, perhaps for lack of memory. Run again to resume, with fewer "
            "--cores."
        ) from None


def score_block(model: "Model", block: Block) -> Floats | str:
    """`(windows, channels, values)`, with NaN for digital silence; or why there are none."""
    sliding, channels, windows, members = block
    width = sum(model.kept_widths[n] for n in members) if members else len(model.header.labels)
    scores = np.full((len(windows), len(channels), width), np.nan, SCORE)
    try:
        for batch in sliding.batches(windows):
            for position, channel in enumerate(channels):
                clips = sliding.clips(batch, channel)
                if len(heard := sounding(clips, sliding.samples)):
                    clips = clips if len(heard) == len(clips) else clips[heard]
                    own = (
                        np.hstack([model.kept(number, clips) for number in members])
                        if members
                        else model.presence(clips)[:, :width]
                    )
                    scores[batch.start - windows.start + heard, position] = own
    except UnreadableAudio as error:
        return error.reason
    except Exception as error:  # one recording must not end a season's scan
        return f"could not be scanned ({type(error).__name__}: {error})"
    return scores


def _with_model(work: Callable[["Model", Task], Result], file: ModelFile, task: Task) -> Result:
    model = loaded(file)
    with one_thread(file.checksum):
        return work(model, task)


@lru_cache(maxsize=1)
def loaded(file: ModelFile) -> "Model":
    from barkwave.deploy.model import load_model  # slow to import, and only workers need it

    model = load_model(file.path)
    if model.checksum != file.checksum:
        raise BarkwaveError(f"{file.path} changed after the scan began. Scan again.")
    return model


@contextmanager
def one_thread(checksum: str) -> Iterator[None]:
    """Sums then come out the same in a worker and in the caller's own process."""
    torch = sys.modules.get("torch")
    threads = torch and torch.get_num_threads()
    with _thread_pools(checksum).limit(limits=1):
        if torch:
            torch.set_num_threads(1)
        try:
            yield
        finally:
            if torch:
                torch.set_num_threads(threads)


@cache
def _thread_pools(_checksum: str) -> ThreadpoolController:
    """Finding them is slow, and only another model loads other libraries."""
    return ThreadpoolController()
