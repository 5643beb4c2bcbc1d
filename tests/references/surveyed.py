"""The cards of the survey `spring`, and its tables."""

from pathlib import Path

import pandas as pd
from references.deployed import record, soundscape

LABELS = ["crow", "owl", "wren"]


def card(site, day, root="season", seed=None):
    calls = [(1, 2, LABELS[day % 3]), (3, 3.8, "owl")]
    audio = soundscape(5, calls, seed=[day, *site.encode()] if seed is None else seed)
    return record(Path(root, site, f"202704{day:02}_060000.wav"), audio)


def table(name="detections"):
    return pd.read_csv(f"results/spring/{name}.csv")


def sites_and_days():
    listed = table("recordings").dropna(subset="site")
    return sorted(zip(listed["site"], (int(each[8:10]) for each in listed["start"]), strict=True))
