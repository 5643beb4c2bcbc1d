"""Whether the thresholds from a measuring sample give the precision that they promise."""

import csv
import time
import tracemalloc
from collections import defaultdict
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from references.listening import WORLDS, listen, scored_season, true_precision, world
from references.seasons import season_of
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from barkwave.deploy.events import events_from
from barkwave.deploy.species import species_model
from barkwave.survey.layers import Layer
from barkwave.survey.precision import measure
from barkwave.survey.roll import Roll
from barkwave.survey.sample import Sampler, row_of
from barkwave.survey.season import Season

WANTED, SEASONS, WINDOWS = 0.9, 100, 40_000
VERDICTS, TO_IMPROVE = 100, 50
#: BirdNET has no class for nips4b's insects.
NO_BIRDS = ("background", "Lyristes", "Pholidoptera", "Platycleis", "Pteronemobius", "Tibicina")


def simulated(options) -> None:
    """Thresholds for a precision of 0.9 in simulated seasons, and what a large season costs."""
    _head(
        "Season", "Verdicts", "Found", "Mean precision", "Tenth percentile", "Within the interval"
    )
    for number, name in enumerate(WORLDS):
        results = defaultdict(list)
        for seed in range(SEASONS):
            for case, point, real in _one_season(*world(name, [number, seed], WINDOWS)):
                results[case] += [(real, point.low <= real <= point.high)] if point else []
        for case, found in results.items():
            real, within = np.array(found or [(np.nan, 0)]).T
            figures = f"{real.mean():.2f}", f"{np.quantile(real, 0.1):.2f}", int(within.sum())
            _row(name, case, len(found), *figures)
    _costs()


def _one_season(truth, first, second):
    with _scratch():
        old, new = scored_season([first]), scored_season([second])
        verdicts = listen(old, truth, 200)
        for case, season, scores, given in (
            *((count, old, first, verdicts[:count]) for count in (50, 100, 200)),
            ("200, for an earlier model", new, second, verdicts),
            ("those and 100 more", new, second, listen(new, truth, 100, verdicts)),
        ):
            point = measure(season, given, WANTED)["owl"].chosen
            yield case, point, point and true_precision(scores, truth, point.threshold)


