"""The threshold that a survey uses for each label, and where it came from."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from barkwave.corpus.spelling import some
from barkwave.corpus.verdicts import read_verdicts, verdicts_file
from barkwave.deploy.choice import Names, choose, for_precision
from barkwave.deploy.tables import csv_line
from barkwave.study.params import Survey
from barkwave.study.places import STORE
from barkwave.survey.precision import Measured, Point, measure
from barkwave.survey.roll import SURVEYS
from barkwave.survey.season import Season
from barkwave.survey.shelf import is_whole, shelve, shelved_in

#: The precision that verdicts set a threshold for, unless the survey asks for another.
USUAL_PRECISION = 0.9


@dataclass
class Thresholds:
    #: For each label that is asked for. None where it cannot reach the survey's `precision`.
    values: dict[str, float | None]
    #: "given", "verdicts" or "model".
    sources: dict[str, str]
    measured: dict[str, Measured]
    notes: list[str]

    @property
    def in_force(self) -> dict[str, float]:
        return {label: value for label, value in self.values.items() if value is not None}

    def table(self) -> Iterator[str]:
        """thresholds.csv."""
        yield csv_line(
            [
                *("label", "threshold", "source", "threshold_low", "threshold_high"),
                *("precision", "precision_low", "precision_high", "yes", "no", "unsure"),
            ]
        )
        for label, value in self.values.items():
            sample = self.measured.get(label)
            point = sample.at(value) if sample and value else None
            interval = (
                sample.threshold_interval if sample and self.sources[label] == "verdicts" else None
            )
            numbers = [*(interval or [None] * 2), *(point[1:4] if point else [None] * 3)]
            counts = (sample.yes, sample.no, sample.unsure) if sample else (0, 0, 0)
            yield csv_line([label, value, self.sources[label], *map(_rounded, numbers), *counts])

    def curves(self) -> Iterator[str]:
        """precision.csv."""
        yield csv_line(["label", *Point._fields])
        for label, sample in self.measured.items():
            yield from (csv_line([label, *map(_rounded, point)]) for point in sample.curve)


def thresholds_of(season: Season, settings: Survey) -> Thresholds:
    """A threshold in the parameters comes first, then one from verdicts, and then the model's."""
    header, wanted, names = season.header, settings.precision, Names(season.header)
    choice = choose(header, settings.threshold, labels=settings.labels or None)
    given = {text for text, value in settings.threshold.items() if value is not None}
    fixed = {label for text in given for label in (names.listed(text) if text else header.labels)}
    verdicts = read_verdicts(verdicts_file(season.name))
    measured = measure(season, verdicts, wanted or USUAL_PRECISION)
    measured = {label: each for label, each in measured.items() if label in choice.thresholds}
    own = dict(zip(header.labels, header.thresholds, strict=True)) | (
        dict(zip(header.labels, for_precision(header, wanted), strict=True))
        if wanted and header.precision_thresholds
        else {}
    )
    found = Thresholds({}, {}, measured, choice.caveats)
    for label, value in choice.thresholds.items():
        sample, chosen = measured.get(label), tuple[float | None, str]((own[label], "model"))
        if label in fixed:
            chosen = value, "given"
        elif sample and (sample.state == "found" or (wanted and sample.state == "out of reach")):
            chosen = sample.threshold, "verdicts"
        found.values[label], found.sources[label] = chosen
    if short := [label for label, value in found.values.items() if value is None]:
        found.notes.append(
            f"Not reported, as they cannot reach a precision of {wanted}: {some(short, 50)}."
        )
    if wanted and not header.precision_thresholds and "model" in found.sources.values():
        found.notes.append(
            f"This model holds no thresholds for a precision of {wanted}, so a label keeps its "
            f"usual one until it is measured with `barkwave review {season.name}`."
        )
    return found


def note_in_force(survey: str, scan: str, thresholds: Mapping[str, float]) -> str:
    """Recordings that only this scan's model has scored go on with these. Returns the file."""
    return shelve(
        f"{SURVEYS}/{survey}/{scan}", "thresholds", ".json", json.dumps(thresholds).encode()
    )


def last_in_force(survey: str, scan: str) -> tuple[str, dict[str, float]] | None:
    for name in filter(is_whole, reversed(shelved_in(f"{SURVEYS}/{survey}/{scan}", ".json"))):
        return name, json.loads((STORE / name).read_bytes())
    return None


def _rounded(number: float | None) -> float | None:
    return None if number is None else round(number, 4)
