"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from pythia.errors import BadInput
from pythia.notes.reading import limits
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import (
    Row,
    Table,
    grid_table,
    header_position,
    is_blank,
    known_names,
)

_SEPARATORS = ",\t;|"
_PADDING = re.compile(rf'" +(?=[{_SEPARATORS}\r\n]|$)')
_TRIAL_ROWS = 100
_LONGEST_LINE = 4 * limits.MAX_NOTE_CHARACTERS

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_NOTE_CHARACTERS))


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    # Spaces after a closing quotation mark, which the csv module refuses.
    padded: bool = False


def read_delimited(source: Source) -> Table:
    with source.text() as text:
        top = text.read(100_000)
    if "\0" in top[:100]:
        raise BadInput(f"{source.name} is not a table of text; save it as CSV UTF-8 or Excel.")
    separators = [separator for separator in _SEPARATORS if separator in top]
    dialects = [_Dialect(separator) for separator in separators or ","]
    if _PADDING.search(top):
        dialects += [_Dialect(separator, padded=True) for separator in separators]
    # Databases write tab- and bar-separated files without quoting, and lists have one column.
    dialects += [
        _Dialect(separator, quoted=False) for separator in separators if separator in "\t|"
    ]
    dialects += [_Dialect("\x1f")]
    best = max(dialects, key=partial(_fit, source))
    return grid_table(source.name, partial(_grid, source, best))


def _fit(source: Source, dialect: _Dialect) -> tuple[int, float]:
    """How well a dialect reads the first rows: familiar names, then rows of one width."""
    top: list[Row] = []
    credit = 1.0
    try:
        top.extend(islice(_grid(source, dialect), _TRIAL_ROWS))
    except BadInput:
        # A lenient reading wins only if it is flawless; else the user hears of the broken row.
        credit = 0.99
    if not top:
        return 0, 0
    header, *rows = (cells for _, cells in top[header_position(top) :])
    even = (1 + sum(len(cells) == len(header) for cells in rows)) / (1 + len(rows))
    return known_names(header), credit * even * min(len(header), 2) ** 3


def _grid(source: Source, dialect: _Dialect) -> Iterator[Row]:
    with source.text() as text:
        lines: Iterator[str] = iter(partial(text.readline, _LONGEST_LINE), "")
        if dialect.padded:
            lines = map(partial(_PADDING.sub, '"'), lines)
        reader = csv.reader(
            lines,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                if not is_blank(cells) and not (number == 1 and cells[0].startswith("sep=")):
                    yield number, cells
        except csv.Error as error:
            place = f"{source.name}, row {number + 1}"
            if "field limit" in str(error):
                raise limits.too_long(place) from None
            raise BadInput(
                f"{place}: a quotation mark is left open or out of place; close it, "
                'and write "" for each one inside a note.'
            ) from None
