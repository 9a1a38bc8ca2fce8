"""The one shape that every format is brought into: named columns of text cells."""

import datetime
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

from pythia.errors import BadInput
from pythia.notes.reading import limits, names
from pythia.notes.reading.choices import Preview

# The number that the user's own program shows for a row, and its cells.
Row = tuple[int, list[str]]

SAMPLE_ROWS = 1000
_SAMPLE_CHARACTERS = 5_000_000
_TITLE_ROWS = 30


@dataclass(frozen=True)
class Table:
    name: str
    header: tuple[str, ...]
    # Each call starts again from the top. A row has as many cells as the header.
    rows: Callable[[], Iterable[Row]] = field(repr=False)
    row_word: str = "row"
    in_memory: bool = False

    @classmethod
    def of(cls, name: str, records: Sequence[Mapping[str, object]], row_word: str) -> "Table":
        header = tuple(dict.fromkeys(column for record in records for column in record))
        rows = [
            (number, [cell_text(record.get(column)) for column in header])
            for number, record in enumerate(records, 1)
        ]
        return cls(name, header, lambda: rows, row_word)

    @cached_property
    def sample(self) -> list[Row]:
        """The rows from which columns are guessed."""
        if self.in_memory:
            return list(self.rows())
        rows: list[Row] = []
        size = 0
        for row in islice(self.rows(), SAMPLE_ROWS):
            rows.append(row)
            if (size := size + sum(map(len, row[1]))) > _SAMPLE_CHARACTERS:
                break
        return rows

    def loaded(self) -> "Table":
        """The same table held in memory, with every row as its sample."""
        rows, size = [], 0
        for row in self.rows():
            rows.append(row)
            size += sum(map(len, row[1])) + len(row[1])
            limits.check_size(self.name, size)
            limits.check_rows(self.name, len(rows))
        return replace(self, rows=lambda: rows, in_memory=True)

    def values(self, column: str) -> list[str]:
        """The sample's cells in a column, without padding or blanks."""
        index = self.header.index(column)
        return [value for _, cells in self.sample if (value := cells[index].strip())]

    def find(self, *wanted: str) -> str | None:
        """The first of these columns that the table has, however it is spelt."""
        spellings = {names.key(column): column for column in reversed(self.header)}
        found = (name if name in self.header else spellings.get(names.key(name)) for name in wanted)
        return next(filter(None, found), None)

    def place(self, row: int, column: str | None = None) -> str:
        return f"{self.name}, {self.row_word} {row}" + (f', column "{column}"' if column else "")

    def preview(self) -> Preview:
        return tuple(dict(zip(self.header, cells, strict=True)) for _, cells in self.sample[:10])


def cell_text(value: object) -> str:
    """A typed cell as a person would have typed it."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    # Beyond 2**53 a float has lost digits, and stays in a form that shows it.
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, list):
        return "; ".join(map(cell_text, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def header_position(top: Sequence[Row]) -> int:
    """Which of a grid's first rows names the columns; any above it are a title."""
    filled = [len([cell for cell in cells if cell.strip()]) for _, cells in top[:_TITLE_ROWS]]
    usual = sorted(filled)[len(filled) * 3 // 4]
    wide = [index for index, count in enumerate(filled) if count > usual / 2]
    # One familiar word, such as "Symptom" or "Report", may just as well be a value.
    familiar = [index for index in wide if known_names(top[index][1]) >= 2]
    return max(familiar, key=lambda index: known_names(top[index][1]), default=wide[0])


def known_names(cells: Sequence[str]) -> int:
    return sum(len(cell) < 60 and names.key(cell) in names.ROLES for cell in cells)


def grid_table(name: str, grid: Callable[[], Iterable[Row]]) -> Table:
    """The table in a grid of cells that may have a title, and has no empty rows."""
    top = list(islice(grid(), _TITLE_ROWS))
    if not top:
        return Table(name, (), list)
    position = header_position(top)
    header_row, headings = top[position]
    if known_names(headings) < 2 and not _names_text(headings) and any(map(_is_data, headings)):
        # Numbered columns keep note text out of messages and concept names.
        headings, position = [""] * len(headings), position - 1
    header = _header(f"{name}, row {header_row}", headings)
    width = len(header)

    def rows() -> Iterator[Row]:
        for number, cells in islice(grid(), position + 1, None):
            if len(cells) != width:
                if not is_blank(cells[width:]):
                    raise BadInput(
                        f'{name}, row {number}: there are cells beyond the last column, "'
                        f'{header[-1]}"; put quotation marks around the note, or name the column.'
                    )
                cells = cells[:width] + [""] * (width - len(cells))
            if cells != headings:  # files joined end to end repeat their header
                yield number, cells

    return Table(name, header, rows)


def is_unnamed(column: str) -> bool:
    return bool(re.fullmatch(r"column \d+", column))


def _names_text(headings: Sequence[str]) -> bool:
    return any(names.key(cell[:60]) in names.TEXT + names.PERHAPS_TEXT for cell in headings)


def _is_data(cell: str) -> bool:
    return len(cell) > 120 or cell.strip() in ("0", "1") or bool(re.search(r"\w+ \w+\.$", cell))


def _header(place: str, headings: Sequence[str]) -> tuple[str, ...]:
    header: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = " ".join(heading.replace("\ufeff", "").split()) or f"column {number}"
        if name.casefold() in header:
            # A database join repeats its keys, and REDCap repeats "Complete?" for each form.
            if names.key(name) not in names.ID + names.PATIENT and not names.is_form_status(name):
                raise BadInput(f'{place}: two columns are named "{name[:60]}"; rename one.')
            name = f"{number}: {name}"
        header[name.casefold()] = name
    return tuple(header.values())
