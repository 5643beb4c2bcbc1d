"""Gathering all that a study's page shows."""

from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from barkwave.core.method import Method
from barkwave.corpus.presence import Labelling
from barkwave.errors import BarkwaveError
from barkwave.report.about import SYNTHETIC, about, corpus_name, notes, portable
from barkwave.report.mistakes import Piece
from barkwave.report.omissions import omissions
from barkwave.report.page import Exhibit, page
from barkwave.report.page_detection import Candidate
from barkwave.report.views import Output, View, left_out, standing, trials
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.code import LIBRARIES, libraries_of, minor_version
from barkwave.study.graph import Condition, Graph
from barkwave.study.params import DEMO
from barkwave.study.recipe import AnyRecipe, Recipe
from barkwave.study.schema import Section


def page_view(exhibits: Mapping[str, Output]) -> View:
    """`exhibits` are the paper's tables and figures."""
    return lambda graph: artifact(
        "report",
        page,
        ".html",
        standing=standing(graph),
        candidates={
            name: [_candidate(graph, name)] for name in graph.recipes if graph.study.detects
        },
        about=about(graph, graph.recipes, graph.conditions),
        exhibits=[
            Exhibit(file, each.caption, _bare(each.view(graph), graph))
            for file, each in exhibits.items()
        ],
        sounds={tuple(each): list(_pieces(graph, each)) for each in graph.conditions},
        sample_rate=graph.framing.sample_rate,
        skipped=left_out(graph),
        omissions=_omissions(graph),
        parameters=shown_parameters(graph),
        versions=shown_versions(graph),
        seed=graph.seed,
    )


def _bare(exhibit: Artifact, graph: Graph) -> Artifact:
    """A figure less the notes that stand at the top of the page."""
    if "notes" not in (given := exhibit.arguments):
        return exhibit
    said = notes(graph)
    own = tuple(
        note for note in given["notes"] if note not in said and not note.startswith(SYNTHETIC)
    )
    return artifact("report", exhibit.step, exhibit.suffix, batch=None, **given | {"notes": own})


def _candidate(graph: Graph, name: str) -> Candidate:
    from barkwave.deploy.build import has_own_thresholds

    recipe, refusal = graph.recipes[name], ""
    try:
        for member, _ in recipe.members:
            member.require_savable()
    except BarkwaveError as error:
        refusal = str(error)
    calibration = graph.detection.calibration(recipe) if has_own_thresholds(graph.study) else None
    return Candidate(trials(graph, name), calibration, refusal)


def _omissions(graph: Graph) -> Artifact:
    sources = graph.sources
    annotated = (each for each in sources.recordings if each.label is None)
    return artifact(
        "report",
        omissions,
        table=graph.clips,
        skipped=left_out(graph),
        labels=tuple(sorted(sources.labels)),
        are_chosen=bool(graph.study.labels),
        tested_folds=len(graph.folds),
        annotated=tuple((Labelling.of(each), each.sound.seconds) for each in annotated),
        judged=tuple(each.path for each in sources.recordings if each.absent is not None),
        background=len(sources.background),
        framing=graph.framing,
    )


def _pieces(graph: Graph, condition: Condition) -> Iterator[Piece]:
    for tested in map(graph.in_fold, graph.folds):
        numbers = np.flatnonzero(tested)
        for audio, rows in graph.audio(tested, condition):
            own, numbers = np.split(numbers, [len(rows)])
            yield Piece(own, rows, [audio.clips])


def shown_parameters(graph: Graph) -> str:
    """The study as YAML, with every default filled in and no path of one machine's."""
    study = _plain(graph.study)
    for section, key in ((study, "corpus"), (study["noise"], "test"), (study["noise"], "train")):
        section[key] = section[key] and corpus_name(section[key])
    if DEMO not in graph.study.places:
        del study["demo"]
    study["recipes"] = {name: _recipe(graph, name, each) for name, each in graph.recipes.items()}
    shown = {"seed": graph.seed, "studies": {graph.name: study}}
    return yaml.safe_dump(shown, sort_keys=False, default_flow_style=None, allow_unicode=True)


def _recipe(graph: Graph, name: str, recipe: AnyRecipe) -> Any:
    if isinstance(recipe, Recipe):
        return _plain(recipe)
    given = _plain(graph.study.recipes[name])
    members = zip(given["blend"], recipe.members, strict=True)
    unlisted = {each: _plain(member) for each, (member, _) in members if each not in graph.recipes}
    return given | ({"members": unlisted} if unlisted else {})


def _plain(value: Any) -> Any:
    match value:
        case Method():
            return {"name": value.name, **_plain(value.settings)}
        case Section() | dict():
            return {key: _plain(item) for key, item in dict(value).items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case Path():
            return portable(value)
    return value


def shown_versions(graph: Graph) -> dict[str, str | None]:
    """Only what is behind this study, so a teammate with other extras has the same page."""
    modules = {page.__module__, type(graph.sources.recordings[0].sound).__module__}
    for recipe in graph.recipes.values():
        for member, _ in recipe.members:
            modules |= {method.place.partition(":")[0] for method in member.methods}
    libraries = sorted({library for module in modules for library in libraries_of(module)})
    used = {LIBRARIES[each]: minor_version(each) for each in libraries}
    return {"barkwave": metadata.version("barkwave"), **used}
