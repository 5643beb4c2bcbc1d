from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from barkwave.core.truth import ABSENT, PRESENT, SOMEWHERE, UNKNOWN
from barkwave.corpus.presence import Labelling, truth_of
from barkwave.corpus.recording import Event
from barkwave.corpus.windows import Framing, label_windows, not_taken, windows

RATE = 2000
SECOND = Framing(RATE, length=RATE, hop=RATE, per_recording=3, rumble_hz=200)


class Held(NamedTuple):
    audio: np.ndarray
    block: int = 777

    @property
    def seconds(self):
        return len(self.audio) / RATE

    def blocks(self, sample_rate):
        return (self.audio[i : i + self.block] for i in range(0, len(self.audio), self.block))


def hiss(seconds, seed=0):
    return np.random.default_rng(seed).standard_normal(round(seconds * RATE)).astype(np.float32)


def test_the_loudest_windows_are_judged_above_the_rumble():
    audio, time = 0.01 * hiss(12), np.arange(RATE) / RATE
    for start in (1.5, 5.0, 10.0):
        audio[int(start * RATE) :][:RATE] += np.sin(2 * np.pi * 600 * time)
    audio[7 * RATE :][:RATE] += 20 * np.hanning(RATE) * np.sin(2 * np.pi * 20 * time)
    assert list(windows(Held(audio), None, SECOND).starts / RATE) == [1.5, 5.0, 10.0]


@given(st.floats(1, 9), st.integers(50, 9000), st.integers(0, 99))
def test_clips_are_the_recordings_own_samples_whatever_the_blocks(seconds, block, seed):
    audio = hiss(seconds, seed)
    starts, _, clips, _ = windows(Held(audio, block), None, SECOND)
    assert 1 <= len(starts) <= 3 and (np.diff(starts) >= RATE).all()
    added = clips - [audio[start : start + RATE] for start in starts]
    assert np.ptp(added, axis=1).max() < 1e-6  # only an offset is taken off
    assert np.array_equal(starts, windows(Held(audio, 10**6), None, SECOND).starts)


def test_a_short_recording_loses_its_offset_and_is_padded_or_looped():
    sound = Held(hiss(0.4) + 5)
    centred = sound.audio - sound.audio.mean()
    padded = windows(sound, None, SECOND).audio[0]
    assert np.allclose(padded[:800], centred, atol=1e-5) and not padded[800:].any()
    looped = windows(sound, None, SECOND._replace(loop=True)).audio[0]
    assert np.allclose(looped, np.resize(centred, RATE), atol=1e-5)


def test_padding_gives_no_clips():
    audio = np.pad(hiss(0.9), (0, 4 * RATE))
    assert list(windows(Held(audio), None, SECOND).starts) == [0]


def test_all_takes_every_hop():
    framing = SECOND._replace(per_recording=None, hop=RATE // 2)
    assert list(windows(Held(hiss(3.2)), None, framing).starts / RATE) == [0, 0.5, 1, 1.5, 2]


def test_a_window_is_labelled_when_it_holds_one_species():
    events = [
        Event(0.2, 0.4, "a"),
        Event(1.1, 1.3, "a"),
        Event(1.5, 1.7, "b"),
        Event(3.0, 5.1, "b"),
        Event(6.5, 6.5, "a"),
        Event(7.2, 7.8, ""),
    ]
    labels = label_windows(np.arange(8.0), SECOND, events)
    assert list(labels) == ["a", "", "background", "b", "b", "", "a", ""]


def test_only_a_detector_gets_the_background_and_its_windows_reach_the_end():
    sound, events = Held(hiss(4.6)), (Event(1.0, 3.0, "a"),)
    assert list(windows(sound, events, SECOND).starts / RATE) == [1, 2]
    covering = windows(sound, events, SECOND._replace(detect=True)).starts / RATE
    assert covering.tolist() == pytest.approx([0, 0.9, 1.8, 2.7, 3.6])


def test_a_sample_of_windows_stands_for_all_of_them():
    sound, events = Held(hiss(100)), (Event(10, 40, "a"), Event(38, 42, "b"))
    cut = windows(sound, events, SECOND._replace(detect=True))
    kinds = pd.cut(cut.starts / RATE, [-1, 9, 37, 39, 41, 99], labels=False) % 4  # 0 is empty
    assert np.bincount(kinds).tolist() == [9, 3, 2, 2]
    assert np.bincount(kinds, cut.weights).tolist() == pytest.approx([68, 28, 2, 2])
    assert not_taken(cut.weights)[0].startswith("84 of the 100 windows")
    assert not not_taken(np.ones(3))


def test_a_loud_knock_does_not_hide_a_quiet_recordings_windows_from_a_detector():
    audio = hiss(6) * np.repeat([1, 1e-4, 1e-4, 1e-4, 0, 0], RATE).astype(np.float32)
    cut = windows(Held(audio), (Event(2, 3, "a"),), SECOND._replace(detect=True))
    assert set(cut.starts / RATE) - {4} == {0, 1, 2, 3}  # the filter rings on into second 4


def test_the_few_calls_of_a_long_bag_are_among_its_windows():
    audio = hiss(300)
    for second in (7, 100, 211):
        audio[second * RATE : (second + 1) * RATE] *= 10
    cut = windows(Held(audio), (), SECOND._replace(detect=True))
    assert list(cut.starts[cut.weights == 1] / RATE) == [7, 100, 211]
    assert (len(cut.starts), cut.weights.sum()) == (9, pytest.approx(300))


EVENTS = st.lists(
    st.tuples(st.integers(0, 60), st.integers(1, 25), st.sampled_from(["a", "b", "other", ""])),
    max_size=6,
)


@given(EVENTS)
def test_the_truth_is_that_of_counting_ticks(drawn):
    """A tick is 1/32 s, as is a cell of these windows."""
    events = tuple(Event(at / 32, (at + ticks) / 32, label) for at, ticks, label in drawn)
    firsts = np.arange(0, 80, 13)
    truth = truth_of(Labelling(events=events), firsts / 32, 1.0, ["a", "b"])
    for (row, first), (column, label) in product(enumerate(firsts), enumerate("ab")):
        shared = [
            (set(range(at - first, at - first + ticks)) & set(range(32)), ticks, name)
            for at, ticks, name in drawn
        ]
        own = [(cells, ticks) for cells, ticks, name in shared if name == label]
        is_held = any(2 * len(cells) >= ticks for cells, ticks in own)
        in_doubt = any(cells for cells, _, name in shared if name in (label, ""))
        assert truth.state[row, column] == (PRESENT if is_held else UNKNOWN if in_doubt else ABSENT)
        sounding = set().union(*(cells for cells, _ in own)) if is_held else ()
        assert truth.when[row, column] == sum(1 << int(cell) for cell in sounding)


def test_a_tag_is_somewhere_unless_an_event_shows_where():
    labelling = Labelling(tags=("a", "b"), events=(Event(0, 1, "b"),))
    truth = truth_of(labelling, np.arange(2.0), 1.0, ["a", "b", "c"])
    assert truth.state.tolist() == [[SOMEWHERE, PRESENT, ABSENT], [SOMEWHERE, UNKNOWN, ABSENT]]
