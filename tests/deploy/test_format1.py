"""Model files that barkwave 0.1.0 wrote still open, and give the scores that it gave.

The models in format1/ were fitted on 18 synthetic chirps. clips.wav holds six more, end to end.
`perch` and `birdnet-3` carry tiny graphs with those models' shapes, which 0.1.0 misread.
Never write these files again: a newer barkwave would only be compared with itself.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from barkwave.deploy import load_model

FOLDER = Path(__file__).with_name("format1")
SCORES = json.loads((FOLDER / "scores.json").read_bytes())


@pytest.mark.parametrize("classifier", SCORES)
def test_a_released_model_scores_the_same(classifier):
    clips = soundfile.read(FOLDER / "clips.wav", dtype="float32")[0].reshape(6, -1)
    model = load_model(FOLDER / f"{classifier}.barkwave")
    np.testing.assert_allclose(model.predict_proba(clips), SCORES[classifier], atol=1e-4)
