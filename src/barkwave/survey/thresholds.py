"""The threshold that a survey uses for each label, and where it came from."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from barkwave.corpus.spelling import some
from barkwave.corpus.verdicts import read_verdicts, verdicts_file
from barkwave.deploy.choice import Names, choose, for_precision
from barkwave.deploy.header import Header
from barkwave.deploy.tables import csv_line
from barkwave.study.params import Survey
from barkwave.survey.measuring.precision import Point, measure
from barkwave.survey.season import Season, Surveyed

#: The precision that verdicts set a threshold for, unless the survey asks for another.
USUAL_PRECISION = 0.9
COLUMNS = (
    *("label", "threshold", "source", "threshold_low", "threshold_high"),
    *("precision", "precision_low", "precision_high", "yes", "no", "unsure"),
)


class Chosen(NamedTuple):
    #: None where the label cannot reach the survey's `precision`.
    value: float | None
    source: Literal["given", "verdicts", "model"]


class Thresholds:
    """One in the parameters comes first, then one from verdicts, and then the model's."""

    def __init__(self, season: Season, settings: Survey) -> None:
        self._season, self._settings = season, settings
        header, wanted = season.header, settings.precision
        choice = choose(header, settings.threshold, labels=settings.labels or None)
        verdicts = read_verdicts(verdicts_file(season.name))
        measured = measure(season, verdicts, wanted or USUAL_PRECISION)
        self.measured = {label: measured[label] for label in choice.thresholds if label in measured}
        given, own = _given_labels(header, settings), _own(header, wanted)
        self._chosen = {
            label: Chosen(value, "given") if label in given else self._unless_given(label, own)
            for label, value in choice.thresholds.items()
        }
        self.in_force = {
            label: value for label, (value, _) in self._chosen.items() if value is not None
        }
        self.notes = [*choice.caveats, *self._shortfalls()]
        self._by_scan = {season.key: self.in_force}

    @property
    def labels(self) -> list[str]:
        """Those that were asked for, and any that only an earlier model looked for."""
        earlier = (label for each in self._by_scan.values() for label in each)
        return list(dict.fromkeys([*self._chosen, *earlier]))

    def for_scores_of(self, recording: Surveyed) -> dict[str, float]:
        """An earlier model's scores keep the thresholds that they last had, unless one is given."""
        if (key := recording.entry.scan) not in self._by_scan:
            labels, last = recording.header.labels, recording.scan.thresholds
            if last is None:  # Its run was cut short.
                last = dict(zip(labels, recording.header.thresholds, strict=True))
            last = last | {n: v for n, (v, by) in self._chosen.items() if v and by == "given"}
            asked = self._chosen if self._settings.labels else labels
            self._by_scan[key] = {n: v for n, v in last.items() if n in asked and n in labels}
        return self._by_scan[key]

    def table(self) -> Iterator[str]:
        yield csv_line(COLUMNS)
        for label, (value, source) in self._chosen.items():
            sample = self.measured.get(label)
            interval = sample.threshold_interval if sample and source == "verdicts" else None
            point = sample.at(value) if sample and value else None
            numbers = [*(interval or [None] * 2), *(point[1:4] if point else [None] * 3)]
            counts = (sample.yes, sample.no, sample.unsure) if sample else (0, 0, 0)
            yield csv_line([label, _rounded(value, 6), source, *map(_rounded, numbers), *counts])

    def curves(self) -> Iterator[str]:
        yield csv_line(["label", *Point._fields])
        for label, sample in self.measured.items():
            yield from (csv_line([label, *map(_rounded, point)]) for point in sample.curve)

    def _unless_given(self, label: str, own: dict[str, float | None]) -> Chosen:
        sample, insists = self.measured.get(label), self._settings.precision
        if sample and (sample.state == "found" or (insists and sample.state == "out of reach")):
            return Chosen(sample.threshold, "verdicts")
        return Chosen(own[label], "model")

    def _shortfalls(self) -> Iterator[str]:
        wanted, season = self._settings.precision, self._season
        if short := [label for label in self._chosen if label not in self.in_force]:
            yield f"Not reported, as they cannot reach a precision of {wanted}: {some(short, 50)}."
        usual = [label for label, each in self._chosen.items() if each.source == "model"]
        if wanted and usual and not season.header.precision_thresholds:
            yield (
                f"Neither the model nor the verdicts give a threshold for a precision of {wanted} "
                f"for {some(usual, 50)}. They keep their usual ones, and may be less often right: "
                f"measure them with `barkwave review {season.name}`."
            )


def _given_labels(header: Header, settings: Survey) -> set[str]:
    texts, names = [text for text, value in settings.threshold.items() if value], Names(header)
    return {label for text in texts for label in (names.listed(text) if text else header.labels)}


def _own(header: Header, precision: float | None) -> dict[str, float | None]:
    for_wanted = for_precision(header, precision) if precision else []
    return dict(zip(header.labels, for_wanted or header.thresholds, strict=True))


def _rounded(number: float | None, digits: int = 4) -> float | None:
    return None if number is None else round(number, digits)
