"""Dates as people and programs write them."""

import datetime
import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from dateutil import parser

from pythia.notes.reading.choices import NO_COLUMN, Choices, Option, Question
from pythia.notes.reading.label_values import MISSING, quoted
from pythia.notes.reading.table import Table

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_COMPACT = re.compile(r"((?:19|2\d)\d\d)(\d\d)(\d\d)(?:T?\d{4,6}\S*)?$")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_EXCEL_DAYS = re.compile(r"(\d{5})(?:[.,]\d+)?")
_UNIX_SECONDS = re.compile(r"(\d{9,10})(?:\d{3})?")


class Dates:
    """Reads the date columns of some tables, all in one order of day and month."""

    def __init__(self, columns: Sequence[tuple[Table, str]], choices: Choices) -> None:
        self._columns = columns
        self._choices = choices

    def read(self, cell: str, table: Table, row: int, column: str) -> datetime.date | None:
        value = cell.strip()
        if value.casefold() in MISSING:
            return None
        try:
            if not (parts := _YEAR_LAST.match(value)):
                return _unambiguous(value)
            first, second, year = map(int, parts.groups())
            if first != second and self._day_first is None:
                raise self._which_order(table.place(row, column), value)
            if year < 100:
                year += 2000 if year < 69 else 1900
            day, month = (first, second) if self._day_first else (second, first)
            return datetime.date(year, month, day)
        except (ValueError, OverflowError):
            raise Question(
                f"{table.place(row, column)}: {quoted(value)} is not a whole date, "
                "or has day and month in another order than the rest",
                'write it as YYYY-MM-DD, or do without dates with --date-column ""',
                "date",
                [Option(label="Do without dates", choices=self._choices.but(date=NO_COLUMN))],
            ) from None

    @cached_property
    def _day_first(self) -> bool | None:
        """The user's word, or the order of the first date that can be read only one way."""
        if self._choices.day_first is not None:
            return self._choices.day_first
        for table, column in self._columns:
            index = table.header.index(column)
            for _, cells in table.rows():
                parts = _YEAR_LAST.match(cells[index].strip())
                if parts and (int(parts[1]) > 12) != (int(parts[2]) > 12):
                    return int(parts[1]) > 12
        return None

    def _which_order(self, place: str, value: str) -> Question:
        return Question(
            f"{place}: in {quoted(value)} either the day or the month could come first",
            "say which with --day-first or --month-first",
            "day_first",
            [
                Option(label="The day comes first", choices=self._choices.but(day_first=True)),
                Option(label="The month comes first", choices=self._choices.but(day_first=False)),
            ],
        )


@lru_cache(maxsize=20_000)
def _unambiguous(value: str) -> datetime.date:
    if parts := _YEAR_FIRST.match(value) or _COMPACT.match(value):
        return datetime.date(*map(int, parts.groups()))
    if days := _EXCEL_DAYS.fullmatch(value):
        return datetime.date(1899, 12, 30) + datetime.timedelta(days=int(days[1]))
    if seconds := _UNIX_SECONDS.fullmatch(value):
        return datetime.date(1970, 1, 1) + datetime.timedelta(seconds=int(seconds[1]))
    if len(value) > 60 or not re.search(r"[A-Za-z]{3}", value):
        raise ValueError
    # The parser fills in missing parts from its default, so two defaults show them up.
    one, other = (
        parser.parse(value, default=datetime.datetime(2000 + n, n, n), ignoretz=True).date()
        for n in (1, 3)
    )
    if one != other:
        raise ValueError
    return datetime.date(one.year, one.month, one.day)
