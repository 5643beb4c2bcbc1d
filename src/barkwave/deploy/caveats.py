"""What limits a model's answer for one recording."""

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from barkwave.audio.read import Audio
from barkwave.deploy.header import Header

_MOST_LISTED = 10


def unheard(header: Header, audio: Audio) -> NDArray[np.bool_]:
    """For each label, whether it lies mostly above what the recording's rate can hold."""
    above = set(header.labels_above(audio.sample_rate / 2) or ())
    return np.array([label in above for label in header.labels])


def caveats(header: Header, audio: Audio, labels: Container[str]) -> list[str]:
    """Sentences to print after the recording's name, for one who looks for `labels`."""
    found = list(map(str, audio.doubts[:_MOST_LISTED]))
    if more := audio.doubts[_MOST_LISTED:]:
        found.append(
            f"{more[0].start_s:.2f} to {more[-1].end_s:.2f} s: {len(more):,} more in doubt"
        )
    nyquist_hz = audio.sample_rate / 2
    slow = f"sampled at {audio.sample_rate:,} Hz, so it holds nothing above {nyquist_hz:,.0f} Hz"
    if (above := header.labels_above(nyquist_hz)) is None:
        cure = " Build the model again, and it will leave out such labels."
        found.append(
            f"{slow}. This model listens higher, and does not know its labels' bands: detections "
            f"here may be false, and high calls are missed.{cure * (header.version == 1)}"
        )
    elif lost := [label for label in above if label in labels]:
        found.append(f"{slow}. Not named here, as they call mostly above that: {', '.join(lost)}")
    return found
