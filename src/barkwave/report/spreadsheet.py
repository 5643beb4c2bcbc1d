"""Tables as CSV that is safe to open in a spreadsheet."""

import io

import pandas as pd

from barkwave.core.spreadsheet import as_text


def to_csv(table: pd.DataFrame, decimals: int = 2) -> bytes:
    """UTF-8, without the index. Text that would be a formula gets an apostrophe before it."""
    safe = table.reset_index(drop=True).apply(lambda column: _column(column, decimals))
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\n").encode()


def from_csv(content: bytes) -> pd.DataFrame:
    """Every cell as the text that `to_csv` was given."""
    cells = pd.read_csv(io.BytesIO(content), dtype=str, header=None, na_filter=False).map(_unmarked)
    return pd.DataFrame(cells.iloc[1:].to_numpy(), columns=list(cells.iloc[0]))


def _unmarked(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _column(column: pd.Series, decimals: int) -> pd.Series:
    if pd.api.types.is_float_dtype(column):
        return column.astype(float).round(decimals) + 0.0  # no "-0.0"
    return column if pd.api.types.is_numeric_dtype(column) else column.map(as_text)
