"""Whether the thresholds from a measuring sample give the precision that they promise."""

import csv
import time
import tracemalloc
from collections import defaultdict
from contextlib import chdir, contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from references.listening import WORLDS, listen, scored_season, true_precision, world
from references.seasons import season_of
from scipy.stats import binom

from barkwave.classify.adapted import Adapted
from barkwave.core.truth import UNASKED, Truth
from barkwave.deploy.events import events_from
from barkwave.deploy.species import species_model
from barkwave.features.embedding import Embedding
from barkwave.pretrained.network import open_network
from barkwave.survey.measuring.precision import measure
from barkwave.survey.measuring.sample import Sampler
from barkwave.survey.season import Season
from barkwave.survey.store.layers import Layer
from barkwave.survey.store.roll import Roll

WANTED, SEASONS, WINDOWS = 0.9, 100, 40_000
CASES = 80, 100, 200, "200, for an earlier model", "those and 100 more"
VERDICTS, TO_IMPROVE, SPLITS = 100, 50, 40
#: BirdNET has no class for nips4b's insects.
NO_BIRDS = ("background", "Lyristes", "Pholidoptera", "Platycleis", "Pteronemobius", "Tibicina")


def simulated(options) -> None:
    """Thresholds for a precision of 0.9 in simulated seasons, and what a large season costs."""
    columns = "Found", "Mean precision", "Under 0.9", "Within the interval", "True windows kept"
    _head("Season", "Verdicts", *columns)
    for number, name in enumerate(WORLDS):
        results = {case: [] for case in CASES}
        for seed in range(SEASONS):
            for case, found in _one_season(*world(name, [number, seed], WINDOWS)):
                results[case].append(found)
        for case, found in results.items():
            real, within, kept = np.reshape(found, (-1, 3)).T
            figures = f"{real.mean():.2f}", sum(real < WANTED), int(within.sum())
            _row(name, case, len(found), *figures, f"{kept.mean():.0%}")
    _costs()


def _one_season(truth, first, second):
    with _scratch():
        old, new = scored_season([first]), scored_season([second])
        verdicts = listen(old, truth, 200)
        tries = [(old, first, verdicts[:count]) for count in CASES[:3]]
        tries += [(new, second, verdicts), (new, second, listen(new, truth, 100, verdicts))]
        for case, (season, scores, given) in zip(CASES, tries, strict=True):
            if point := measure(season, given, WANTED)["owl"].chosen:
                real = true_precision(scores, truth, point.threshold)
                kept = np.mean(scores[truth] >= point.threshold)
                yield case, (real, point.low <= real <= point.high, kept)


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
    model = Path(options.model).resolve() if Path(options.model).exists() else options.model
    corpus = options.corpus.resolve()
    with _scratch():
        marks = _marks(corpus)
        species_model(model, sorted({label for _, label in marks}), "birds.barkwave")
        files = Files(season_of("birds.barkwave", corpus), marks, model)
        thirds = np.array([int(each.entry.path[-7:-4]) % 3 for each in files.season.recordings])
        _report("The split by file number", files, [thirds])
        shuffled = np.random.default_rng(0).permuted([thirds] * SPLITS, axis=1)
        _report(f"{SPLITS} random splits", files, shuffled)


def _marks(corpus):
    marks = defaultdict(list)
    with (corpus / "manifest.csv").open() as file:
        for row in csv.DictReader(file):
            if row["label"] and not row["label"].startswith(NO_BIRDS):
                span = float(row["start_s"]), float(row["end_s"])
                marks[row["path"], row["label"]].append(span)
    return marks


