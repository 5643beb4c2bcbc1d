"""Which windows of a recording become clips."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from barkwave.audio import frame
from barkwave.audio.offset import without_offset
from barkwave.core.truth import ABSENT, PRESENT, States
from barkwave.corpus.presence import Labelling, truth_of
from barkwave.corpus.recording import BACKGROUND, Event, Recording, Sound
from barkwave.hints import Floats, Ints

CELLS_A_WINDOW = 20
#: Shorter sounds are decoded once and held; longer ones are streamed twice.
HELD_SAMPLES = 1 << 25
#: False alarms are rare, so windows with no event get this many times `per_recording`.
MORE_IF_EMPTY = 3


class Framing(NamedTuple):
    """How clips are cut; lengths are in samples."""

    sample_rate: int
    length: int
    hop: int  # the distance between two clips' starts
    per_recording: int | None  # of each label, or set of labels; None takes every window
    rumble_hz: float
    loop: bool = False  # repeat a short recording, rather than pad it with silence
    detect: bool = False  # take windows with several labels or none, too

    @property
    def seconds(self) -> float:
        return self.length / self.sample_rate


class Windows(NamedTuple):
    starts: Ints
    labels: NDArray[np.str_]  # empty unless annotations give each window one label
    audio: Floats
    #: How many windows of the recording each one stands for.
    weights: NDArray[np.float64]


def events_of(recording: Recording) -> tuple[Event, ...] | None:
    """What `windows` is given for this recording."""
    return recording.events if recording.label in (None, BACKGROUND) else None


def windows(sound: Sound, events: tuple[Event, ...] | None, framing: Framing) -> Windows:
    """Cut a sound that is annotated with `events`, or that holds one label throughout (None)."""
    blocks = _rewindable(sound, framing.sample_rate)
    cell = max(1, min(framing.hop, framing.length // CELLS_A_WINDOW))
    cells, samples = frame.cell_energies(blocks(), cell, framing.sample_rate, framing.rumble_hz)
    last, covers = max(0, samples - framing.length), framing.detect and events is not None
    if covers:  # A detector's windows reach from the very start to the very end.
        starts = np.linspace(0, last, 1 - (-last // framing.hop)).round().astype(np.int64)
    else:
        step = cell if framing.per_recording and events is None else framing.hop
        starts = np.arange(0, last + 1, step)
    energies = frame.window_energies(cells, cell, starts, framing.length)
    labels = np.full(len(starts), "")
    if covers:
        # A scan scores quiet windows too, however loud a knock elsewhere in the file is.
        usable = frame.audible(energies, frame.DIGITAL_SILENCE_DB)
        _, states = _states(starts / framing.sample_rate, framing, events or ())
        weights = _sample(states, np.where(usable, energies, 0), framing.per_recording)
    else:
        usable = frame.audible(energies)
        if events is not None:
            labels = label_windows(starts / framing.sample_rate, framing, events)
            usable &= (labels != "") & (labels != BACKGROUND)
        for label in np.unique(labels[usable]) if framing.per_recording else ():
            rivals, count = usable & (labels == label), framing.per_recording or 0
            best = frame.loudest(starts[rivals], energies[rivals], count, framing.hop)
            usable[rivals] = np.isin(starts[rivals], best)
        weights = usable.astype(float)
    chosen = weights > 0
    audio = frame.cut(blocks(), starts[chosen], framing.length)
    if len(audio):
        audio[:, :samples] = without_offset(audio[:, :samples])  # the padding stays silent
    if framing.loop and samples < framing.length:
        audio = audio[:, np.arange(framing.length) % max(1, samples)]
    return Windows(starts[chosen], labels[chosen], audio, weights[chosen])


def label_windows(
    starts_s: NDArray[np.float64], framing: Framing, events: Iterable[Event]
) -> NDArray[np.str_]:
    """The one label that each window holds: BACKGROUND if none, "" if several or only a sliver."""
    names, states = _states(starts_s, framing, tuple(events))
    touched = (states != ABSENT).sum(axis=1)
    alone = np.where(states.max(axis=1) == PRESENT, np.array(names)[states.argmax(axis=1)], "")
    return np.select([touched == 0, touched == 1], [BACKGROUND, alone], "")


def not_taken(weights: NDArray[np.float64]) -> list[str]:
    """What to say, if anything, of the windows that those with these weights stand for."""
    whole = round(weights.sum())
    said = (
        f"{whole - len(weights):,} of the {whole:,} windows of the tested recordings: figures by "
        "window allow for them, but figures by recording miss whatever is only in them"
    )
    return [said] * (whole > len(weights))


def _states(
    starts_s: NDArray[np.float64], framing: Framing, events: tuple[Event, ...]
) -> tuple[list[str], States]:
    names = sorted({BACKGROUND, *(event.label for event in events)} - {""})
    return names, truth_of(Labelling(events=events), starts_s, framing.seconds, names).state


def _sample(states: States, energies: NDArray[Any], count: int | None) -> NDArray[np.float64]:
    """Each window's weight, or 0. Of those that hold the same labels, `count` are evenly spread.

    Of those with no event, the `count` loudest are taken too: there lie a bag's calls, and the
    sounds most likely to be mistaken for one.
    """
    weights = (energies > 0).astype(float)
    if count is None:
        return weights
    kinds, kind_of = np.unique(states == PRESENT, axis=0, return_inverse=True)
    for number, kind in enumerate(kinds):
        rows, most = np.flatnonzero(weights * (kind_of == number)), count
        if not kind.any():
            rows = np.delete(rows, np.argsort(-energies[rows], kind="stable")[:count])
            most = (MORE_IF_EMPTY - 1) * count
        if len(rows) > most:
            weights[rows] = 0
            weights[rows[(2 * np.arange(most) + 1) * len(rows) // (2 * most)]] = len(rows) / most
    return weights


def _rewindable(sound: Sound, sample_rate: int) -> Callable[[], Iterable[Floats]]:
    if sound.seconds * sample_rate > HELD_SAMPLES:
        return lambda: sound.blocks(sample_rate)
    held = list(sound.blocks(sample_rate))
    return lambda: held
