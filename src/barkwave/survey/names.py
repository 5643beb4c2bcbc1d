"""What a survey's rules and files are called. Every run imports this, so it stays light."""

SCAN, SUM_UP = "scan_recordings", "sum_up_survey"
DETECTIONS, KALEIDOSCOPE, PAGE = "detections.csv", "kaleidoscope.csv", "report.html"
_ALWAYS = (DETECTIONS, "history.csv", "recordings.csv", "thresholds.csv", "precision.csv", PAGE)
#: The formats with a table for each recording. Those lie in a folder of the format's name.
TABLE_FOLDERS = ("raven", "audacity")


def survey_files(format: str) -> list[str]:
    return [*_ALWAYS, *[KALEIDOSCOPE] * (format == "kaleidoscope")]


def is_table(path: str) -> bool:
    """Whether a path under `results/` is one of those tables, or their list."""
    parts = path.split("/")
    return len(parts) > 2 and parts[1] in TABLE_FOLDERS and ".barkwave" in parts[-1]