class Files:
    """Annotated recordings that BirdNET has scanned. Only what is marked is right."""

    def __init__(self, season, marks, model):
        self.season, self._marks, self.labels = season, marks, list(season.header.labels)
        self.scores, self._embeddings = (
            rows.between(0, len(rows)) for rows in (season.scores, season.embeddings)
        )
        self._start = Embedding(model=open_network(model).path).head(self.labels).start(self.labels)
        self.owners = np.repeat(np.arange(len(season.recordings)), np.diff(season.firsts))
        windows = map(season.window, range(len(self.scores)))
        self.truth = np.array(
            [[self._holds(w.recording, label, *w[2:]) for label in self.labels] for w in windows]
        )

    def adapted(self, asked):
        """The scores of a head that has learned the truth of these `(rows, labels)`."""
        rows, state = asked.any(axis=1), np.where(asked, self.truth, UNASKED).astype(np.int8)
        truth = Truth(state, np.zeros(state.shape, np.uint32), self.owners).take(rows)
        head = Adapted().fit(self._embeddings[rows], truth, self._start)
        return head.presence(self._embeddings)[:, : len(self.labels)]

    def judged(self, scores, chosen, count, earlier=()):
        """A season of the `chosen` files with these scores, and `count` more verdicts a label."""
        key = sha256(scores.tobytes() + chosen.tobytes()).hexdigest()
        entries = [each.entry._replace(scan=key) for each in self.season.recordings]
        with Layer(key).adding() as add:
            for number in np.flatnonzero(chosen):
                add(entries[number].digest, [scores[self.owners == number]])
        scans = {key: self.season.scan._replace(checksum=key)}
        season, verdicts = Season("spring", Roll(list(compress(entries, chosen)), scans)), []
        for label, truth in zip(self.labels, self.truth[chosen[self.owners]].T, strict=True):
            own = [each for each in earlier if each.label == label]
            verdicts += listen(season, truth, count, own, label)
        return season, verdicts

    def detections(self, scores, chosen, label, threshold):
        """For each in the `chosen` files, whether it is right."""
        own, right = scores[:, self.labels.index(label)], []
        for number in set(self.owners[(own >= np.float64(threshold)) & chosen[self.owners]]):
            recording, values = self.season.recordings[number], own[self.owners == number]
            runs = [(range(len(values)), values[:, None, None])]
            for event in events_from(runs, np.array([threshold]), recording.sliding):
                right.append(self._holds(recording, label, event["start_s"], event["end_s"]))
        return right

    def _holds(self, recording, label, start_s, end_s):
        spans = self._marks.get((Path(recording.entry.path).name, label), ())
        return any(start < end_s and start_s < end for start, end in spans)


def _cases(files, here):
    """Each case's name, season and verdicts, the scores of all files, and the files to test on."""
    season, verdicts = files.judged(files.scores, here, VERDICTS)
    yield "BirdNET 2.4", season, verdicts, files.scores, ~here
    own = np.where(here[files.owners, None], files.scores, 0)
    scores = files.adapted(own >= np.sort(own, axis=0)[-TO_IMPROVE])
    yield "A head from the season's hits", *files.judged(scores, here, VERDICTS), scores, ~here
    taught = ~here & (np.cumsum(~here) % 2 == 0)
    scores = files.adapted(np.broadcast_to(taught[files.owners, None], scores.shape))
    for name, count in (("A head from other files, reweighted", 0), ("and 50 more", 50)):
        yield name, *files.judged(scores, here, count, verdicts), scores, ~here & ~taught


def _report(title, files, splits):
    results = defaultdict(list)
    for thirds in splits:
        for case, season, verdicts, scores, there in _cases(files, thirds < 2):
            for label, measured in measure(season, verdicts, WANTED).items():
                usual = measured.at(season.header.thresholds[files.labels.index(label)])
                points = measured.chosen, replace(measured, wanted=0.8).chosen, usual
                for wanted, point in zip((WANTED, 0.8, "none"), points, strict=True):
                    right = point and files.detections(scores, there, label, point.threshold)
                    results[case, wanted] += [_tested(point, right)] if point else []
    print(f"\n{title}\n")
    _head("Model", "Wanted", "Labels", "Right detections", "Within the interval", "Agree with it")
    for case, found in results.items():
        right, count, within, agree, tested = np.reshape(found, (-1, 5)).sum(axis=0, dtype=int)
        figures = f"{right} of {count} ({right / max(count, 1):.3f})", f"{within} of {tested}"
        _row(*case, f"{len(found) / len(splits):.3g}", *figures, f"{agree} of {tested}")


def _tested(point, right):
    """A few detections agree with an interval unless a binomial test rejects its nearer end."""
    if not (count := len(right)):
        return 0, 0, 0, 0, 0
    yes = sum(right)
    chance = min(binom.cdf(yes, count, point.low), binom.sf(yes - 1, count, point.high))
    return yes, count, point.low <= yes / count <= point.high, chance >= 0.025, 1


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
