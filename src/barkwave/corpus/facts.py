"""What the user knows about each label, such as a common name or a conservation status."""

from collections.abc import Collection
from pathlib import Path

from barkwave.corpus.table import clean, column_key, label_key, read_table
from barkwave.errors import BarkwaveError

#: Label → column → text.
Facts = dict[str, dict[str, str]]

MOST_COLUMNS = 100
MOST_CHARACTERS = 1000
#: The columns of predictions and detections, beside which facts are written.
TAKEN = (
    *("path", "score", "file", "channel", "offset_s", "duration_s", "clock_time"),
    *("Selection", "View", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin File", "Begin Path", "File Offset (s)", "Annotation"),
)


def read_facts(path: Path, labels: Collection[str]) -> Facts:
    """The rows for `labels` of a table with a `label` column. Other rows are passed over."""
    table = read_table(path, ["label"])
    label_at = table.find("label")
    assert label_at is not None
    columns = {clean(name): table.find(name) for name in table.columns if column_key(name)}
    kept = {name: at for name, at in columns.items() if at is not None and at != label_at}
    if not 1 <= len(kept) <= MOST_COLUMNS:
        raise BarkwaveError(f"{path} needs 1 to {MOST_COLUMNS} named columns beside `label`.")
    for name in kept:
        if column_key(name) in map(column_key, TAKEN):
            raise BarkwaveError(f"{path}: detections have a column {name!r} already. Rename it.")
    facts: Facts = {}
    spelling = {label.casefold(): label for label in labels}
    for line, cells in table.rows:
        if label := spelling.get(label_key(cells[label_at])):
            row = {name: clean(cells[at]) for name, at in kept.items()}
            if max(map(len, [*row, *row.values()])) > MOST_CHARACTERS:
                raise BarkwaveError(
                    f"{path}, line {line}: a cell is over {MOST_CHARACTERS} characters. Shorten it."
                )
            if facts.setdefault(label, row) != row:
                raise BarkwaveError(f"{path}, line {line}: {label!r} has two rows. Keep one.")
    if not facts:
        raise BarkwaveError(
            f"{path} names none of the corpus's labels. Spell them as it does: {min(labels)!r}."
        )
    return dict(sorted(facts.items()))
