"""What is in a corpus, and what in it would spoil a study."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from barkwave.corpus import bands
from barkwave.corpus.assemble import EmptyClass
from barkwave.corpus.bands import Part
from barkwave.corpus.open import as_paths, open_corpus
from barkwave.corpus.recording import BACKGROUND, Corpus, Skipped
from barkwave.corpus.reviews import Reviews, apart_from_verdicts
from barkwave.corpus.spelling import commonest_spellings, some
from barkwave.corpus.verdict_rows import Verdict

Kind = Literal["skipped", "classes", "duplicates", "groups", "rate", "nyquist", "rumble"]

#: A class leans on one group if that holds more than this share of its audio.
_LOPSIDED = 0.8


class ClassSummary(NamedTuple):
    label: str
    recordings: int
    groups: int
    events: int  # 0 where whole recordings are labelled
    seconds: float
    shortest_s: float  # of its recordings, or of its events
    longest_s: float
    sample_rates: tuple[int, ...]


class Tally(NamedTuple):
    """One label's verdicts. Those of the measuring sample are counted only under `measuring`."""

    label: str
    yes: int
    no: int
    unsure: int
    measuring: int


class Problem(NamedTuple):
    kind: Kind
    message: str


@dataclass(frozen=True)
class Check:
    paths: tuple[Path, ...]
    recordings: int
    groups: int
    seconds: float
    classes: tuple[ClassSummary, ...]
    skipped: tuple[Skipped, ...]
    warnings: tuple[Problem, ...]
    grouping: str  # how the groups were chosen
    verdicts: tuple[Tally, ...] | None = None  # None if no file of verdicts is given

    @property
    def path(self) -> Path:
        """The first source."""
        return self.paths[0]


def check(
    path: Path | Sequence[Path],
    *,
    sample_rate: int = 8000,
    folds: int = 3,
    rumble_hz: float = 300,
    label_column: str | None = None,
) -> Check:
    """Describe the corpus at `path`, for a study with these settings."""
    warnings, corpus = [], Corpus(())
    paths, files = apart_from_verdicts(as_paths(path))
    try:
        if paths or not files:
            corpus = open_corpus(paths, label_column=label_column, folds=folds)
    except EmptyClass as error:  # stops a study, but the rest is still worth seeing
        corpus = error.rest
        warnings.append(Problem("classes", str(error)))
    reviews = Reviews(files)
    if corpus.recordings:
        reviews.lessons(corpus.recordings, (), 0, folds, folds)
    else:  # Nothing shows which labels are new.
        reviews.spans(0, lambda verdict: verdict.purpose == "improve")
    skipped = (*corpus.skipped, *reviews.skipped)
    if count := len({each.path for each in skipped}):  # a run lists them by name
        warnings.append(Problem("skipped", f"Files left out, in whole or in part: {count}."))
    classes = bands.by_class(corpus.recordings)
    targets = {label: parts for label, parts in classes.items() if label != BACKGROUND}
    measured = bands.named(targets, bands.measure(bands.examples(targets)))
    warnings += listing_problems(corpus, targets, sample_rate, folds) if paths else ()
    warnings += [Problem("groups", note) for note in corpus.notes]
    warnings += band_problems(measured, sample_rate, rumble_hz)
    return Check(
        tuple(as_paths(path)),
        len({recording.path for recording in corpus.recordings}),
        len({recording.group for recording in corpus.recordings}),
        sum(recording.sound.seconds for recording in corpus.recordings),
        tuple(_summary(label, parts) for label, parts in classes.items()),
        skipped,
        tuple(warnings),
        corpus.grouping,
        _tallies(reviews.verdicts) if files else None,
    )


def _tallies(verdicts: Sequence[Verdict]) -> tuple[Tally, ...]:
    spelling = commonest_spellings(each.label for each in verdicts)
    counts = Counter[tuple[str, str]](
        (spelling[each.label], "measuring" if each.purpose == "measure" else each.verdict)
        for each in verdicts
    )
    return tuple(
        Tally(label, *(counts[label, kind] for kind in Tally._fields[1:]))
        for label in sorted(set(spelling.values()))
    )