def _costs(recordings=1000, windows=2400, labels=40):
    truth, scores, _ = world("Long bouts", 0, recordings * windows)
    names = [f"species {number}" for number in range(labels)]
    with _scratch():
        every = np.broadcast_to(np.float32(scores)[:, None], (len(scores), labels))
        season = scored_season(np.split(every, recordings), names)
        tracemalloc.start()
        Sampler(season, names[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        start = time.process_time()
        verdicts = listen(season, truth, VERDICTS, label=names[0])
        print(f"\nA draw: {_since(start) / VERDICTS:.1f} ms. Peak memory: {peak / 1e6:.0f} MB.")
        for name in ("The pass over all scores, and one label", "A further label"):
            start = time.process_time()
            _ = measure(season, verdicts, WANTED)[names[0]].curve
            print(f"{name}: {_since(start):.0f} ms.")


def nips4b(options) -> None:
    """Thresholds from two thirds of nips4b (--corpus), tried on the other third."""
    corpus, marks = options.corpus.resolve(), defaultdict(list)
    with (corpus / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if row["label"] and not row["label"].startswith(NO_BIRDS):
            marks[row["path"], row["label"]].append((float(row["start_s"]), float(row["end_s"])))

    def holds(recording, label, start_s, end_s):
        spans = marks.get((Path(recording.entry.path).name, label), ())
        return any(start < end_s and start_s < end for start, end in spans)

    model = Path(options.model).resolve() if Path(options.model).exists() else options.model
    with _scratch():
        species_model(model, sorted({label for _, label in marks}), "birds.barkwave")
        for folder, thirds in (("here", (0, 1)), ("there", (2,))):
            Path(folder).mkdir()
            for name in {row["path"] for row in rows if int(row["path"][-7:-4]) % 3 in thirds}:
                Path(folder, name).symlink_to(corpus / name)
        here, there = (season_of("birds.barkwave", folder) for folder in ("here", "there"))
        truth = {
            label: [holds(each.recording, label, *each[2:]) for each in _windows(here)]
            for label in here.header.labels
        }
        verdicts = [v for label in truth for v in listen(here, truth[label], VERDICTS, (), label)]
        _tried("BirdNET", here, there, verdicts, holds)
        here, there = _refitted(here, there, truth, verdicts)
        _tried("A refitted head, reweighted", here, there, verdicts, holds)
        for label in truth:
            own = [each for each in verdicts if each.label == label]
            verdicts += listen(here, truth[label], VERDICTS // 2, own, label)[len(own) :]
        _tried("The same, with more verdicts", here, there, verdicts, holds)


def _refitted(here, there, truth, verdicts):
    """Both seasons under a second model, which learned from the best hits outside the sample."""
    embeddings = [normalize(_whole(each.embeddings)) for each in (here, there)]
    logits = [logit(_whole(each.scores).clip(1e-7, 1 - 1e-7)) / 2 for each in (here, there)]
    for column, label in enumerate(truth):
        drawn = [row_of(here, each) for each in verdicts if each.label == label]
        best = np.argsort(-logits[0][:, column])
        best = best[~np.isin(best, drawn)]
        yes = np.array(truth[label])[best] & (np.arange(len(best)) < TO_IMPROVE)
        if yes.any():  # The unjudged windows are weak negatives.
            weights = np.where(np.arange(len(best)) < TO_IMPROVE, 1, 0.1)
            head = LogisticRegression(C=10, class_weight="balanced")
            head.fit(embeddings[0][best], yes, weights)
            for own, vectors in zip(logits, embeddings, strict=True):
                own[:, column] += head.decision_function(vectors)
    for season, own in zip((here, there), logits, strict=True):
        key, entries = f"refitted-{id(season)}", [each.entry for each in season.recordings]
        with Layer(key).adding() as add:
            for entry, scores in zip(entries, np.split(own, season.firsts[1:-1]), strict=True):
                add(entry.digest, [expit(scores)])
        scans = {key: season.scan._replace(checksum="refitted")}
        yield Season(season.name, Roll([each._replace(scan=key) for each in entries], scans))


def _tried(name, here, there, verdicts, holds):
    print(f"\n{name}: {len(verdicts):,} verdicts\n")
    _head("Label", "Threshold", "Estimate", "Other files", "Within the interval")
    labels, summaries = np.array(here.header.labels), []
    for wanted in (WANTED, 0.8, None):  # The last takes the model's own threshold.
        totals = []
        for column, measured in enumerate(measure(here, verdicts, wanted or WANTED).values()):
            point = measured.chosen if wanted else measured.at(here.header.thresholds[column])
            if not point:
                continue
            label = measured.label
            thresholds = np.where(labels == label, point.threshold, np.inf)
            rows = np.flatnonzero(_whole(there.scores)[:, column] >= point.threshold)
            hits = list(map(there.window, rows))
            windows = [holds(each.recording, label, *each[2:]) for each in hits]
            right = [
                holds(each, label, event["start_s"], event["end_s"])
                for each in {hit.recording for hit in hits}
                for event in events_from(each.scores(), thresholds, each.sliding)
            ]
            within = bool(right) and point.low <= np.mean(right) <= point.high
            totals.append((1, sum(right), len(right), sum(windows), len(hits), within, bool(right)))
            estimate = f"{point.precision:.2f} ({point.low:.2f} to {point.high:.2f})"
            if wanted == WANTED:
                _row(label, point.threshold, estimate, f"{sum(right)} of {len(right)}", within)
        summaries.append((wanted, *np.reshape(totals, (-1, 7)).sum(axis=0, dtype=int)))
    print()
    _head("Wanted", "Labels", "Right detections", "Right windows", "Within the interval")
    for wanted, count, *sums in summaries:
        pairs = (f"{part} of {whole}" for part, whole in np.reshape(sums, (-1, 2)))
        _row(wanted or "none", count, *pairs)


def _windows(season):
    return map(season.window, range(len(season.scores)))


def _whole(rows):
    return rows.between(0, len(rows))


def _since(start):
    return 1000 * (time.process_time() - start)


def _head(*names):
    _row(*names)
    print("|---" * len(names) + "|")


def _row(*cells):
    print("|", " | ".join(map(str, cells)), "|")


@contextmanager
def _scratch():
    with TemporaryDirectory() as folder, chdir(folder):
        yield
