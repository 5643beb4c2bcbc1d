"""Every file that a study can publish, by its name within the study's folder."""

from barkwave.errors import BarkwaveError
from barkwave.report import on_request, views
from barkwave.report.page_view import page_view
from barkwave.report.papers.exhibits import exhibits
from barkwave.report.papers.paper_a import table3_shows
from barkwave.report.paths import PAGE, sidecar_of
from barkwave.report.views import Output
from barkwave.study.jobs import Needs
from barkwave.study.params import Study

TABLE3_NEEDS = "Table 3 needs `paper: {name: a}`, a noise grid, and a recipe of `paper.table3`. "
#: Why a study may lack a file.
HINTS = {
    "table3.csv": TABLE3_NEEDS,
    "detection.csv": "This study names one class a clip, as the papers do, so it tests no window "
    "with several or none. A study without `paper` and `task: naming`, such as `field`, detects. ",
}
OF_ALL_RECIPES = {
    "leaderboard.csv": views.leaderboard,
    "accuracy.csv": views.accuracy,
    "overview.png": views.overview,
    "accuracy.png": views.accuracy_figure,
    "metrics.json": views.metrics,
    "predictions.parquet": views.predictions,
}


def usual_outputs(study: Study) -> dict[str, Output]:
    """The files that the study's name builds as a target."""
    shown, scored = exhibits(study), Needs("classify", list(study.active_recipes()))
    for_page = [scored, *(needs for each in shown.values() for needs in each.needs)]
    outputs = {PAGE: Output(page_view(shown), for_page), **shown}
    outputs |= {name: Output(view, [scored]) for name, view in OF_ALL_RECIPES.items()}
    if study.detects:
        outputs["detection.csv"] = Output(views.detection, [scored])
    outputs["clips.csv"] = Output(views.clips, [Needs()])
    outputs["skipped.csv"] = Output(views.skipped, [Needs()])
    for name, table in list(outputs.items()):
        if sidecar := sidecar_of(name):
            shows = table3_shows if name == "table3.csv" else None
            outputs[sidecar] = Output(views.sidecar(table.view, shows), table.needs)
    return outputs


def output(study: Study, name: str) -> Output:
    """Raises `BarkwaveError` if the study has no such file."""
    usual = usual_outputs(study)
    if found := usual.get(name) or on_request.output(study, name):
        return found
    listed = ", ".join([*usual, *on_request.FORMS])
    raise BarkwaveError(f"no such output. {HINTS.get(name, '')}The study has {listed}")
