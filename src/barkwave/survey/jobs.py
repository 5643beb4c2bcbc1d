"""What a survey's two rules do with an order. Each returns its job's output."""

import json
import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from barkwave.corpus.recording import Skipped
from barkwave.deploy.scoring import Scoring
from barkwave.errors import BarkwaveError, about
from barkwave.study.params import Survey
from barkwave.study.schema import validated
from barkwave.survey.sites import Location, Sites
from barkwave.survey.store.layers import Layer
from barkwave.survey.store.merging import merged, without_copies
from barkwave.survey.store.roll import Entry, Roll, audio_of, load_roll, unmerged

PROGRESS_SECONDS = 60
#: Why a file may fail in one run and not in the next.
PASSING_FAULTS = ("cannot be read (", "could not be scanned (", "changed while")

log = logging.getLogger("barkwave")

Order = Mapping[str, Any]


def scan_part(order: Order, model: str, scratch: Path, cores: int, again: bool) -> dict[str, Any]:
    from barkwave.survey.scoring import Surveyor

    surveyor = Surveyor(model, _scoring(order, cores), _progress())
    started = time.monotonic()
    wanted = [(Location(*where), known and Entry(*known)) for where, known in order["recordings"]]
    entries, failed = surveyor.listen(wanted, scratch, again)
    roll = Roll(entries, {surveyor.key: surveyor.scan})
    name = roll.save(order["survey"])
    hours = surveyor.decoded_seconds / 3600, surveyor.scored_seconds / 3600
    seconds = time.monotonic() - started
    log.info("%d files; %.2f h decoded and %.2f h scored in %.2f s", len(wanted), *hours, seconds)
    return {
        "stored": sorted({name, *roll.files()}),
        "roll": name,
        "failed": failed,
        "retry": any(map(_may_pass, failed)),
    }


def sum_up(order: Order, model: str, scans: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """`scans` are the outputs of the survey's other jobs."""
    from barkwave.survey.results import Results
    from barkwave.survey.season import Season

    name, started = order["survey"], time.monotonic()
    parts = {each["roll"]: load_roll(each["roll"]) for each in scans}
    earlier = {each: parts.get(each) or load_roll(each) for each in unmerged(name)}
    present = [entry for part in parts.values() for entry in part.entries]
    entries = merged(present, earlier.values(), Sites(*order["sites"]))
    entries, copies = without_copies(_with_channel(entries, order["settings"]["channel"]))
    counted = [each for each in entries if each.site]
    archived = {path for each in counted for path in (each.path, each.source)}
    skipped = [Skipped(*each) for each in order["skipped"] if each[0] not in archived]
    skipped += [Skipped(*each) for scan in scans for each in scan["failed"]]
    if not counted:
        reasons = "".join(f"\n  {path}: {reason}" for path, reason in skipped[:10])
        raise BarkwaveError(
            f"no recording could be scanned.{reasons or ' Check `recordings` and `exclude`.'}"
        )

    roll = _rescored(entries, list(parts.values()), list(earlier.values()), order, model)
    season, on_disk = Season(name, roll, check=True), {e.path: e.digest for e in present}
    if any(on_disk.get(each.path) == each.digest for each in season.lost):
        raise BarkwaveError("some stored scores were damaged. Run again to make them anew.")
    skipped += [Skipped(each.path, "its stored scores are damaged or gone") for each in season.lost]
    with about(f"surveys.{name}"):
        results = Results(season, _settings(order), sorted(skipped + copies))
        outcome = results.store()
    if away := sum(on_disk.get(each.path) != each.digest for each in counted):
        outcome["said"].append(f"Recordings that keep their results, though not on disk: {away:,}.")
    roll.scans[season.key] = season.scan._replace(thresholds=results.in_force)
    outcome["roll"] = _saved(roll, name, earlier)
    outcome["stored"] = sorted({*outcome["stored"], outcome["roll"], *roll.files()})
    log.info("%d recordings in %.2f s", len(counted), time.monotonic() - started)
    return outcome | {key: order[key] for key in ("job", "scans", "basis")}


def _may_pass(failure: Skipped) -> bool:
    """A decoder may take a disk that was pulled out for a broken file."""
    return failure.reason.startswith(PASSING_FAULTS) or not os.access(failure.path, os.R_OK)


def _with_channel(entries: list[Entry], channel: int | str) -> list[Entry]:
    """A recording that lacks the channel does not count with the results of another."""
    if isinstance(channel, str):
        return entries
    return [e if audio_of(e).channels >= channel else e._replace(site="") for e in entries]


def _rescored(
    entries: list[Entry], parts: list[Roll], earlier: list[Roll], order: Order, model: str
) -> Roll:
    """Archived recordings get this model's scores, if its members' values are stored for them."""
    # The newest finished roll knows best what thresholds an earlier model had.
    rolls = [*parts, *sorted(earlier, key=lambda each: not each.is_finished)]
    known = {key: scan for roll in reversed(rolls) for key, scan in roll.scans.items()}
    key = next(iter(parts[0].scans)) if parts else None
    scores = Layer(key) if key else ()
    if behind := [e for e in entries if e.site and (e.scan != key or e.digest not in scores)]:
        from barkwave.survey.scoring import Surveyor

        surveyor = Surveyor(model, _scoring(order, 1))
        surveyor.derive(behind)
        key, known[surveyor.key] = surveyor.key, surveyor.scan
        entries = [e._replace(scan=key) if e.digest in surveyor.scores else e for e in entries]
    used = [str(key), *sorted({each.scan for each in entries})]
    return Roll(entries, {each: known[each] for each in used})


def _saved(roll: Roll, survey: str, earlier: Mapping[str, Roll]) -> str:
    """A run that leaves the roll as it was stores no other."""
    if len(earlier) == 1:
        ((name, last),) = earlier.items()
        is_same = last.entries == roll.entries and json.dumps(last.scans) == json.dumps(roll.scans)
        if is_same and last.is_finished:
            return name
    roll.absorbed = sorted({*earlier}.union(*(each.absorbed for each in earlier.values())))
    return roll.save(survey)


def _settings(order: Order) -> Survey:
    settings = {key: order["settings"][key] for key in Survey.model_fields}
    return validated(Survey, settings | {"threshold": dict(settings["threshold"])})


def _scoring(order: Order, cores: int) -> Scoring:
    settings = order["settings"]
    return Scoring(channel=settings["channel"], overlap=settings["overlap"], cores=cores)


def _progress() -> Callable[[float, float], None]:
    reported = time.monotonic()

    def report(done: float, total: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > PROGRESS_SECONDS:
            log.info("%.1f of about %.1f h", done / 3600, total / 3600)
            reported = time.monotonic()

    return report
