"""A study's self-contained page. Its frame is page.html."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from barkwave.report import mistakes, page_detection, page_naming
from barkwave.report.answer import answer, breakdowns
from barkwave.report.figures import page_figures
from barkwave.report.markup import render
from barkwave.report.spreadsheet import from_csv
from barkwave.report.standing import ByAP, Standing
from barkwave.study.statistics import RESAMPLES

#: A bootstrap over fewer groups than this gives intervals that are too narrow.
ENOUGH_GROUPS = 20


class Exhibit(NamedTuple):
    """One of a paper's tables or figures."""

    file: str
    caption: str
    content: Any


def page(
    standing: Standing,
    candidates: Mapping[str, Sequence[page_detection.Candidate]],
    about: Mapping[str, Any],
    exhibits: Sequence[Exhibit],
    sounds: mistakes.Sounds,
    sample_rate: int,
    seed: int,
    **shown: Any,
) -> bytes:
    """Each of a detection study's `candidates` is in a list, so that only the winner is read."""
    found, ranked = answer(standing, about["checked"].deaf), standing.ranked()
    best, by_snr, by_scene = found.best.recipe, standing.by_snr(), standing.by_scene()
    clean, fall, scenes = breakdowns(*(each[each["recipe"] == best] for each in (by_snr, by_scene)))
    if isinstance(standing, ByAP):
        details = page_detection.details(standing, best, candidates[best][0], seed)
    else:
        details = page_naming.details(standing.predictions, best, list(ranked["recipe"]))
    return render(
        mistakes=mistakes.cards(details.pop("mistaken"), sounds, sample_rate),
        **about,
        **details,
        **shown,
        scale=standing.scale,
        answer=found,
        best=found.best,
        where="over the noise grid" if fall else "on clean audio",
        clean=clean,
        fall=fall,
        scenes=scenes,
        ranked=ranked,
        by_snr=by_snr.pivot(index="recipe", columns="snr_db", values="score").sort_index(axis=1),
        figures=page_figures(by_snr, by_scene, standing.scale),
        exhibits=[_readable(each) for each in exhibits],
        enough_groups=ENOUGH_GROUPS,
        resamples=RESAMPLES,
    )


def _readable(exhibit: Exhibit) -> Exhibit:
    is_table = exhibit.file.endswith(".csv")
    return exhibit._replace(content=from_csv(exhibit.content)) if is_table else exhibit
