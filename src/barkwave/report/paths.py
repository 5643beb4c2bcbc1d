"""How files under `results/` are named. Every run imports this, so it stays light."""

#: In place of a file's name: all of a study's usual files.
ALL = "all"
PAGE = "report.html"
#: What went into a study and what did not. They come along with each of the headline results.
LISTS = ("clips.csv", "skipped.csv")
HEADLINES = (
    "table3.csv",
    "accuracy.csv",
    "leaderboard.csv",
    "detection.csv",
    "predictions.parquet",
)


def sidecar_of(name: str) -> str:
    """The JSON file that holds the notes on a table of results. Other files have none."""
    is_table = name.endswith(".csv") and name not in LISTS
    return name.removesuffix("csv") + "json" if is_table else ""


def companions(name: str) -> list[str]:
    """The files that are published along with this one, to say what is behind it."""
    return [*filter(None, [sidecar_of(name)]), *(LISTS if name in HEADLINES else ())]


def is_model(path: str) -> bool:
    return path.endswith(".barkwave")