def listing_problems(
    corpus: Corpus, classes: dict[str, list[Part]], sample_rate: int, folds: int | None
) -> Iterator[Problem]:
    """What can be seen without decoding audio. `folds` is None if groups do not make the split."""
    if len(classes) == 1:  # A lone target is told from the background.
        classes = classes | bands.by_class(r for r in corpus.recordings if r.label == BACKGROUND)
    annotated = any(recording.events for recording in corpus.recordings)
    if len(classes) < (1 if annotated else 2):
        yield Problem(
            "classes",
            f"A study needs two classes or more, and this has {len(classes)}. "
            f"One of the two may be `{BACKGROUND}`.",
        )
    yield from _duplicates(corpus)
    if folds:
        yield from _groups(classes, folds)
    yield from _telltale_rates(classes, sample_rate)


def band_problems(measured: bands.Bands, sample_rate: int, rumble_hz: float) -> Iterator[Problem]:
    if message := bands.above_nyquist(measured, sample_rate):
        yield Problem("nyquist", message)
    if message := bands.below_rumble(measured, rumble_hz):
        yield Problem("rumble", message)


def _lengths(part: Part) -> list[float]:
    return [event.end_s - event.start_s for event in part.events]


def _summary(label: str, parts: list[Part]) -> ClassSummary:
    lengths = [length for part in parts for length in _lengths(part)]
    return ClassSummary(
        label,
        len({part.recording.path for part in parts}),
        len({part.recording.group for part in parts}),
        sum(event.label == label for part in parts for event in part.recording.events),
        sum(lengths),
        min(lengths),
        max(lengths),
        tuple(sorted({part.recording.sound.sample_rate for part in parts})),
    )


def _duplicates(corpus: Corpus) -> Iterator[Problem]:
    if sets := [f"({some(list(paths))})" for paths in corpus.copies]:
        message = f"Duplicates, each set kept in one group so that none leaks: {some(sets, 10)}."
        yield Problem("duplicates", message)


def _groups(classes: dict[str, list[Part]], folds: int) -> Iterator[Problem]:
    few = []
    for label, parts in classes.items():
        seconds: dict[str, float] = defaultdict(float)
        for part in parts:
            seconds[part.recording.group] += sum(_lengths(part))
        largest, total = max(seconds, key=seconds.__getitem__), sum(seconds.values())
        if len(seconds) < folds:
            few.append(f"{label} ({len(seconds)})")
        elif seconds[largest] > _LOPSIDED * total:
            yield Problem(
                "groups",
                f"One group, {largest}, holds {seconds[largest] / total:.0%} of {label}, "
                "so that class's score will say little about other recordings.",
            )
    if few:
        yield Problem(
            "groups",
            f"Too few groups for {folds} folds: {some(few, 20)}. "
            "Add recordings, lower `split.folds`, or leave those classes out.",
        )


def _telltale_rates(classes: dict[str, list[Part]], study_rate: int) -> Iterator[Problem]:
    """A class recorded at a lower rate than another has an empty upper band to be known by."""
    counts = {
        label: Counter(part.recording.sound.sample_rate for part in parts)
        for label, parts in classes.items()
    }
    for rate in sorted(set().union(*counts.values()))[:-1]:
        share = {
            label: sum(n for each, n in count.items() if each <= rate) / count.total()
            for label, count in counts.items()
        }
        low, high = max(share, key=share.__getitem__), min(share, key=share.__getitem__)
        matters = rate < study_rate
        if share[low] - share[high] >= 0.5 or (matters and not share[high]):
            cure = (
                f"Set `sample_rate` to {rate}, or leave those recordings out."
                if matters
                else f"That is harmless at {study_rate} Hz; do not raise `sample_rate` past {rate}."
            )
            yield Problem(
                "rate",
                f"The sample rate can give the class away: {share[low]:.0%} of {low}'s recordings "
                f"are at {rate} Hz or less, and {share[high]:.0%} of {high}'s. {cure}",
            )
            return
