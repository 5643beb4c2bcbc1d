"""The files that are made only on request: models, one condition's arrays, and single clips."""

import re
from collections.abc import Collection

import numpy as np

from barkwave.errors import BarkwaveError
from barkwave.report import arrays
from barkwave.report.papers import common
from barkwave.report.sound import clip_wav
from barkwave.report.views import Output
from barkwave.study.artifact import Artifact, artifact
from barkwave.study.graph import Condition, Graph
from barkwave.study.jobs import Extra, Needs
from barkwave.study.params import Study
from barkwave.study.schema import unknown
from barkwave.study.sources import CLEAN

#: In place of a recipe's name: the clip before any recipe has touched it.
MIXED = "mixed"
FORMS = [
    "models/<recipe>.barkwave",
    f"<enhanced, features or scores>/<recipe>/<noise>_<snr> or {CLEAN}.npz",
    f"audio/<recipe or {MIXED}>/<noise>_<snr> or {CLEAN}/<clip>.wav",
]


def pattern(study: Study) -> str:
    """A regular expression for the names of these files, which leaves others to users' rules."""
    recipe = f"(?:{'|'.join(map(re.escape, [MIXED, *study.recipes]))})"
    condition = rf"(?:{CLEAN}|.+_-?[\d.]+)"
    return (
        rf"models/{recipe}\.barkwave|(?:enhanced|features|scores)/{recipe}/{condition}\.npz"
        rf"|audio/{recipe}/{condition}/\d+\.wav"
    )


def output(study: Study, name: str) -> Output | None:
    """Refuses at once what the parameters rule out. Scenes and clips are known only later."""
    stem, _, suffix = name.rpartition(".")
    match suffix, *stem.split("/"):
        case "barkwave", "models", recipe:
            return _model(study, recipe)
        case "npz", "scores", recipe, *place:
            return _scores(study, recipe, _condition(study, place))
        case "npz", ("enhanced" | "features") as kind, recipe, *place:
            return _signals(study, kind, recipe, _condition(study, place))
        case "wav", "audio", recipe, *place, clip:
            return _clip(study, recipe, _condition(study, place), clip)
    return None


def _model(study: Study, name: str) -> Output:
    from barkwave.deploy.build import FOLDS, beyond_the_study, has_own_thresholds, model_view

    _require("recipe", name, study.active_recipes())
    members = [member for member, _ in study.active_recipes()[name].members]
    for member in members:
        member.require_savable()
    refit = Extra(
        f"{name}.barkwave",
        lambda graph: beyond_the_study(graph, name),
        Needs("features", [name], CLEAN),
        members,
        fits=len(members) * (1 if has_own_thresholds(study) else 1 + FOLDS),
        new_features=True,
        takes_noise=True,
    )
    return Output(model_view(name), [Needs("classify", [name]), refit])


def _scores(study: Study, name: str, condition: Condition) -> Output:
    _require("recipe", name, study.active_recipes())

    def view(graph: Graph) -> Artifact:
        return artifact(
            "report",
            arrays.scores,
            ".npz",
            cells=graph.all_cells({name: graph.recipes[name]}, [condition]),
            labels=tuple(graph.labels),
            states=graph.detection.states if study.detects else None,
        )

    return Output(view, [Needs("classify", [name], condition.noise)])


def _signals(study: Study, kind: str, name: str, condition: Condition) -> Output:
    """All clips have a clean version, but only the tested ones are mixed."""
    _require("recipe", name, common.plain_recipes(study))

    def view(graph: Graph) -> Artifact:
        recipe = graph.bind(common.plain_recipes(study)[name])
        clips = common.tested(graph) | (condition.noise == CLEAN)
        if kind == "features":
            rows = {"features": common.features_of(graph, clips, recipe, condition)}
            facts = {"shape": recipe.classifier.settings["input_shape"]}
        else:
            rows = {"audio": common.audio_of(graph, clips, condition, recipe)}
            facts = {"sample_rate": recipe.sample_rate}
        facts["clip"] = np.flatnonzero(clips)
        return artifact("report", arrays.joined, ".npz", rows=rows, facts=facts)

    return Output(
        view, [Needs("features" if kind == "features" else "enhance", [name], condition.noise)]
    )


def _clip(study: Study, name: str, condition: Condition, clip: str) -> Output:
    _require("recipe", name, [MIXED, *common.plain_recipes(study)])

    def view(graph: Graph) -> Artifact:
        chosen = graph.table.index.astype(str) == clip
        if not chosen.any():
            raise BarkwaveError(f"the study has clips 0 to {len(chosen) - 1}; see clips.csv.")
        ((audio, rows),) = graph.audio(chosen, condition)
        clips, rate = audio.clips, graph.framing.sample_rate
        if name != MIXED:
            bound = graph.bind(common.plain_recipes(study)[name])
            clips, rate = graph.signals.enhanced(bound, audio), bound.sample_rate or rate
        return artifact("report", clip_wav, ".wav", clips=clips, row=rows[0], sample_rate=rate)

    return Output(view, [Needs("mix", scene=condition.noise)])


def _condition(study: Study, place: list[str]) -> Condition:
    if (name := "/".join(place)) == CLEAN:
        return Condition()
    scene, _, snr = name.rpartition("_")
    grid = {f"{each:g}": each for each in study.noise.snr_db if study.noise.test}
    snr = snr.removesuffix(".0")  # That is how accuracy.csv spells it.
    if snr not in grid or scene == CLEAN:
        raise BarkwaveError(unknown("condition", name, [CLEAN, *(f"<noise>_{db}" for db in grid)]))
    _require("scene", scene, study.noise.scenes or [scene])
    return Condition(scene, grid[snr])


def _require(kind: str, name: str, allowed: Collection[str]) -> None:
    if name not in allowed:
        raise BarkwaveError(unknown(kind, name, allowed))
