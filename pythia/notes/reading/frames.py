"""A pandas DataFrame as a file, so that it is read by the same rules as every other."""

import pandas as pd

from pythia.errors import BadInput
from pythia.notes.reading.source import Source


def frame_source(frame: pd.DataFrame) -> Source:
    if not isinstance(frame, pd.DataFrame):
        raise BadInput(f"Give the notes as a pandas DataFrame, not a {type(frame).__name__}.")
    if any(frame.index.names):
        frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    frame = frame.rename(columns=str)
    if len(repeated := frame.columns[frame.columns.duplicated()]):
        raise BadInput(f'The DataFrame has two columns named "{repeated[0]}"; rename one.')
    try:
        # Parquet holds one type in a column, and a column of objects may mix 1, "yes" and None.
        mixed = {name: "string" for name, kind in frame.dtypes.items() if kind == "object"}
        return Source("DataFrame", frame.astype(mixed).to_parquet(index=False))
    except (ValueError, TypeError, NotImplementedError):
        # The library's message would quote the cell.
        raise BadInput(
            "The DataFrame has a cell that is not valid text, a number or a date; "
            "pass only the columns that are needed."
        ) from None
