"""Tiny studies, built in this process. The working directory must be the project's."""

import io

import pandas as pd

from barkwave.report.outputs import output
from barkwave.study.graph import Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store


class Built:
    """A study's outputs, by their paths under results/."""

    def __init__(self, config, name="animals"):
        self.params = load_params(config)
        self.graph = Graph(name, self.params.studies[name], self.params.seed)

    def artifact(self, path):
        return output(self.graph.study, path.removeprefix(f"{self.graph.name}/")).view(self.graph)

    def __getitem__(self, path):
        return Store().get(self.artifact(path))

    def table(self, path, **options):
        return pd.read_csv(io.BytesIO(self[path]), **options)
