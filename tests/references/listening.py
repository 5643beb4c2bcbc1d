"""Seasons whose scores and truth are known, and a listener who is never wrong."""

from hashlib import sha256
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from scipy.ndimage import label as runs_of
from scipy.special import expit

from barkwave.audio.read import open_audio
from barkwave.core.files import stamp_of
from barkwave.corpus.verdict_rows import Verdict
from barkwave.deploy.header import VERSION
from barkwave.survey.measuring.sample import Sampler
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Layer
from barkwave.survey.store.roll import AUDIO, Entry, Roll, Scan

RATE, LENGTH, HOP = 2000, 16, 8
LABELS = ("owl", "wren")


def scored_season(recordings, labels=LABELS, slow=(), channels=1):
    """A season under the working directory, from each recording's `(rows, labels)` of scores.

    Windows overlap by half. The `slow` recordings have too low a rate for the second label.
    """
    recordings = [np.float32(each).reshape(len(each), -1) for each in recordings]
    labels = labels[: recordings[0].shape[1]]
    key = sha256(b"".join(sha256(each.tobytes()).digest() for each in recordings)).hexdigest()
    entries = []
    with Layer(key).adding() as add:
        for number, scores in enumerate(recordings):
            rate = RATE // 2 if number in slow else RATE
            frames = ((len(scores) // channels - 1) * HOP + LENGTH) * rate // RATE
            if not (path := Path(f"{number}.wav")).exists():
                wavfile.write(path, rate, np.zeros((frames, channels), np.int16))
            audio, digest = AUDIO.dump_json(open_audio(path)).decode(), f"{number:064}"
            where = str(path), ".", "marsh"
            entries.append(Entry(*where, digest, "", stamp_of(path), audio, "", key))
            add(digest, [scores])
    scan = Scan("", key, _header(labels), 0.5, "each", [], None, None)
    return Season("spring", Roll(entries, {key: scan}))


def _header(labels):
    clips = {"sample_rate": RATE, "length": LENGTH, "hop": HOP, "rumble_hz": 1, "loop": False}
    methods = {"enhancer": None, "feature": {}, "classifier": {}, "input_shape": [1]}
    return {
        "version": VERSION,
        "recipe": "known",
        "clips": clips | {"per_recording": None},
        "members": [{"weight": 1, "sample_rate": RATE, "normalise": False, "seed": 0} | methods],
        "labels": labels,
        "background": True,
        "thresholds": [0.5] * len(labels),
        "bands_hz": [[800 if number == 1 else 100] * 3 for number in range(len(labels))],
        "facts": {},
        "about": {},
    }


def verdict_on(season, row, label, answer, chance=None, purpose="measure"):
    recording, channel, start_s, end_s = season.window(row)
    where = recording.entry.path, start_s, end_s, channel if channel == "mix" else channel + 1
    about = {"model": season.model_id, "chance": chance, "recording": recording.entry.digest}
    return Verdict(*where, label, answer, purpose, **about)


def listen(season, truth, count, verdicts=(), label=LABELS[0]):
    """These verdicts, and up to `count` more. `truth` is for each row, and NaN is unsure."""
    sampler, verdicts = Sampler(season, label), list(verdicts)
    for _ in range(count):
        if not (drawn := sampler.draw(verdicts)):
            break
        row, chance = drawn
        answer = {1: "yes", 0: "no"}.get(float(truth[row]), "unsure")
        verdicts.append(verdict_on(season, row, label, answer, chance))
    return verdicts


#: The mean windows in a bout of calls, the mimics for each bout, and the model's mistakes.
WORLDS = {
    "Long bouts": (6, 2.5, 0),
    "Short calls": (1.5, 7.5, 0),
    "Confident mistakes": (4, 1, 0.15),
}


def world(name, seed, windows):
    """Each window's truth, and two models' scores. Both take some other sounds for calls."""
    rng, calls = np.random.default_rng(seed), windows // 100
    length, mimics, mistakes = WORLDS[name]
    loudness = _bouts(rng, windows, calls, length)
    truth = ~np.isnan(loudness)
    logits = np.nan_to_num(1.2 * _bouts(rng, windows, int(mimics * calls), 1.3) - 1.5, nan=-7)
    logits[rng.integers(windows, size=int(mistakes * calls))] = 4
    logits[truth] = 1.5 + 1.8 * loudness[truth]
    return truth, *expit(logits + rng.normal(size=(2, windows)))


def _bouts(rng, windows, count, mean_length):
    """For each window, the loudness of the bout that it lies in, or NaN."""
    loudness, lengths = np.full(windows, np.nan), rng.geometric(1 / mean_length, count)
    for start, length in zip(rng.integers(windows, size=count), lengths, strict=True):
        loudness[start : start + length] = rng.normal()
    return loudness


def true_precision(scores, truth, threshold):
    """Of the detections in one recording, each of which is right if any of its windows is."""
    hits = scores >= threshold
    # Windows that overlap by half touch the next but one.
    events, count = runs_of(hits | np.r_[False, hits[:-1]])
    return len(np.unique(events[hits & truth])) / count if count else np.nan
