import contextlib

import pytest
from projects import write_corpus, write_noise
from references.deployed import SCANNER, fold_model, graph_of
from references.seasons import run_survey

from barkwave.deploy.sliding import Sliding

NETWORK = {"name": "robust-cnn", "steps": 40, "filters": [4, 4, 4, 8], "crop": 16}
RECIPES = {
    "forest": SCANNER,
    "head": {"feature": "mfcc", "classifier": "logistic"},
    "other": {"feature": "band-energy", "classifier": "logistic"},
    "network": {"feature": "mel-power", "classifier": NETWORK},
    "both": {"blend": {"head": 1, "network": 1}},
}


@pytest.fixture(scope="package")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("models")
    write_corpus(root / "data" / "calls")
    write_noise(root / "data" / "noise")
    write_noise(root / "data" / "training", scenes=("rain",), seed=1)
    with contextlib.chdir(root):
        graph = graph_of(RECIPES, paper=None)
        return {name: str(fold_model(graph, name, root / f"{name}.barkwave")) for name in RECIPES}


@pytest.fixture
def run(models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(model="forest", forced=(), **settings):
        survey = {"recordings": "season", "model": models.get(model, model)} | settings
        run.params = {"surveys": {"spring": survey}}
        return run_survey(run.params, forced=forced)

    return run


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files whose windows were cut."""
    names, clips = set(), Sliding.clips

    def noted(self, *arguments):
        names.add(self.audio.path.name)
        return clips(self, *arguments)

    monkeypatch.setattr(Sliding, "clips", noted)
    return names
