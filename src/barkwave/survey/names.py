"""What a survey's rules and files are called. Every run imports this, so it stays light."""

SCAN, SUM_UP = "scan_recordings", "sum_up_survey"
#: The store's folder of rolls, with a subfolder for each survey.
SURVEYS = "surveys"
DETECTIONS, RECORDINGS, PAGE = "detections.csv", "recordings.csv", "report.html"
FILES = (DETECTIONS, "history.csv", RECORDINGS, "thresholds.csv", "precision.csv", PAGE)
#: Tables for other programs come along with the detections. This lists those that were written.
KALEIDOSCOPE, TABLE_LIST = "kaleidoscope.csv", ".barkwave-tables.json"


def is_table(path: str) -> bool:
    """Whether a path under `results/` is one of those tables, or their list."""
    name = path.partition("/")[2]
    in_folder = name.startswith(("raven/", "audacity/")) and ".barkwave" in name
    return in_folder or name in (KALEIDOSCOPE, TABLE_LIST)
