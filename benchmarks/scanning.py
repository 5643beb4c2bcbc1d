"""The measurements in docs/scanning.md. Run by hand; `--help` lists them.

Models are built under `--work`, where later runs find them again.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile
import yaml

from barkwave.audio.mix import gains, mean_power
from barkwave.audio.read import read
from barkwave.corpus.folders import list_folder
from barkwave.corpus.recording import Event
from barkwave.deploy import evaluate, load_model
from barkwave.deploy.build import refitted
from barkwave.deploy.container import read_contents
from barkwave.study.graph import Condition, Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store

PARAMS = Path(__file__).resolve().parent.parent / "params.yaml"
HOUR = 3600
OVERLAPPING = 0.2
FIELD_RATE = 48000


def graph_of(study: str, corpus: Path, args: argparse.Namespace, **changes) -> Graph:
    config = yaml.safe_load(args.params.read_text(encoding="utf-8"))
    recipes = config["studies"]["field"]["recipes"] | config["studies"][study]["recipes"]
    settings = config["studies"][study] | {
        "corpus": str(corpus),
        "labels": args.labels,
        "split": {"by": "group", "folds": 3, "evaluate": "all"},
        "noise": {"test": None, "train": str(args.noise_train)},
        "recipes": {
            name: recipe and recipe | {"enabled": name == args.recipe}
            for name, recipe in recipes.items()
        },
        "paper": None,
    }
    params = load_params({"seed": config["seed"], "studies": {study: settings | changes}})
    return Graph(study, params.studies[study], params.seed)


def linked(folder: Path, paths: set[str], corpus: Path) -> Path:
    """A corpus of some of another's recordings, with their tables."""
    shutil.rmtree(folder, ignore_errors=True)
    for path in paths:
        source = corpus / path
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        for file in [source, *source.parent.glob(f"{source.stem}.*.txt")]:
            (folder / path).with_name(file.name).symlink_to(file)
    return folder


def held_out_model(study: str, args: argparse.Namespace) -> tuple[Graph, Path]:
    """The whole corpus's graph, and a published model that has not heard its fold."""
    # Clips of one label each decide the fold, whatever windows a detector learns from.
    whole = graph_of(study, args.corpus, args, task="naming")
    if args.model:
        model = load_model(args.model)
        if any(map(model.has_heard, whole.table["sound"][whole.in_fold(args.fold)])):
            sys.exit(f"{args.model} learned from recordings of fold {args.fold}.")
        return whole, args.model
    paths = set(whole.table["path"][~whole.in_fold(args.fold)])
    folder = linked(Path(f"{study}-training"), paths, args.corpus)
    training = graph_of(study, folder, args, split={"by": "group", "folds": 2, "evaluate": "all"})
    built = Path(f"{study}-{args.recipe}.barkwave")
    built.write_bytes(Store().get(refitted(training, args.recipe)))
    return whole, built


def noise_bed(folder: Path, rate: int, seconds: int) -> np.ndarray:
    """Each scene for an equal time, looped, and each file at one level."""
    scenes: dict[Path, list[np.ndarray]] = {}
    for name in list_folder(folder).audio:
        sound = np.trim_zeros(read(folder / name, rate))
        scenes.setdefault(Path(name).parent, []).append(0.02 * sound / sound.std())
    each = seconds * rate // len(scenes)
    return np.concatenate([np.resize(np.concatenate(files), each) for files in scenes.values()])


