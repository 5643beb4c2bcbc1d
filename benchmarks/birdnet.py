"""BirdNET 2.4's 6,522 scores, from barkwave and from its own TFLite file."""

import time

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit
from trial import scratch_project

from barkwave.audio.resample import resample
from barkwave.features.embedding import Embedding
from barkwave.pretrained.network import open_network
from barkwave.pretrained.published import model_file
from barkwave.runner.config import load_config
from barkwave.study.graph import Graph
from barkwave.study.params import load_params
from barkwave.study.store import Store

RATE, SAMPLES = 48_000, 144_000
WINDOWS, ROUNDS, GOAL = 32, 3, 2.5


def run(options) -> None:
    """BirdNET 2.4 against its own TFLite file, per window."""
    path = model_file(options.model).resolve()
    feature = Embedding(model=path, sample_rate=RATE)
    weights, biases = open_network(path).dense
    interpreter = Interpreter(str(path), num_threads=1)
    interpreter.allocate_tensors()
    source, output = interpreter.get_input_details()[0], interpreter.get_output_details()[0]

    def own(window):
        interpreter.set_tensor(source["index"], window[None])
        interpreter.invoke()
        return interpreter.get_tensor(output["index"])[0]

    ways = [
        lambda windows: feature.transform(windows) @ weights.T + biases,
        lambda windows: np.array([own(window) for window in windows]),
    ]
    full = _windows(options.corpus and options.corpus.resolve())
    print("| Audio | Ours (ms) | TFLite (ms) | Ratio | Largest gap in a score |")
    print("|---|--:|--:|--:|--:|")
    for name, windows in {
        "3 s": full,
        "2 s, padded with zeros": full * (np.arange(SAMPLES) < 2 * RATE),
        "3 s, recorded at 8 kHz": resample(resample(full, RATE, 8000), 8000, RATE),
    }.items():
        ours, theirs = (expit(way(windows)) for way in ways)
        # They take turns, so that other work on the machine slows both alike.
        seconds = [[_seconds(way, windows) for way in ways] for _ in range(ROUNDS)]
        fast, slow = 1000 * np.min(seconds, axis=0) / len(windows)
        verdict = "" if slow / fast >= GOAL else f" (under {GOAL}×)"
        gap = np.abs(ours - theirs).max()
        print(f"| {name} | {fast:.1f} | {slow:.1f} | {slow / fast:.1f}×{verdict} | {gap:.5f} |")


def _windows(corpus):
    """The loudest window of each of some recordings."""
    with scratch_project():
        config = load_config()
        study = config["studies"]["field"]
        study |= {"sample_rate": RATE, "clips": {"seconds": 3, "per_recording": 1}}
        study["recipes"] = {"any": {"feature": "mfcc", "classifier": "forest"}}
        study["corpus"] = str(corpus or "demo")
        clips = []
        for shard in Graph("field", load_params(config).studies["field"], 0).shards:
            clips += list(Store().get(shard.frames)["audio"])
            if len(clips) >= WINDOWS:
                break
    return np.array(clips[:WINDOWS])


def _seconds(way, windows):
    start = time.process_time()
    way(windows)
    return time.process_time() - start
