"""A saved model against labelled recordings that it did not learn from."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, cast

import numpy as np
import pandas as pd
from joblib import cpu_count

from barkwave.core.truth import ABSENT, UNASKED
from barkwave.corpus.audio_file import AudioFile
from barkwave.corpus.presence import Labelling, truth_of
from barkwave.corpus.recording import Recording, Skipped, Sound
from barkwave.corpus.windows import not_taken
from barkwave.deploy import event_tables
from barkwave.deploy.choice import Choice, Labels, Thresholds, choose
from barkwave.deploy.header import Header
from barkwave.deploy.ledger import Ledger, open_ledger
from barkwave.deploy.matching import Spans
from barkwave.deploy.material import Material
from barkwave.deploy.model import load_model
from barkwave.deploy.recordings import find_recordings
from barkwave.deploy.scoring import Progress, Scorer, Scoring
from barkwave.deploy.trial import SEED, Tried, try_windows
from barkwave.errors import BarkwaveError
from barkwave.study.measures import Judge
from barkwave.study.params import Noise
from barkwave.study.schema import validated
from barkwave.study.sources import CLEAN
from barkwave.study.steps.thresholds import best_f1


class Best(NamedTuple):
    """The one threshold that gives the best F1 over clean recordings and labels."""

    threshold: float
    f1: float


@dataclass
class Evaluation:
    """docs/evaluating.md explains the tables. A blank `label` stands for all labels."""

    thresholds: dict[str, float]
    #: How many recordings were tested.
    tested: int
    detection: pd.DataFrame
    #: Its rows by recording on clean audio. `false` counts the recordings that were named wrongly.
    recordings: pd.DataFrame
    best: Best
    events: pd.DataFrame
    noise: pd.DataFrame
    left_out: pd.DataFrame
    notes: list[str]


def evaluate(
    model: Path | str,
    corpus: Path | str | Iterable[Path | str],
    *,
    threshold: Thresholds = None,
    precision: float | None = None,
    labels: Labels = None,
    label_column: str | None = None,
    noise: Path | str | None = None,
    snr_db: Sequence[float] | float | None = None,
    overlap: float = 0.5,
    cores: int | None = None,
    cache: Path | str | None = None,
    progress: Progress = lambda done, total: None,
) -> Evaluation:
    """Measure a model by window, by recording and by event. docs/evaluating.md has the options.

    Scores are kept in the folder `cache`, if one is given, so that new thresholds are quick.
    """
    options = validated(Scoring, {"overlap": overlap, "cores": cores})
    if noise is None and snr_db is not None:
        raise BarkwaveError("--snr needs noise to mix in. Give --noise, a folder of recordings.")
    grid = validated(Noise, {} if snr_db is None else {"snr_db": snr_db}).snr_db
    # The windows are the first half of the progress, and scanning is the second.
    scorer = Scorer(model, lambda done, total: progress(total + done, 2 * total))
    header, choice = scorer.header, choose(scorer.header, threshold, precision, labels)
    material = Material(load_model(model))
    paths = [corpus] if isinstance(corpus, Path | str) else corpus
    recordings = material.labelled([Path(each) for each in paths], label_column, choice.thresholds)
    scenes = material.scenes(Path(noise)) if noise else ()

    with ExitStack() as stack:
        folder = cache or stack.enter_context(TemporaryDirectory(prefix="barkwave-"))
        ledger = stack.enter_context(open_ledger(Path(folder)))
        tried = []
        for each in try_windows(scorer, recordings, scenes, grid, ledger, cores or cpu_count()):
            tried.append(each)
            progress(len(tried), 2 * len(recordings))
        scan = partial(_scanned, scorer, choice, ledger, options)
        whole = [each for each in recordings if each.absent is None]  # A span is not scanned.
        events = event_tables.by_event(whole, list(choice.thresholds), scan)
        alone = event_tables.on_noise(scenes, list(choice.thresholds), scan)
    conditions = [(CLEAN, np.nan), *product((name for name, _ in scenes), grid)]
    windows = _Windows(header, choice, recordings, tried)
    detection = windows.measured(conditions).merge(
        alone[["noise", "label", "false_per_hour"]], "left"
    )
    clean = detection[(detection["noise"] == CLEAN) & (detection["unit"] == "recording")]
    progress(1, 1)
    return Evaluation(
        thresholds=choice.thresholds,
        tested=len(windows.held),
        detection=detection.astype({"false_per_hour": float}),
        recordings=clean.assign(false=windows.false_recordings()).reset_index(drop=True),
        best=windows.best(),
        events=events,
        noise=alone,
        left_out=pd.DataFrame(material.left_out + windows.lacking, columns=Skipped._fields),
        notes=choice.caveats + material.notes + windows.notes,
    )


class _Windows:
    """The scores and the truth of all windows, for the chosen labels."""

    def __init__(
        self,
        header: Header,
        choice: Choice,
        recordings: Sequence[Recording],
        tried: Sequence[Tried],
    ) -> None:
        labels, seconds = list(choice.thresholds), header.clips.framing.seconds
        columns = np.isfinite(limits := header.limits(choice.thresholds))
        self._recipe, self._limits = header.recipe, limits[columns]
        truths, pieces = [], []
        for recording, own in zip(recordings, tried, strict=True):
            truths.append(truth_of(Labelling.of(recording), own.starts_s, seconds, labels).state)
            # A scan never names a label that the recording's rate cannot hold.
            above = header.labels_above(recording.sound.sample_rate / 2) or ()
            pieces.append(own.scores[..., columns] * ~np.isin(labels, above))
        states, self._scores = np.concatenate(truths), np.concatenate(pieces, axis=1)
        if not len(states):
            raise BarkwaveError("No recording is loud enough to give a window. Give others.")
        places = [(each.path, each.group) for each in recordings]
        paths, groups = np.repeat(places, list(map(len, truths)), axis=0).T
        weights = np.concatenate([each.weights for each in tried])
        self.notes = [f"Left out are {each}." for each in not_taken(weights)]
        self._judge = Judge(labels, states, weights, paths, groups, SEED)
        #: These three are `(recordings, labels)`, on clean audio.
        self.held, self._known, self._highest = (
            pd.DataFrame(each).groupby(paths).max().to_numpy()
            for each in (states > ABSENT, states > UNASKED, self._scores[0])
        )
        silent = sorted({path for path, _ in places}.difference(paths))
        self.lacking = [Skipped(path, "it gave no window") for path in silent]

    def measured(self, conditions: Sequence[tuple[str, float]]) -> pd.DataFrame:
        judge, tables = self._judge, []
        for (noise, snr_db), scores in zip(conditions, self._scores, strict=True):
            table = judge.table(judge.measure(scores, scores >= self._limits))
            place = {"recipe": self._recipe, "noise": noise, "snr_db": snr_db}
            tables.append(table.assign(**place)[[*place, *table]])
        return pd.concat(tables, ignore_index=True)

    def false_recordings(self) -> list[int]:
        """For all labels together, and for each."""
        counts = ((self._highest >= self._limits) & self._known & ~self.held).sum(axis=0)
        return [counts.sum(), *counts]

    def best(self) -> Best:
        highest, held = self._highest[self._known], self.held[self._known]
        threshold = best_f1(highest, held, np.ones(len(held)))
        named = highest.astype(float) >= threshold
        return Best(threshold, float(2 * (named & held).sum() / max(1, named.sum() + held.sum())))


def _scanned(
    scorer: Scorer, choice: Choice, ledger: Ledger, options: Scoring, sounds: Sequence[Sound]
) -> Iterator[dict[str, Spans]]:
    """Each sound's events by label, in the channel that was annotated."""
    files, header, events = cast(Sequence[AudioFile], sounds), scorer.header, {}
    for channel in {each.channel for each in files}:
        found, _ = find_recordings([each.path for each in files if each.channel == channel])
        asked = options.model_copy(update={"channel": channel if channel == "mix" else channel + 1})
        with closing(scorer.scores(found, ledger, asked)) as scored:
            for scores in scored:
                if isinstance(scores, Skipped):
                    raise BarkwaveError(f"{scores.path}: {scores.reason}")
                scanned = scores.detect(header, choice.thresholds)
                events[scores.opened.found.real, channel] = scanned.events
    columns = {label: at for at, label in enumerate(header.labels) if label in choice.thresholds}
    for each in files:
        own = events[each.path.resolve(), each.channel]
        spans = np.column_stack([own["start_s"], own["end_s"]])
        yield {label: spans[own["label"] == at] for label, at in columns.items()}
