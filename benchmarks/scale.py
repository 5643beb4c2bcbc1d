"""How the workflow's cost grows with the corpus, and what it costs with nothing to do."""

import io
import json
import shutil
import time
from pathlib import Path

import numpy as np
import soundfile
from trial import scratch_project, snakemake, store_gb

TABLE3 = "results/table3.csv"
RECORDINGS, CLASSES = 100_000, 40
ROUNDS = 7


def run(options) -> None:
    """ten times the demo, 100,000 recordings, and a run with nothing to do."""
    small, large = grow(1), grow(10)
    print(f"feature time grew {large / small:.1f}×")
    idle(options)
    many_recordings()


def overriding(**study) -> list[str]:
    Path("override.json").write_text(json.dumps({"studies": {"animals": study}}))
    return ["--configfile", "override.json"]


def grow(times: int) -> float:
    """Table 3 on 1,200 clips × `times`, in one scene at two SNRs. Returns the features' seconds."""
    with scratch_project():
        demo = {"recordings": 6 * times, "seconds": 20}
        noise = {"scenes": ["wind"], "snr_db": [-5, 5]}
        study = overriding(demo=demo, clips={"per_recording": 5}, noise=noise, repeats=1)
        cost = snakemake(TABLE3, *study)
        logs = Path(".barkwave/logs").glob("animals/features/*/*.log")
        features = sum(float(log.read_text().split()[-2]) for log in logs)
        clips = len(Path("results/animals/clips.csv").read_text().splitlines()) - 1
        print(
            f"{clips:,} clips: {cost.seconds:.0f} s in all, features {features:.1f} s, "
            f"largest process {cost.peak_gb:.2f} GB, cache {store_gb():.2f} GB",
            flush=True,
        )
    return features


def idle(options) -> None:
    with scratch_project(options.corpus, options.noise):
        study = overriding(repeats=1, noise={"snr_db": [0]})
        snakemake(TABLE3, *study)
        Path("Empty").touch()
        runs = [(snakemake(TABLE3, *study), snakemake("-s", "Empty")) for _ in range(ROUNDS)]
    ours, empty = np.median([[cost.seconds for cost in pair] for pair in runs], axis=0)
    print(f"nothing to do: {ours:.2f} s, an empty Snakefile {empty:.2f} s, {ours / empty:.2f}×")


def many_recordings() -> None:
    with scratch_project():
        write_recordings(Path("data/many"))
        time.sleep(3)  # the index distrusts files that changed a moment ago
        study = overriding(corpus="data/many")
        first = snakemake(TABLE3, "--dry-run", *study)
        print(f"{RECORDINGS:,} recordings: indexed in {first.seconds:.0f} s")
        shutil.rmtree(".barkwave/plans")
        anew, remembered = (snakemake(TABLE3, "--dry-run", *study) for _ in range(2))
        print(f"  the DAG then takes {anew.seconds:.1f} s, in {anew.peak_gb:.2f} GB,")
        print(f"  and {remembered.seconds:.1f} s while nothing changes")


def write_recordings(folder: Path, samples: int = 400) -> None:
    random, wav = np.random.default_rng(0), io.BytesIO()
    soundfile.write(wav, np.zeros(samples), 8000, format="WAV")
    header = wav.getvalue()[: -2 * samples]
    for number in range(RECORDINGS):
        path = folder / str(number % CLASSES) / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(header + random.bytes(2 * samples))
