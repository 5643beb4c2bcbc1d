"""What a survey costs: at first, after a head is retrained, as it grows, and to plan."""

import re
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
import yaml
from scale import RECORDINGS, write_recordings
from trial import scratch_project, snakemake

from barkwave.corpus.demo.season import Wildlife

SPECIES, SITES, FILE_SECONDS = 40, 5, 60
VERDICTS = "data/reviews/spring.csv"


def set_up(recipe: str, rate: int, **study) -> None:
    """A survey of `season` with one of `field`'s recipes, trained briefly on the demo."""
    field = yaml.safe_load(Path("params.yaml").read_bytes())["studies"]["field"]
    field["recipes"]["robust"]["classifier"]["steps"] = 500
    field |= {
        "demo": {"classes": SPECIES, "recordings": 3, "seconds": 6.5},
        "sample_rate": rate,
        "noise": {"test": None, "train": "demo"},
        "recipes": {recipe: field["recipes"][recipe]},
        **study,
    }
    survey = {"recordings": "season", "model": f"field/{recipe}"}
    params = {"studies": {"field": field}, "surveys": {"spring": survey}}
    Path("params.yaml").write_text(yaml.safe_dump(params))


def write_season(hours: int, rate: int) -> None:
    """One-minute files, each from another place in ten minutes of the demo's season."""
    takes = [take for _, take in Wildlife("animals", SPECIES, 0).takes()][::3][:60]
    sound = np.concatenate([block for take in takes for block in take.blocks(rate)])
    sound = (sound * 30_000 / np.abs(sound).max()).astype(np.int16)
    starts = np.random.default_rng(0).choice(len(sound) - FILE_SECONDS * rate, 60 * hours, False)
    for number, start in enumerate(starts):
        when = datetime(2027, 4, 1) + timedelta(hours=number // SITES)
        path = Path(f"season/site{number % SITES}/{when:%Y%m%d_%H%M%S}.WAV")
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, sound[start : start + FILE_SECONDS * rate], rate)


def survey(title: str) -> float:
    """Runs it, once its model is built. Returns the seconds that its jobs spent on scores."""
    model = yaml.safe_load(Path("params.yaml").read_bytes())["surveys"]["spring"]["model"]
    snakemake(f"results/{model.replace('/', '/models/')}.barkwave")
    cost, log = snakemake("spring"), Path("snakemake.log").read_text()
    jobs = np.array(re.findall(r"(\S+) h decoded and (\S+) h scored in (\S+) s", log), float)
    decoded, scored, seconds = jobs.reshape(-1, 3).sum(axis=0)
    summing = re.search(r"sum_up_survey: .* in (\S+) s", log)[1]
    print(
        f"{title}: {cost.seconds:.1f} s in all, largest process {cost.peak_gb:.2f} GB; {len(jobs)} "
        f"jobs decoded {decoded:.0f} h and scored {scored:.0f} h in {seconds:.2f} s; tables and "
        f"report {summing} s",
        flush=True,
    )
    return seconds


def retrained(options) -> None:
    """ten hours with `adapted`, and again after verdicts have retrained it."""
    with scratch_project():
        set_up("adapted", 32_000, embedding_model=options.model)
        write_season(10, 48_000)
        first = survey("at first")
        hits = pd.read_csv("results/spring/detections.csv").nlargest(50, "score")
        spans = {"start_s": hits["offset_s"], "end_s": hits["offset_s"] + 2, "verdict": "yes"}
        Path(VERDICTS).parent.mkdir()
        hits.assign(path=hits["file"].map(Path).map(Path.absolute), **spans)[
            ["path", "label", *spans]
        ].to_csv(VERDICTS, index=False)
        _edit(lambda params: params["studies"]["field"].update(corpus=["demo", VERDICTS]))
        print(f"scored again {first / survey('retrained'):.0f}× faster")
        _edit(lambda params: params["surveys"]["spring"].update(threshold=0.9))
        survey("a new threshold")


def growth(options) -> None:
    """surveys of 10 and 100 hours with `robust`, and planning one of 100,000 files."""
    with scratch_project():
        set_up("robust", 16_000)
        for hours in (10, 100):
            write_season(hours, 16_000)
            survey(f"{hours} h")
            for folder in ("season", "results/spring", ".barkwave/store/layers"):
                shutil.rmtree(folder)
            for folder in (".barkwave/store/surveys", ".barkwave/jobs/spring"):
                shutil.rmtree(folder)
        write_recordings(Path("season"))
        planned = snakemake("spring", "--dry-run")
        jobs = Path("snakemake.log").read_text().count("rule scan_recordings:")
        print(
            f"{RECORDINGS:,} files: {jobs} jobs planned in {planned.seconds:.1f} s, "
            f"{planned.peak_gb:.2f} GB"
        )


def _edit(change) -> None:
    change(params := yaml.safe_load(Path("params.yaml").read_bytes()))
    Path("params.yaml").write_text(yaml.safe_dump(params))