def soundscape(graph: Graph, args: argparse.Namespace, path: Path) -> list[Event]:
    """Every held-out clip once, at 0 dB to the noise under it. Pairs share half a clip or more."""
    rate, length = graph.framing.sample_rate, graph.framing.length
    held, random = graph.in_fold(args.fold), np.random.default_rng(0)
    clips = np.concatenate(
        [Store().get(a.clips)[rows] for a, rows in graph.audio(held, Condition())]
    )
    labels, order = graph.table["label"][held].tolist(), random.permutation(len(clips)).tolist()
    slots = []
    while len(slots) < OVERLAPPING * len(clips) / 2:
        first = order.pop()
        order.remove(second := next(each for each in order if labels[each] != labels[first]))
        slots.append([first, second])
    slots += [[each] for each in order]

    noise = noise_bed(args.noise_test, rate, args.seconds)
    audio, room, events = noise.copy(), len(noise) // len(slots), []
    fade = np.minimum(1, np.minimum(np.arange(length), np.arange(length)[::-1]) / (0.01 * rate))
    for slot, number in enumerate(random.permutation(len(slots))):
        start = slot * room + random.integers(room - 2 * length)
        for each in slots[number]:
            under = noise[None, start : start + length]
            gain = gains(mean_power(clips[[each]]), mean_power(under), 0.0)
            audio[start : start + length] += fade * clips[each] / gain
            events.append(Event(start / rate, (start + length) / rate, labels[each]))
            start += random.integers(length // 2)
    soundfile.write(path, audio, rate, "FLOAT")
    return events


def birds(args: argparse.Namespace) -> None:
    """Held-out calls laid into test noise, then that noise alone."""
    graph, model = held_out_model("field", args)
    calls = soundscape(graph, args, Path("soundscape.wav"))
    with Path("soundscape.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [("soundscape.wav", *call) for call in calls]
        csv.writer(file).writerows([("path", *Event._fields), *rows])
    result = evaluate(
        model, "soundscape.csv", noise=args.noise_test, snr_db=[], cores=args.cores, cache="scores"
    )
    pooled, alone = result.events.iloc[0], result.noise[result.noise["label"] == ""]
    # A species that the model lacks is missed, not left out.
    recall, precision = pooled["found"] / len(calls), pooled["right"] / max(1, pooled["detections"])
    print(
        f"{len(calls)} calls, {pooled['detections']} detections: precision {precision:.2f}, "
        f"recall {recall:.2f}, F1 {2 * precision * recall / (precision + recall or 1):.2f}",
        f"noise alone: {alone['detections'].sum()} detections in "
        f"{60 * alone['hours'].sum():.1f} minutes",
        *result.notes,
        sep="\n",
    )


def fish(args: argparse.Namespace) -> None:
    """Held-out recordings against their tables: by event, and by time, as choruses merge."""
    graph, model = held_out_model("fish", args)
    held = set(graph.table["path"][graph.in_fold(args.fold)])
    corpus, column = linked(Path("fish-test"), held, args.corpus), graph.study.label_column
    result = evaluate(model, corpus, label_column=column, cores=args.cores, cache="scores")
    print(f"held out: {', '.join(sorted(held))}", *result.notes, sep="\n")
    print(result.events.round(2).to_string(index=False))


def timed_scan(args: argparse.Namespace, hours: float) -> tuple[float, float]:
    """The command's wall-clock and processor seconds on a 48 kHz WAV. Prints its peak memory."""
    bed = noise_bed(args.noise, FIELD_RATE, 360)
    with soundfile.SoundFile("long.wav", "w", FIELD_RATE, 1, "PCM_16") as file:
        for _ in range(round(10 * hours)):
            file.write(bed)
    shutil.rmtree("timed", ignore_errors=True)
    command = [Path(sys.executable).with_name("barkwave"), "scan", args.model, "long.wav"]
    options = ["--out", "timed", "--cores", str(args.cores), "--overlap", str(args.overlap)]
    begun, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    process = subprocess.Popen([*command, *options])
    while process.poll() is None:
        try:
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            sizes = [each.memory_full_info() for each in family]
            peak = max(peak, sum(size.pss for size in sizes))  # counts shared libraries once
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.25)
    wall, busy = time.perf_counter() - begun, sum(os.times()[2:4]) - before
    assert process.returncode == 0
    print(f"{hours:g} h: {wall:.1f} s, {busy:.1f} s of CPU, {peak / 1e6:.0f} MB over all processes")
    return wall, busy


def speed(args: argparse.Namespace) -> None:
    """`scan` end to end, against BirdNET's inference alone, timed on a sample and scaled."""
    from ai_edge_litert.interpreter import Interpreter

    wall, busy = timed_scan(args, args.hours)
    network = Interpreter(str(args.birdnet), num_threads=1)
    network.allocate_tensors()
    windows = soundfile.read("long.wav", 200 * 3 * FIELD_RATE, dtype="float32")[0].reshape(200, -1)
    times = []
    for window in windows:
        begun = time.process_time()
        network.set_tensor(network.get_input_details()[0]["index"], window[None])
        network.invoke()
        times.append(time.process_time() - begun)
    peer = np.median(times) * args.hours * HOUR / (3 * (1 - args.overlap))
    print(
        f"BirdNET: {1000 * np.median(times):.1f} ms a window, {peer:.0f} s of CPU; scan is "
        f"{peer / busy:.1f}x by CPU, {peer / args.cores / wall:.1f}x by the clock"
    )
    header, own = read_contents(args.model).header, 3 * (1 - args.overlap)
    length, hop = np.divide(
        [header.clips.length, header.hop(args.overlap)], header.clips.sample_rate
    )
    print(f"Windows: ours {length:g} s each {hop:g} s, BirdNET's 3 s each {own:g} s")
    Path("long.wav").unlink()


def memory(args: argparse.Namespace) -> None:
    """One long file. Ten hours take 3.5 GB of disk."""
    timed_scan(args, args.hours)
    Path("long.wav").unlink()


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    inputs = {
        birds: ["corpus", "noise_test", "noise_train"],
        fish: ["corpus", "noise_train"],
        speed: ["model", "noise", "birdnet"],
        memory: ["model", "noise"],
    }
    for measure, names in inputs.items():
        command = commands.add_parser(measure.__name__, help=measure.__doc__)
        command.set_defaults(measure=measure)
        for name in names:
            command.add_argument(name, type=path)
        command.add_argument("--work", type=path, required=True)
        command.add_argument("--cores", type=int, default=os.cpu_count())
        if "corpus" in names:
            command.add_argument("--params", type=path, default=PARAMS)
            command.add_argument("--recipe", default="robust")
            command.add_argument("--model", type=path, help="a ready model that lacks the fold")
            command.add_argument("--fold", type=int, default=0)
            command.add_argument("--labels", nargs="*", default=[])
        else:
            command.add_argument("--hours", type=float, default=10 if measure is memory else 2)
            command.add_argument("--overlap", type=float, default=0.5)
        if measure is birds:
            command.add_argument("--seconds", type=int, default=HOUR)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    os.chdir(args.work)
    args.measure(args)


if __name__ == "__main__":
    main()
