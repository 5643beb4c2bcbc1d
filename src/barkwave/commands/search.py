"""`barkwave search`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MOST_HITS = 10_000
COLUMNS = "rank", "file", "site", "channel", "offset_s", "duration_s", "clock_time", "similarity"


def search(
    survey: Annotated[str, Argument(help="A survey in params.yaml that has been run.")],
    call: Annotated[Path, Argument(help="A recording of the call. Its loudest part is used.")],
    top: Annotated[int, Option(min=1, max=MOST_HITS, help="How many windows to list.")] = 100,
    label: Annotated[str, Option(help="What to call the animal when you review the hits.")] = "",
    start: Annotated[float | None, Option(help="The second at which the call starts.")] = None,
    end: Annotated[float | None, Option(help="The second at which it ends.")] = None,
) -> None:
    """List the windows of a survey that are most like one call, as CSV."""
    from barkwave.core.spreadsheet import as_text, delimited
    from barkwave.review.likeness.search import search as search_survey

    season, hits = search_survey(survey, call, top, start, end)
    sys.stdout.write(delimited(COLUMNS))
    for rank, hit in enumerate(hits, 1):
        recording, _, start_s, end_s = window = season.window(hit.row)
        where = recording.entry.path, recording.entry.site, window.channel_number
        clock = window.clock.isoformat(timespec="milliseconds") if window.clock else ""
        cells = rank, *where, start_s, round(end_s - start_s, 6), clock, round(hit.score, 4)
        sys.stdout.write(delimited(map(as_text, cells)))
    review = ["barkwave", "review", survey, "--like", str(call), "--label", label or "NAME"]
    for option, seconds in (("--start", start), ("--end", end)):
        review += [] if seconds is None else [option, str(seconds)]
    print(f"To listen to these, and teach it the call:\n  {shlex.join(review)}", file=sys.stderr)
