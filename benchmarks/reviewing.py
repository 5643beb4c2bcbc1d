"""The measurements in docs/search.md. Run by hand; `--help` lists them.

`--model` is a .barkwave file, and `--corpus` the folder of nips4b. Surveys are kept under `--work`.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import islice
from pathlib import Path

import numpy as np
import psutil
import soundfile
from sklearn.metrics import average_precision_score

from barkwave.corpus.verdict_rows import Verdict
from barkwave.deploy.scoring import Scoring
from barkwave.review.likeness.head import learned
from barkwave.review.likeness.order import Order
from barkwave.review.likeness.ranking import Ranking
from barkwave.review.likeness.space import space_of
from barkwave.runner.surveys import latest_season
from barkwave.survey.scoring import Surveyor
from barkwave.survey.season import Season
from barkwave.survey.sites import Location
from barkwave.survey.store.layers import Layer, Rows
from barkwave.survey.store.roll import Roll
from barkwave.survey.store.sketch import sketch

ROUNDS, ROUND = 5, 10
#: A made-up recording has this many windows, and a pack this many recordings.
WINDOWS, PACK = 40, 2000
SURVEY = "large"


def scanned(model: Path, files: list[Path]) -> Season:
    surveyor = Surveyor(str(model), Scoring(cores=1))
    wanted = [(Location(str(file), str(file.parent), "nips4b"), None) for file in files]
    entries, _ = surveyor.listen(wanted, Path("scratch"))
    return Season("nips4b", Roll(sorted(entries), {surveyor.key: surveyor.scan}))


def thirds(corpus: Path, *remainders: int) -> list[Path]:
    return [file for file in sorted(corpus.glob("*.wav")) if int(file.stem[-3:]) % 3 in remainders]


def verdict(season: Season, row: int, label: str, yes: bool) -> Verdict:
    recording, _, start_s, end_s = season.window(row)
    entry, answer = recording.entry, "yes" if yes else "no"
    return Verdict(entry.path, start_s, end_s, 1, label, answer, recording=entry.digest)


def events_in(corpus: Path) -> dict[str, dict[str, list[tuple[float, float]]]]:
    """By species, then by file."""
    events = defaultdict(lambda: defaultdict(list))
    with (corpus / "manifest.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["label"] and row["start_s"]:
                span = float(row["start_s"]), float(row["end_s"])
                events[row["label"]][str(corpus / row["path"])].append(span)
    return events


def listened(pool: Season, label: str, example: int, holds: list[bool], draws):
    """The ranking before and after 50 verdicts: on its best hits or, with `draws`, at random."""
    own = range(pool.firsts[example], pool.firsts[example + 1])
    ranking = Ranking(pool, label, Path(pool.recordings[example].entry.path))
    yield ranking
    verdicts = []
    for _ in range(1 if draws else ROUNDS):
        if draws:
            others = np.delete(np.arange(len(pool.recordings)), example)
            files = draws.choice(others, ROUNDS * ROUND, replace=False)
            rows = draws.integers(pool.firsts[files], pool.firsts[files + 1]).tolist()
        else:
            rows = [row for row, _ in ranking.best(verdicts, ROUND, skip=own)]
        verdicts += [verdict(pool, row, label, holds[row]) for row in rows]
        ranking.refit(verdicts)
    yield ranking


def accuracy(args: argparse.Namespace) -> None:
    """Mean AP on other files, from one example file and 50 verdicts."""
    split = ([0], [1]) if args.develop else ([0, 1], [2])
    pool, other = (scanned(args.model, thirds(args.corpus, *each)) for each in split)
    windows = list(map(pool.window, range(len(pool.scores))))
    found = defaultdict(list)
    for species, files in sorted(events_in(args.corpus).items()):
        truth = [each.entry.path in files for each in other.recordings]
        examples = [n for n, each in enumerate(pool.recordings) if each.entry.path in files]
        if not any(truth) or not examples:
            print(f"{species} is left out, as it is not on both sides")
            continue
        holds = [
            any(a < end_s and z >= start_s for a, z in files.get(recording.entry.path, ()))
            for recording, _, start_s, end_s in windows
        ]

        def precision(ranking: Ranking, truth: list[bool] = truth) -> float:
            by_file = np.fmax.reduceat(ranking.scores_in(other), other.firsts[:-1])
            return average_precision_score(truth, by_file)

        draws, own = np.random.default_rng(list(species.encode())), defaultdict(list)
        for example in np.resize(draws.permutation(examples), args.draws).tolist():
            for name, label, chance in (
                ("50 best hits", "new", None),
                ("50 random files", "new", draws),
                ("50 best hits, with the model's score", species, None),
            ):
                before, after = map(precision, listened(pool, label, example, holds, chance))
                own[name].append(after)
            own["the example alone"].append(before)
        for name, values in own.items():
            found[name].append(values)
            if species in pool.header.labels:
                found[f"{name} (known species)"].append(values)
        if species in pool.header.labels:
            alone = precision(Ranking(pool, species))
            found["the model's score alone (known species)"].append([alone])
    for name, values in sorted(found.items()):
        by_draw, by_species = np.mean(values, axis=0), np.mean(values, axis=1)
        error = by_species.std(ddof=1) / len(values) ** 0.5
        print(
            f"{name:<56}{by_draw.mean():.3f} ± {error:.3f} over {len(values)} species; "
            f"draws {by_draw.min():.3f} to {by_draw.max():.3f}"
        )


def made_up(real: Season, files: int) -> None:
    """A survey in which each window mixes two real embeddings, and has noise on each value."""
    rng, rate = np.random.default_rng(0), real.header.clips.sample_rate
    framing = real.header.framing(real.scan.overlap)
    sound = Path("sound.wav").absolute()
    soundfile.write(sound, rng.normal(0, 0.1, framing.length + (WINDOWS - 1) * framing.hop), rate)
    template = scanned(Path(real.scan.model), [sound]).recordings[0].entry
    (kept,), column = real.scan.kept, real.scan.embedding[1]
    places = map(Layer(kept).place, (each.entry.digest for each in real.recordings))
    values = Rows(list(places)).between(0, len(real.scores))
    noises = rng.lognormal(0, 0.25, (4096, values.shape[1])).astype(np.float32)
    layers = [Layer(key) for key in (kept, real.scan.sketches, template.scan)]
    entries, labels = [], len(real.header.labels)
    for first in range(0, files, PACK):
        (site := Path(f"recordings/{first}")).mkdir(parents=True)
        with layers[0].adding() as whole, layers[1].adding() as small, layers[2].adding() as scores:
            for number in range(first, min(first + PACK, files)):
                (path := site / f"{number:06}.wav").symlink_to(sound)
                share = rng.random((WINDOWS, 1), np.float32)
                rows = share * rng.choice(values, WINDOWS) + (1 - share) * rng.choice(values)
                rows *= rng.choice(noises, WINDOWS)
                digest = sha256(bytes(path)).hexdigest()
                whole(digest, [rows])
                small(digest, [sketch(rows[:, column:])])
                scores(digest, [real.model.presence_from([rows])[:, :labels]])
                start = (datetime(2025, 4, 1) + timedelta(minutes=5 * number)).isoformat()
                where = Location(str(path), "recordings", site.name)
                entries.append(template.at(where)._replace(digest=digest, start=start))
    Roll(entries, {template.scan: real.scan}, ["made up"]).save(SURVEY)


def command(example: Path) -> tuple[float, float]:
    """The seconds of `barkwave search`, and the most megabytes that its processes held at once."""
    run = [sys.executable, "-c", "from barkwave.cli import main; main()", "search", SURVEY, example]
    start, most = time.perf_counter(), 0
    with psutil.Popen(run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                most = max(most, sum(each.memory_info().rss for each in family))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.03)
    if process.returncode:
        sys.exit("barkwave search failed")
    return time.perf_counter() - start, most / 1e6


def timed(name: str, work):
    start = time.perf_counter()
    result = work()
    print(f"{name}: {time.perf_counter() - start:.3f} s")
    return result


def recall(season: Season, queries: Season, count: int = 20) -> None:
    """The share of an exact search's best rows that the shortlist gives, for examples and heads."""
    space, rng = space_of(season), np.random.default_rng(0)
    examples = space.placed(queries.embeddings.take(rng.choice(len(queries.scores), count)))

    def best(weights: np.ndarray, top: int) -> list[int]:
        order = Order(season, space.estimates(weights), lambda rows: space.points(rows) @ weights)
        return [row for row, _ in islice(order, top)]

    def head(example: np.ndarray) -> np.ndarray:
        points = np.vstack([space.points(np.array(best(example, 500)[::10])), space.sample])
        votes = np.append(rng.choice([1, -1], 50), np.full(len(space.sample), -5 / len(points)))
        return learned(points, np.zeros(len(points), np.float32), votes).weights

    weights = np.vstack([examples, *map(head, examples)])
    exact = np.concatenate([space.placed(run) @ weights.T for _, run in season.embeddings.runs()])
    for top in (100, 1000):
        shares = [
            np.isin(np.argpartition(-scores, top)[:top], best(each, top)).mean()
            for each, scores in zip(weights, exact.T, strict=True)
        ]
        for name, own in zip(("examples", "heads"), np.reshape(shares, (2, -1)), strict=True):
            print(f"recall of the best {top}, {name}: mean {own.mean():.3f}, least {own.min():.3f}")


