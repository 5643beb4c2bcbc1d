"""The processes of a scan, each of which scores a block of windows at a time."""

import sys
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from barkwave.audio.read import Channel, UnreadableAudio
from barkwave.deploy.model import Model, load_model
from barkwave.deploy.sliding import Sliding, sounding
from barkwave.errors import BarkwaveError

#: A window in which a label reached its threshold. `channel` is a position in `Block.channels`.
HIT = np.dtype([("channel", "<i4"), ("label", "<i4"), ("window", "<i8"), ("score", "<f4")])
Hits = NDArray[Any]
#: Workers leave when idle this long, as those of a killed scan would otherwise linger for minutes.
IDLE_SECONDS = 20


class Detector(NamedTuple):
    model: Path
    checksum: str
    thresholds: tuple[float, ...]


class Block(NamedTuple):
    sliding: Sliding
    channels: tuple[Channel, ...]
    windows: range


def scan_blocks(detector: Detector, blocks: Iterable[Block], cores: int) -> Generator[Hits | str]:
    """`scan_block` of each, in order. With one core it runs in this process."""
    with parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=IDLE_SECONDS):
        workers = Parallel(cores, return_as="generator", batch_size=1, max_nbytes=None)
    try:
        yield from workers(delayed(scan_block)(detector, block) for block in blocks)
    except BrokenExecutor:
        raise BarkwaveError(
            "A worker was killed, perhaps for lack of memory. Scan again to resume, with fewer "
            "--cores."
        ) from None


def scan_block(detector: Detector, block: Block) -> Hits | str:
    """The hits, or why the recording gave none. Only a fault of the model is raised."""
    model = _model(detector.model, detector.checksum)
    try:
        with _one_thread(detector.checksum):
            hits = [
                _hits(model, np.array(detector.thresholds), block, batch, position)
                for batch in block.sliding.batches(block.windows)
                for position in range(len(block.channels))
            ]
    except UnreadableAudio as error:
        return error.reason
    except Exception as error:  # one recording must not end a season's scan
        return f"could not be scanned ({type(error).__name__}: {error})"
    return np.concatenate(hits)


def _hits(
    model: Model, thresholds: NDArray[Any], block: Block, batch: range, position: int
) -> Hits:
    clips = block.sliding.clips(batch, block.channels[position])
    heard = sounding(clips, block.sliding.samples)
    if not len(heard):
        return np.empty(0, HIT)
    scores = model.presence(clips if len(heard) == len(clips) else clips[heard])
    rows, labels = np.nonzero(scores[:, : len(thresholds)] >= thresholds)
    hits = np.empty(len(rows), HIT)
    hits["channel"], hits["label"] = position, labels
    hits["window"], hits["score"] = batch.start + heard[rows], scores[rows, labels]
    return hits


@lru_cache(maxsize=1)
def _model(path: Path, checksum: str) -> Model:
    model = load_model(path)
    if model.checksum != checksum:
        raise BarkwaveError(f"{path} changed after the scan began. Scan again.")
    return model


@contextmanager
def _one_thread(checksum: str) -> Iterator[None]:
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
