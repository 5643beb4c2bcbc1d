"""A survey's report.html: where and when each species was heard, and how far to trust it."""

import shlex
from collections.abc import Mapping, Sequence
from datetime import timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from barkwave.corpus.recording import Skipped
from barkwave.corpus.spelling import some
from barkwave.deploy.hours import UNKNOWN
from barkwave.report.markup import MOST_ROWS, render
from barkwave.survey.measuring.precision import Measured
from barkwave.survey.season import Season
from barkwave.survey.summary import charts
from barkwave.survey.summary.charts import (
    Grid,
    Strip,
    Timeline,
    curve_of,
    grid_of,
    period,
    runs_of,
    strip_of,
)
from barkwave.survey.summary.history import History, Tally, calendar
from barkwave.survey.summary.showcase import ExampleOf, showcase

MOST_SPECIES = 300
#: A browser is slow to lay out a larger table of species by site.
MOST_CELLS = 20_000


class Species(NamedTuple):
    label: str
    detections: int
    sites: int  # where it was detected
    hours: float


class Site(NamedTuple):
    name: str
    hours: float
    days: int  # with any effort
    dead_hours: float
    gaps: list[tuple[int, int]]  # longest first
    strip: Strip | None


def page(
    season: Season,
    history: History,
    *,
    thresholds: dict[str, float],
    measured: Mapping[str, Measured],
    notes: Sequence[str],
    skipped: Sequence[Skipped],
    example: ExampleOf,
) -> bytes:
    """`thresholds` has the labels that were looked for. `example` is an `Examples`."""
    names = sorted(history.sites)
    species = _species(history, list(thresholds))
    found = [each for each in species if each.detections]
    drawn = [each.label for each in found[:MOST_SPECIES]]
    timeline = Timeline(history.days)
    tabled = drawn[: MOST_CELLS // max(1, len(names[:MOST_ROWS]))]
    by_site = grid_of([history.sites[name] for name in names[:MOST_ROWS]], tabled)
    best = history.best.get(season.recordings[0].entry.scan) if season.recordings else None
    checked = [each.label for each in species if each.label in measured]
    points = {label: measured[label].at(thresholds[label]) for label in checked}
    return render(
        "survey/summary/page.html",
        name=season.name,
        model=season.model_id,
        command=shlex.join(["barkwave", "review", season.name]),
        history=history,
        hours=sum(tally.hours() for tally in history.sites.values()),
        species=species,
        found=found,
        drawn=drawn,
        absent=[each.label for each in species if each.hours and not each.detections],
        unheard=[each.label for each in species if not each.hours],
        notes=[*map(_relative, notes), *_doubts(history, timeline)],
        sites=_sites(history, names[:MOST_ROWS], timeline),
        by_site=dict(zip(tabled, _cells(by_site), strict=True)),
        timeline=timeline,
        zones=_zones(history),
        **(_activity(history, drawn, timeline) if timeline.days else {}),
        thresholds=thresholds,
        unchecked=[
            each for each, *_ in found if not points.get(each) or measured[each].state == "too few"
        ],
        measured=measured,
        points={label: point for label, point in points.items() if point},
        curves={
            label: curve_of(measured[label], thresholds[label]) for label in checked[:MOST_SPECIES]
        },
        shown=showcase(best, thresholds, example) if best else {},
        skipped=[Skipped(*map(_relative, each)) for each in skipped[:MOST_ROWS]],
        skipped_count=len(skipped),
        period=period,
        most_species=MOST_SPECIES,
        height=charts.HEIGHT,
    )


def _species(history: History, labels: list[str]) -> list[Species]:
    """The most often detected come first."""
    detections, hours = grid_of(list(history.sites.values()), labels)
    columns = detections.sum(axis=1), (detections > 0).sum(axis=1), hours.sum(axis=1)
    species = map(Species, labels, *(column.tolist() for column in columns))
    return sorted(species, key=lambda each: (-each.detections, each.label))


def _cells(grid: Grid) -> list[list[tuple[int | None, int]]]:
    """For each label and site, the detections and their shade. None where it had no effort."""
    counts = np.where(grid.hours > 0, grid.detections, np.array(None))
    rows = zip(counts.tolist(), grid.shades().tolist(), strict=True)
    return [list(zip(*row, strict=True)) for row in rows]


def _activity(history: History, labels: list[str], timeline: Timeline) -> dict[str, Any]:
    by_day = grid_of([history.days.get(day) or Tally() for day in timeline.days], labels)
    effort = np.array([tally.hours() or np.nan for tally in history.times_of_day])
    return {
        "by_hour": list(map(strip_of, grid_of(history.times_of_day, labels).rates)),
        "by_date": list(map(strip_of, Grid(*map(timeline.summed, by_day)).rates)),
        "effort_by_hour": strip_of(effort),
    }


def _sites(history: History, names: list[str], timeline: Timeline) -> list[Site]:
    sites, lengths = [], np.ones(len(timeline.days))
    for name in names:
        hours = {d: tally.hours() for d, tally in history.site_days[name].items() if d != UNKNOWN}
        gaps = runs_of(day for day in calendar(hours) if not hours.get(day))
        gaps.sort(key=lambda gap: gap[0] - gap[1])
        strip = None
        if timeline.days:
            daily = timeline.summed(np.array([hours.get(day, 0) for day in timeline.days]))
            strip = strip_of(np.where(daily > 0, daily / timeline.summed(lengths), np.nan))
        days, dead = sum(map(bool, hours.values())), history.dead_seconds.get(name, 0) / 3600
        sites.append(Site(name, history.sites[name].hours(), days, dead, gaps, strip))
    return sites


def _zones(history: History) -> list[str]:
    stated = sorted(zone for zone in history.zones if isinstance(zone, timedelta))
    return [str(timezone(zone)) for zone in stated] + ["no stated zone"] * (None in history.zones)


def _doubts(history: History, timeline: Timeline) -> list[str]:
    """What could mislead a reader of the tables."""
    said = []
    if len(timeline.seasons) > 1:
        seasons = "; ".join(period(*each) for each in timeline.seasons[:10])
        said.append(
            f"Over a year lies between these dates: {seasons}. If a recorder's clock was not set, "
            "its dates and hours here are wrong."
        )
    if UNKNOWN in history.days:
        said.append(
            f"{'Some' if timeline.days else 'The'} recordings do not say when they began. "
            "They count for their sites, under the date “unknown”, but not in the charts of "
            "hours and dates."
        )
    if sites := history.overlapping():
        said.append(
            f"Recordings overlap in time at {some(sites, 10)}. Their hours add up, and a call that "
            "two recorders heard counts twice. To keep recorders apart, give each its own site."
        )
    return said


def _relative(text: str) -> str:
    """The page is the same wherever the project lies."""
    return str(text).replace(f"{Path.cwd()}/", "") if Path.cwd().name else str(text)
