"""Each class's band, measured on a few of its recordings, and what a study would not hear of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.corpus.pitch import PIECE_SECONDS, Band, band_of, first_calls
from barkwave.corpus.recording import Event, Recording, Sound
from barkwave.corpus.spelling import some

#: Recordings to measure of each class, and of a whole corpus unless it has more classes than that.
MOST_OF_A_CLASS, MOST_IN_ALL = 5, 120
#: The recordings share about this much listening time, where each starts with a call.
SECONDS_IN_ALL = 900
USUAL_RATES = (1000, 2000, 4000, 8000, 16000, 22050, 32000, 48000, 96000, 192000, 256000, 384000)

Bands = Mapping[str, Band]
Examples = Mapping[str, Sequence[tuple[Sound, tuple[Event, ...]]]]


class Part(NamedTuple):
    """The stretches of one recording that belong to one class."""

    recording: Recording
    events: list[Event]


def by_class(recordings: Iterable[Recording]) -> dict[str, list[Part]]:
    """A label of a whole recording covers all of it, unless events say where that class is."""
    classes = defaultdict(list)
    for recording in recordings:
        events = defaultdict(list)
        for event in recording.events:
            events[event.label].append(event)
        for label in [recording.label] if recording.label else recording.tags:
            events.setdefault(label, [Event(0, recording.sound.seconds, label)])
        for label in events.keys() - {""}:
            classes[label].append(Part(recording, events[label]))
    return dict(sorted(classes.items()))


def examples(classes: Mapping[str, list[Part]], most: int = MOST_OF_A_CLASS) -> Examples:
    """The few recordings of each class that are measured, evenly spread over its list."""
    most = max(1, min(most, MOST_IN_ALL // max(1, len(classes))))
    return {
        label: tuple(
            (part.recording.sound, tuple(part.events))
            for part in parts[:: max(1, len(parts) // most)][:most]
        )
        for label, parts in classes.items()
    }


def measure(examples: Examples) -> NDArray[np.float64]:
    """A `Band` for each class, `(classes, 3)`. It is zeros where nothing stands out from noise."""
    seconds = min(PIECE_SECONDS, SECONDS_IN_ALL / max(1, sum(map(len, examples.values()))))
    bands = [
        band_of(first_calls(*each, max(5, seconds)) for each in own) for own in examples.values()
    ]
    return np.array([band or (0, 0, 0) for band in bands], float)


def named(labels: Iterable[str], measured: NDArray[np.float64]) -> Bands:
    """What `measure` found, less the classes in which nothing stands out."""
    rows = zip(labels, measured.tolist(), strict=True)
    return {label: Band(*row) for label, row in rows if any(row)}


def is_deaf(bands: Bands, low_hz: float, high_hz: float) -> bool:
    """Whether, of most classes, nine tenths of the energy lies outside these frequencies."""
    lost = [band.low_hz > high_hz or band.high_hz < low_hz for band in bands.values()]
    return 2 * sum(lost) > len(lost)


def above_nyquist(bands: Bands, rate: int) -> str:
    """A warning, or "" if there is nothing to warn of."""
    lost = {label: band for label, band in bands.items() if band.median_hz > rate / 2}
    if not lost:
        return ""
    return (
        f"Most call energy lies above {hertz(rate / 2)}, the Nyquist frequency at a sample rate "
        f"of {rate} Hz, in: {_listed(lost)}. "
        f"Raise `sample_rate` to {rate_for(max(band.high_hz for band in lost.values()))}."
    )


def below_rumble(bands: Bands, rumble_hz: float) -> str:
    """A warning, or "" if there is nothing to warn of."""
    lost = {label: band for label, band in bands.items() if band.median_hz < rumble_hz}
    if not lost:
        return ""
    return (
        f"Most call energy lies below {hertz(rumble_hz)} in: {_listed(lost)}. A study takes that "
        "for rumble when it chooses clips and measures the in-band SNR. "
        f"Lower `clips.rumble_hz` to {rumble_for(lost):g}."
    )


def rate_for(top_hz: float) -> int:
    """The lowest usual sample rate that keeps this frequency clear of the resampler's edge."""
    return next((rate for rate in USUAL_RATES if 0.45 * rate >= top_hz), USUAL_RATES[-1])


def rumble_for(bands: Bands) -> float:
    """An octave below the lowest calls."""
    return float(f"{min(band.low_hz for band in bands.values()) / 2:.2g}")


def span(bands: Bands) -> str:
    low, high = min(b.low_hz for b in bands.values()), max(b.high_hz for b in bands.values())
    return f"{hertz(low)} to {hertz(high)}"


def hertz(value: float) -> str:
    return f"{value / 1000:.3g} kHz" if value >= 1000 else f"{value:.3g} Hz"


def _listed(bands: Bands) -> str:
    return some([f"{label} ({hertz(band.median_hz)})" for label, band in bands.items()], 10)
