"""Settings that suit a corpus whose calls are not where a bird's are."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from barkwave.audio import frame
from barkwave.corpus import bands
from barkwave.corpus.assemble import EmptyClass
from barkwave.corpus.open import open_corpus
from barkwave.corpus.pitch import pieces
from barkwave.corpus.recording import BACKGROUND, Sound
from barkwave.corpus.reviews import apart_from_verdicts
from barkwave.corpus.windows import CELLS_A_WINDOW
from barkwave.errors import BarkwaveError

#: The shipped settings hear this band. They stay unless a fifth of the classes lie outside it.
ORDINARY_HZ = (300, 14_400)
PAPERS_NYQUIST_HZ = 4000
#: Below this, a pretrained model has too few mel bands to tell calls apart.
PRETRAINED_LOW_HZ = 100
#: The length of a clip in seconds, for calls that lie above each frequency. Low calls are slow.
CLIP_SECONDS = {30_000: 0.5, 10_000: 1.0, 60: 2.0, 30: 4.0, 0: 8.0}
#: The most mel bands that a shipped recipe has, and the least width that suits a frame of 1 s.
MEL_BANDS, NARROWEST_HZ = 64, 50
#: Calls are counted in this many recordings, in this many pieces of each, and up to this number.
COUNTED_RECORDINGS, COUNTED_PIECES, MOST_CALLS = 20, 4, 30


class Tuning(NamedTuple):
    sample_rate: int
    low_hz: float
    high_hz: float
    frame_ms: float
    hop_ms: float
    clip_seconds: float
    #: How many clips of a recording hold a call, up to `MOST_CALLS`.
    calls: int
    #: How fast to play a clip to a pretrained model, so that it hears the calls.
    speed: float

    @property
    def per_recording(self) -> int:
        return min(self.calls, 10)


class Measured(NamedTuple):
    tuning: Tuning | None
    #: What was found and chosen, in sentences.
    said: list[str]
    #: Whether the papers' settings do not suit the calls.
    needs_field: bool = False


def measure_corpus(paths: list[Path], label_column: str | None) -> Measured:
    """Look at a few recordings of each class. A corpus that cannot be read is no error yet."""
    kept = "The study `field` keeps its settings for birds."
    try:
        paths, _ = apart_from_verdicts(paths)
        corpus = open_corpus(paths, label_column=label_column, sample=bands.MOST_OF_A_CLASS)
    except EmptyClass as error:
        corpus = error.rest
    except BarkwaveError as error:
        return Measured(None, [f"The corpus could not be measured. {error}", kept])
    classes = bands.by_class(corpus.recordings)
    classes.pop(BACKGROUND, None)
    classes = dict(list(classes.items())[:: max(1, len(classes) // bands.MOST_IN_ALL)])
    calls = bands.named(classes, bands.measure(bands.examples(classes)))
    if not calls:
        return Measured(None, ["No call stands out from the noise in these recordings.", kept])
    found = f"The calls lie from {bands.span(calls)}."
    if not (chosen := _tuning(classes, calls)):
        return Measured(None, [found, kept], bands.is_deaf(calls, 0, PAPERS_NYQUIST_HZ))
    said = (
        f"The study `field` will sample at {chosen.sample_rate} Hz and listen from "
        f"{bands.hertz(chosen.low_hz)} to {bands.hertz(chosen.high_hz)}, in frames of "
        f"{chosen.frame_ms:g} ms. It will cut up to {chosen.per_recording} clips of "
        f"{chosen.clip_seconds:g} s from each recording. You can change this in params.yaml."
    )
    return Measured(chosen, [found, said], needs_field=True)


def _tuning(classes: dict[str, list[bands.Part]], calls: bands.Bands) -> Tuning | None:
    """None where the shipped settings suit."""
    recordings = [part.recording for parts in classes.values() for part in parts]
    recorded_rate = max(each.sound.sample_rate for each in recordings)
    medians = [band.median_hz for band in calls.values()]
    outside = sum(not ORDINARY_HZ[0] <= median <= ORDINARY_HZ[1] for median in medians)
    if 5 * outside < len(calls) and recorded_rate >= 2 * PAPERS_NYQUIST_HZ:
        return None

    low_hz, top_hz = bands.rumble_for(calls), max(band.high_hz for band in calls.values())
    # Harmonics reach well above a call's band, but at high rates each hertz costs more.
    top_hz = max(top_hz * (2 if top_hz < 7000 else 1.25), low_hz + NARROWEST_HZ)
    rate = max(bands.USUAL_RATES[0], min(bands.rate_for(top_hz), recorded_rate))
    high_hz = min(_rounded(top_hz), rate / 2)

    # The lowest mel band spans two steps, and needs at least one bin of a frame's spectrum.
    step_hz = (low_hz + 700) * (((high_hz + 700) / (low_hz + 700)) ** (1 / (MEL_BANDS + 1)) - 1)
    seconds = next(each for above, each in CLIP_SECONDS.items() if min(medians) >= above)
    whole = [each.sound for each in recordings if each.label or each.tags]
    if whole:  # a clip that is longer than its recording is mostly padding
        seconds = min(seconds, _rounded(float(np.median([each.seconds for each in whole]))))
    frame_ms = _rounded(max(625 / step_hz, 8 * seconds, 32_000 / rate))
    seconds = max(seconds, _rounded(frame_ms / 250))
    hop_ms = _rounded(np.clip(5 * seconds, frame_ms / 16, frame_ms / 2))

    counted = whole[:: max(1, len(whole) // COUNTED_RECORDINGS)][:COUNTED_RECORDINGS]
    counts = [_count_calls(each, rate, round(seconds * rate), low_hz) for each in counted]
    count = int(np.quantile(counts or [MOST_CALLS], 0.25))
    return Tuning(rate, low_hz, high_hz, frame_ms, hop_ms, seconds, count, _speed(calls))


def _speed(calls: bands.Bands) -> float:
    """1 unless the model would miss most classes, as at another speed it knows no species."""
    medians = [band.median_hz for band in calls.values()]
    fastest = ORDINARY_HZ[1] / max(band.high_hz for band in calls.values())
    if np.median(medians) > ORDINARY_HZ[1]:
        return _rounded(fastest)
    if np.median(medians) < PRETRAINED_LOW_HZ:
        return _rounded(max(1, min(fastest, ORDINARY_HZ[0] / min(medians))))
    return 1.0


def _count_calls(sound: Sound, rate: int, length: int, low_hz: float) -> int:
    """How many of the windows that a study would choose hold a call, rather than only noise."""
    cell = length // CELLS_A_WINDOW
    blocks = islice(pieces(sound, rate), COUNTED_PIECES)
    cells, samples = frame.cell_energies(blocks, cell, rate, low_hz)
    starts = np.arange(0, max(0, samples - length) + 1, cell)
    energies = frame.window_energies(cells, cell, starts, length)
    chosen = frame.loudest(starts, energies, MOST_CALLS, length) // cell
    # A call lifts part of a window far above the usual level. A chorus lifts none, and fills all.
    rises = cells - np.median(cells)
    least = max(10 * np.median(np.abs(rises)), rises.max() / 100)
    calling = sum(rises[first : first + CELLS_A_WINDOW].max() > least for first in chosen)
    if calling in (0, len(chosen)):
        return MOST_CALLS
    return min(MOST_CALLS, max(1, round(int(calling) * sound.seconds * rate / samples)))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
