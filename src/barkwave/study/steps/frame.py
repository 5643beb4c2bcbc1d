"""The clips of one shard of the corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from barkwave.corpus.recording import Event, Sound
from barkwave.corpus.windows import Framing, windows


def frame_shard(
    sounds: Sequence[tuple[Sound, tuple[Event, ...] | None]], framing: Framing
) -> dict[str, NDArray[Any]]:
    """Each clip's `audio`, `start`, annotated `label`, `weight`, and `source` in `sounds`."""
    cut = [windows(sound, events, framing) for sound, events in sounds]
    return {
        "source": np.repeat(np.arange(len(cut)), [len(each.starts) for each in cut]),
        "start": np.concatenate([each.starts for each in cut]),
        "label": np.concatenate([each.labels for each in cut]),
        "weight": np.concatenate([each.weights for each in cut]),
        "audio": np.concatenate([each.audio for each in cut]),
    }
