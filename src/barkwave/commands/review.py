"""`barkwave review`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from barkwave.errors import BarkwaveError

if TYPE_CHECKING:
    from barkwave.survey.season import Season


def review(
    survey: Annotated[str, Argument(help="A survey in params.yaml that has been run.")],
    label: Annotated[str | None, Option(help="The species to start with.")] = None,
    like: Annotated[
        Path | None, Option(help="A recording of one call of --label: judge the hits most like it.")
    ] = None,
    start: Annotated[float | None, Option(help="Where that call starts, in seconds.")] = None,
    end: Annotated[float | None, Option(help="Where it ends.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Hear a survey's hits on a local page, and say yes or no to each."""
    import logging
    import signal
    import webbrowser
    from threading import Thread

    from barkwave.corpus.table import clean
    from barkwave.review.choosing import Example
    from barkwave.review.desk import Desk
    from barkwave.review.server import Server

    name = clean(label or "")
    if like and not name:
        raise BarkwaveError("Say what the example is, with --label NAME.")
    if not like and (start, end) != (None, None):
        raise BarkwaveError("--start and --end are times in an example. Give one with --like.")
    example = Example(name, like, start, end) if like else None
    desk = Desk(following(survey), _wanted_precision(survey), name or None, example)
    server = Server(desk, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    print(
        f"Review {survey} at\n\n    {server.address}\n\n"
        "Keep the address to yourself. To open it on another computer, first run there:\n"
        f"    ssh -N -L {server.port}:127.0.0.1:{server.port} THIS_COMPUTER\n"
        f"Each verdict is saved at once to {desk.file}. Press Ctrl+C to stop.",
        flush=True,
    )
    with server.signpost() as signpost:
        if browser:  # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=[signpost], daemon=True).start()
        server.run()
    print(f"\nVerdicts added to {desk.file}: {len(desk.given)}.")
    purposes = {each.purpose for each in desk.given.values()}
    if "improve" in purposes:
        print(
            "To retrain, list that file in the study's `corpus` in params.yaml, and "
            f"{survey} under `run`. Then run `dvc repro`."
        )
    elif purposes:
        print(f"To set thresholds by them, run `snakemake --cores all {survey}`.")


def following(survey: str) -> Callable[[], "Season"]:
    """What gives the survey's latest season, and loads it only when its stored rolls change."""
    from functools import lru_cache

    from barkwave.runner.surveys import latest_season
    from barkwave.study.places import SHARED, STORE, files_in
    from barkwave.survey.names import SURVEYS

    seasons: list[Season] = []

    @lru_cache(1)
    def loaded(_rolls: frozenset[str]) -> "Season":
        season = latest_season(survey)
        # A run stores rolls as it goes, but only its last job changes the season.
        if not seasons or _identity(seasons[0]) != _identity(season):
            seasons[:] = [season]
        return seasons[0]

    folders = STORE / SURVEYS / survey, SHARED / SURVEYS / survey
    return lambda: loaded(frozenset().union(*map(files_in, folders)))


def _identity(season: "Season") -> object:
    return season.scan, [each.entry for each in season.recordings]


def _wanted_precision(survey: str) -> float:
    from barkwave.runner.config import load_config
    from barkwave.study.params import load_params
    from barkwave.survey.thresholds import USUAL_PRECISION

    settings = load_params(load_config()).surveys.get(survey)
    return (settings and settings.precision) or USUAL_PRECISION
