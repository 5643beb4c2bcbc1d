"""The last lines of a run: what a study found, and where to read on."""

import json
import re
import sys

from barkwave.report.paths import PAGE, is_model, sidecar_of
from barkwave.study.places import RESULTS

#: Notes hold users' labels, which must not steer the terminal.
CONTROL = r"[\x00-\x1f\x7f-\x9f]"
#: The tables whose notes name a winner.
RANKINGS = ("leaderboard.csv", "detection.csv", "accuracy.csv", "table3.csv")


def conclude(study: str, paths: dict[str, str]) -> None:
    """`paths` has the study's files that were asked for, by name."""
    lines, tables = [], [name for name in RANKINGS if name in paths]
    if tables:
        about = json.loads((RESULTS / paths[sidecar_of(tables[0])]).read_bytes())
        lines += [about["answer"], *about["notes"]]
    for name in filter(is_model, paths):
        from barkwave.deploy.container import read_contents  # Other runs import less.

        lines += [f"{name}: {each}" for each in read_contents(RESULTS / paths[name]).header.caveats]
    lines.append(f"See {RESULTS / paths.get(PAGE, paths[[*tables, *paths][0]])}")
    say(study, lines)


def say(study: str, lines: list[str]) -> None:
    print(*(f"{study}: {re.sub(CONTROL, ' ', line)}" for line in lines), sep="\n", file=sys.stderr)
