"""Every file that a study can publish, and the view that makes it."""

from pathlib import Path

from barkwave.errors import BarkwaveError, about
from barkwave.report import views
from barkwave.report.audio_view import AUDIO, audio_view
from barkwave.report.page_view import page_view
from barkwave.report.papers.exhibits import CAPTIONS, paper_views
from barkwave.report.paths import MAIN_STUDY, sidecar_of, study_of
from barkwave.report.views import TABLE3, View
from barkwave.study.params import Params, Study
from barkwave.study.schema import unknown

TABLE3_CAPTION = "Table 3. Percent correct of each feature with a forest, over all SNRs."
TABLE3_NEEDS = (
    "Table 3 needs `paper: {name: a}`, a noise grid, and one of the recipes "
    f"{', '.join(f'{column}-rf' for column in TABLE3)}. "
)
GENERAL: dict[str, View] = {
    "leaderboard.csv": views.leaderboard,
    "accuracy.csv": views.accuracy,
    "overview.png": views.overview,
    "accuracy.png": views.accuracy_figure,
    "metrics.json": views.metrics,
    "predictions.parquet": views.predictions,
    "clips.csv": views.clips,
    "skipped.csv": views.skipped,
}


def targets(name: str, study: Study) -> list[str]:
    """The paths, under `results/`, that the study's name builds as a target."""
    return list(_outputs(name, study))


def view(params: Params, path: str) -> View:
    """How the file at `path` is made. Raises `BarkwaveError` if there is no such output."""
    name = study_of(path)
    if name not in params.studies:
        raise BarkwaveError(f"results/{path}: {unknown('study', name, params.studies)}")
    study = params.studies[name]
    outputs = _outputs(name, study)
    if path in outputs:
        return outputs[path]
    with about(f"results/{path}"):
        match path.split("/"):
            case [_, "models", file] if file.endswith(".barkwave"):
                return _model(study, file.removesuffix(".barkwave"))
            case [_, "audio", recipe, *condition, file] if condition and file.endswith(".wav"):
                return audio_view(
                    study, path, recipe, "/".join(condition), file.removesuffix(".wav")
                )
        hint = TABLE3_NEEDS if path.endswith("table3.csv") else ""
        listed = ", ".join([*outputs, f"{name}/models/<recipe>.barkwave", f"{name}/{AUDIO}"])
        raise BarkwaveError(f"no such output. {hint}Under results/, the study {name} has {listed}")


def exhibits(name: str, study: Study) -> dict[str, tuple[str, View]]:
    """The caption and view of each of the paper's files, by name."""
    paper = str(_paper(name, study))
    files = {
        file: (CAPTIONS.get((paper, file), ""), each) for file, each in paper_views(study).items()
    }
    if (
        paper == "a"
        and views.table3_recipes(study)
        and study.noise.test is not None
        and study.noise.snr_db
    ):
        files["table3.csv"] = TABLE3_CAPTION, views.table3
    if paper == "a":  # its files are numbered
        return dict(
            sorted(files.items(), key=lambda item: ("figure" in item[0], Path(item[0]).stem))
        )
    return files


def _outputs(name: str, study: Study) -> dict[str, View]:
    folder = "" if name == MAIN_STUDY and _paper(name, study) == "a" else f"{name}/"
    shown = exhibits(name, study)
    outputs = {f"{name}/report.html": page_view(shown)}
    outputs |= {folder + file: each for file, (_, each) in shown.items()}
    outputs |= {f"{name}/{file}": each for file, each in GENERAL.items()}
    return outputs | {
        sidecar_of(path): views.sidecar(table)
        for path, table in outputs.items()
        if sidecar_of(path)
    }


def _paper(name: str, study: Study) -> str | None:
    return study.paper.name if study.paper else "a" if name == MAIN_STUDY else None


def _model(study: Study, recipe: str) -> View:
    from barkwave.deploy.build import model_view

    if recipe not in study.active_recipes():
        raise BarkwaveError(unknown("recipe", recipe, study.active_recipes()))
    return model_view(recipe)
