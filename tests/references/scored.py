"""Seasons of real files whose scores are given, so that no model is needed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from barkwave.audio.read import open_audio
from barkwave.core.files import digest_of, stamp_of
from barkwave.deploy.events import Scanned, events_from
from barkwave.deploy.header import Header
from barkwave.deploy.sliding import Sliding
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Layer
from barkwave.survey.store.roll import AUDIO, Entry, Roll, Scan
from barkwave.survey.summary.history import History


def header_of(bands):
    """A model with windows of 1 s. `bands` has each label's middle frequency."""
    clips = {"sample_rate": 8000, "length": 8000, "hop": 8000, "per_recording": None}
    member = {"weight": 1, "sample_rate": 8000, "normalise": True, "enhancer": None, "seed": 0}
    return Header(
        version=2,
        recipe="given",
        clips=clips | {"rumble_hz": 100, "loop": False},
        members=[member | {"feature": {}, "classifier": {}, "input_shape": [1]}],
        labels=list(bands),
        background=True,
        thresholds=[0.5] * len(bands),
        bands_hz=[(0.8 * hertz, hertz, 1.2 * hertz) for hertz in bands.values()],
        facts={},
        about={},
    )


def season_with(header, scores, key="scores"):
    """`scores` has, for each SITE/FILE, its scores by (second, channel, label). The rest are 0."""
    entries = []
    with Layer(key).adding() as add:
        for path, given in scores.items():
            audio, digest = open_audio(path), digest_of(Path(path))
            shape = Sliding(audio, header.framing(0)).count, audio.channels, len(header.labels)
            values = np.zeros(shape, np.float32)
            for place, score in given:
                values[place] = score
            add(digest, [values])
            start = audio.start.isoformat() if audio.start else ""
            text = AUDIO.dump_json(replace(audio, path=Path())).decode()
            about = digest, start, stamp_of(path), text, "", key
            entries.append(Entry(path, "", Path(path).parent.name, *about))
    scan = Scan(
        "given.barkwave", "0" * 8, header.model_dump(mode="json"), 0, "each", [], None, None
    )
    return Season("spring", Roll(entries, {key: scan}))


def history_of(season, threshold=0.5):
    history = History()
    for each in season.counted:
        labels, unheard = each.header.labels, each.unheard()
        events = events_from(each.scores(), np.where(unheard, np.inf, threshold), each.sliding)
        scanned = Scanned(each.entry.path, each.audio, each.channels, labels, events)
        history.add(each, scanned, np.array(labels)[~unheard].tolist())
    return history
