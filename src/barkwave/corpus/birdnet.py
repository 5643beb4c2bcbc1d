"""What sets BirdNET-Analyzer's tables apart from those that Raven and Audacity write."""

import re
from pathlib import Path

from barkwave.corpus.table import Table, column_key, read_table

#: The label of the one row that it writes for a recording in which it found nothing.
NO_CALL = "nocall"
#: It names each species in up to three columns. The first of these is in every version.
SPECIES_COLUMNS = ("Common Name", "Scientific Name", "Species Code")
NOTE = (
    "Labels come from BirdNET's tables. Unless someone has checked them, "
    "scores measure agreement with BirdNET."
)

_CSV_NAME = re.compile(r"birdnet(\.results|_combinedtable)\.csv$", re.I)
_LABELS_NAME = re.compile(r"\.birdnet\.results\.txt$", re.I)
_CSV_HEADINGS = {"starts": "Begin Time (s)", "ends": "End Time (s)", "file": "Begin Path"}
#: `Genus species, Common name`. The newest version joins the two names with an underscore.
_TWO_NAMES = re.compile(r"([A-Z][a-z]+ [a-z-]+)(?:, |_)(.+)")
#: The oldest version ends the label itself with the confidence.
_WITH_CONFIDENCE = re.compile(r"([^,]+, .+), (?:0\.\d+|1\.0+)")


def is_birdnet(table: Table) -> bool:
    keys = set(map(column_key, table.columns))
    return {"confidence", "commonname"} <= keys and bool({"scientificname", "speciescode"} & keys)


def is_csv(name: str, head: str) -> bool:
    """Whether a file of this name, whose text begins so, is its table in the format `csv`."""
    return bool(_CSV_NAME.search(name)) and "starts" in column_key(head)


def is_track(name: str) -> bool:
    """Whether this names its Audacity labels, which are empty where it found nothing."""
    return bool(_LABELS_NAME.search(name))


def read_csv(path: Path) -> Table:
    """Its `csv` table under Raven's headings. Times there count from the start of each file."""
    table = read_table(path, ["Start (s)"])
    start = table.find("Start (s)")
    assert start is not None
    columns = [_CSV_HEADINGS.get(column_key(name), name) for name in table.columns]
    rows = [row._replace(cells=[*row.cells, row.cells[start]]) for row in table.rows]
    return Table(table.path, [*columns, "File Offset (s)"], rows)


def species(label: str) -> str:
    """An Audacity label of any of its versions as `Genus species, Common name`."""
    if found := _WITH_CONFIDENCE.fullmatch(label):
        label = found[1]
    return ", ".join(found.groups()) if (found := _TWO_NAMES.fullmatch(label)) else label