def speed(args: argparse.Namespace) -> None:
    """Time, memory and recall in a made-up survey. 1,000 hours take 11 GB of disk."""
    if not Path("recordings").exists():
        made_up(scanned(args.model, thirds(args.corpus, 0)), round(args.hours * 60))
    example = thirds(args.corpus, 1)[0]
    for _ in range(5):
        print("barkwave search: {:.2f} s, {:.0f} MB".format(*command(example)))
    season = timed("loading the season", lambda: latest_season(SURVEY))
    print(f"{len(season.recordings):,} files, {len(season.scores):,} windows")
    label = season.header.labels[0]
    ranking, verdicts = Ranking(season, label, example), []
    hits = timed("the first hits", lambda: ranking.best(verdicts, ROUNDS * ROUND))
    verdicts += [verdict(season, row, label, at % 2 == 0) for at, (row, _) in enumerate(hits)]
    for name in ("the first refit", "another"):
        timed(name, lambda: ranking.refit(verdicts))
        timed("the next hit", lambda: ranking.best(verdicts, 1))
    if args.recall:
        recall(season, scanned(args.model, thirds(args.corpus, 1)))
    if not args.keep:
        for made in ("recordings", ".barkwave"):
            shutil.rmtree(made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--model", "--corpus", "--work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve(), required=True)
    commands = parser.add_subparsers(required=True)
    parsers = {}
    for run in (accuracy, speed):
        parsers[run] = commands.add_parser(run.__name__, help=run.__doc__)
        parsers[run].set_defaults(run=run)
    parsers[accuracy].add_argument("--draws", type=int, default=5, help="examples of each species")
    parsers[accuracy].add_argument("--develop", action="store_true", help="spare the last third")
    parsers[speed].add_argument("--hours", type=float, default=1000)
    parsers[speed].add_argument("--recall", action="store_true", help="also search exactly")
    parsers[speed].add_argument("--keep", action="store_true", help="keep it for the next run")
    args = parser.parse_args()
    (work := args.work / args.run.__name__).mkdir(parents=True, exist_ok=True)
    os.chdir(work)
    args.run(args)


if __name__ == "__main__":
    main()
