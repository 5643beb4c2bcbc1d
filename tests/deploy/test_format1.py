"""Model files that barkwave 0.1.0 wrote still open, and give the scores that it gave.

The models in format1/ were fitted on 18 synthetic chirps. scores.json holds what 0.1.0 gives
for `chirps()`. Never write these files with a newer one, which would be compared with itself.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from barkwave.deploy import load_model

FOLDER = Path(__file__).with_name("format1")
SCORES = json.loads((FOLDER / "scores.json").read_bytes())


def chirps():
    """Six clips of 0.2 s at 8 kHz: rising notes, in hiss of three levels."""
    time, pitches = np.arange(1600) / 8000, np.linspace(450, 1100, 6)[:, None]
    hiss = np.random.RandomState(0).standard_normal((6, 1600))  # Its stream never changes.
    notes = np.sin(2 * np.pi * (pitches * time + 600 * time**2)) * np.hanning(1600)
    return np.float32(0.2 * notes + hiss * np.tile([0.02, 0.05, 0.09], 2)[:, None])


@pytest.mark.parametrize("classifier", SCORES)
def test_a_released_model_scores_the_same(classifier):
    model = load_model(FOLDER / f"{classifier}.barkwave")
    np.testing.assert_allclose(model.predict_proba(chirps()), SCORES[classifier], atol=1e-4)
