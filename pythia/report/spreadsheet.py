"""CSV files in which text stays text when a spreadsheet opens them."""

import csv
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def safe_cell(cell: object) -> object:
    """Put an apostrophe before text that would be run as a formula. Numbers pass unchanged."""
    # Some spreadsheets trim spaces and line breaks before they look for a formula.
    if isinstance(cell, str) and cell.lstrip(" \n").startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell


def csv_bytes(frame: "pd.DataFrame") -> bytes:
    """Without the index, and with the byte order mark by which Excel knows UTF-8."""
    return csv_text(frame).encode("utf-8-sig")


def csv_text(frame: "pd.DataFrame", header: bool = True) -> str:
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    text = io.StringIO()
    # Quoting all text keeps it in one cell where the separator is taken to be a semicolon.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    if header:
        writer.writerow(map(safe_cell, frame.columns))
    writer.writerows(map(safe_cell, row) for row in rows)
    return text.getvalue()
