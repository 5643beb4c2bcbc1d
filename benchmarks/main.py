"""Speed and size, each measured beside its peer in one run."""

import argparse
from pathlib import Path

import birdnet
import page
import precision
import scale
import steps
import surveys
import table3

import studies

BENCHMARKS = {
    "steps": steps.run,
    "table3": table3.run,
    "versions": table3.versions,
    "recipes": studies.recipes,
    "demos": studies.demos,
    "scale": scale.run,
    "birdnet": birdnet.run,
    "retrained": surveys.retrained,
    "survey": surveys.growth,
    "page": page.run,
    "precision": precision.simulated,
    "thresholds": precision.nips4b,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("benchmark", nargs="?", default="steps", choices=BENCHMARKS)
parser.add_argument("--corpus", type=Path, help="real recordings, in place of the demo")
parser.add_argument("--noise", type=Path, help="real test noise, in place of the demo's")
parser.add_argument("--earlier", type=Path, help="a checkout of another version")
parser.add_argument("--model", default="birdnet-2.4", help="BirdNET 2.4's TFLite file")
parser.epilog = " ".join(f"{name}: {run.__doc__}" for name, run in BENCHMARKS.items())

if __name__ == "__main__":
    options = parser.parse_args()
    BENCHMARKS[options.benchmark](options)
