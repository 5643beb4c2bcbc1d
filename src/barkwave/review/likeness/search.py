"""One search of a survey from a cold start, most of which is spent loading.

A second process loads the model and embeds the example, while this one loads the season. So that
it starts at once, each imports what it needs only when it runs.
"""

import gc
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from barkwave.hints import Floats
    from barkwave.review.likeness.variety import Hit
    from barkwave.survey.season import Season
    from barkwave.survey.store.roll import Scan


def search(
    survey: str, call: Path, count: int, start_s: float | None = None, end_s: float | None = None
) -> tuple["Season", list["Hit"]]:
    with _uncollected(), ProcessPoolExecutor(1, get_context("spawn"), gc.disable) as other:
        other.submit(_import_models)
        from barkwave.review.likeness.ranking import most_alike
        from barkwave.review.likeness.space import space_of
        from barkwave.runner.surveys import latest_season

        season = latest_season(survey)
        embeddings = other.submit(_embedded, survey, season.scan, call, start_s, end_s)
        space_of(season)
        return season, most_alike(season, embeddings.result(), count)


def _import_models() -> None:
    import_module("barkwave.deploy.model")


def _embedded(
    survey: str, scan: "Scan", call: Path, start_s: float | None, end_s: float | None
) -> "Floats":
    from barkwave.deploy.header import Header
    from barkwave.review.likeness.example import example_clips
    from barkwave.survey.season import embedded, model_of

    clips = example_clips(call, Header.model_validate(scan.header).clips.framing, start_s, end_s)
    return embedded(model_of(survey, scan), clips)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Loading makes many objects and little garbage, so looking for it is time lost."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
