"""Tables from records whose fields are named, and may be nested or missing."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from pythia.errors import BadInput
from pythia.notes.reading import names
from pythia.notes.reading.table import SAMPLE_ROWS, Row, Table, cell_text, is_blank

Record = Mapping[str, Any]
Records = Callable[[], Iterable[tuple[int, Record]]]

# {"labels": {"fever": 1}} has a column "fever"; {"patient": {"id": 7}} has "patient.id".
_WRAPPERS = {"labels", "label", "symptoms", "concepts", "cats", "meta", "metadata", "data", "note"}


def record_table(name: str, records: Records, row_word: str, whole: bool) -> Table:
    """The columns are those of every record, or unless `whole` those of the first ones."""
    header: dict[str, str] = {}
    for _, record in islice(records(), None if whole else SAMPLE_ROWS):
        for column, _ in _fields(record):
            header.setdefault(names.key(column), " ".join(column.split()))

    def rows() -> Iterator[Row]:
        for number, record in records():
            found: dict[str, str] = {}
            for column, value in _fields(record):
                if found.setdefault(key := names.key(column), cell := cell_text(value)) != cell:
                    raise BadInput(
                        f"{name}, {row_word} {number}: two fields both read as "
                        f"“{header.get(key, column)}”, and differ. Rename one of them."
                    )
            cells = [found.get(column, "") for column in header]
            if not is_blank(cells):
                yield number, cells

    return Table(name, tuple(header.values()), rows, row_word)


def _fields(record: Record, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(
                value, prefix if names.key(name) in _WRAPPERS else f"{prefix}{name}."
            )
        else:
            yield prefix + name, value
