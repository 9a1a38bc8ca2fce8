"""Tell what kind of file each source is, and bring it into tables."""

import re
from collections.abc import Sequence

from pythia.errors import BadInput
from pythia.notes.reading import limits, names
from pythia.notes.reading.delimited import read_delimited
from pythia.notes.reading.json_files import read_json
from pythia.notes.reading.parquet import read_parquet
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Table
from pythia.notes.reading.text_files import read_text_files
from pythia.notes.reading.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", *_WORKBOOKS, *_JSON)
# What an upload box should accept.
SUFFIXES = (*_TABLES, ".txt", ".ann", ".zip")

# A note may open with its own title, as in "Progress Note, Cardiology".
_TITLES = {"progressnote", "clinicalnote", "clinicalnotes"}
_HEADINGS = {*names.TEXT, *names.ID, "groundtruth"} - _TITLES
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"


def open_tables(sources: Sequence[Source], remarks: Remarks, whole: bool) -> list[Table]:
    """Every table in the sources: in memory if `whole`, else read as its rows are asked for."""
    files: list[Source] = []
    for source in sources:
        for file in source.files():
            if file.suffix in SUFFIXES[:-1] or (file is source and not file.suffix):
                files.append(file)
            elif file is source:
                raise BadInput(
                    f"{file.name} is not a kind of file that Pythia reads; use CSV, Excel, "
                    "Parquet, JSON, or text files, in a folder or zip if you like."
                )
            else:
                remarks.add("Skipped files of other kinds", file.name)
    if whole:
        limits.check_size("The import", sum(file.size for file in files))

    tables, texts, annotations = [], [], []
    for file in files:
        if file.suffix == ".ann":
            annotations.append(file)
        elif file.suffix != ".txt" or _has_header(file):
            tables += _tables(file, remarks, whole)
        elif file.stem.casefold() in ("readme", "license", "licence"):
            remarks.add("Skipped files of other kinds", file.name)
        else:
            texts.append(file)
    if texts or annotations:
        tables += read_text_files(texts, annotations, remarks)
    return [table.loaded() for table in tables] if whole else tables


def _tables(file: Source, remarks: Remarks, whole: bool) -> list[Table]:
    # The first bytes outrank the suffix: hospital systems write tab-separated text as ".xls".
    with file.binary() as stream:
        magic = stream.read(4)
    if magic in (_ZIP, _OLD_EXCEL):
        return read_workbook(file, zipped=magic == _ZIP)
    if magic == _PARQUET or file.suffix in (".parquet", ".pq"):
        return [read_parquet(file)]
    if file.suffix in _JSON or magic.startswith((b'{"', b"[{")):
        return read_json(file, remarks, whole)
    return [read_delimited(file)]


def _has_header(file: Source) -> bool:
    """Excel saves tab-separated tables as .txt too."""
    with file.text() as text:
        top = text.read(2000).splitlines()[:5]
    rows = (re.split(r"[\t,;|]", line) for line in top if ":" not in line)
    keys = ({names.key(cell) for cell in cells} for cells in rows if len(cells) > 1)
    return any(not row.isdisjoint(_HEADINGS) for row in keys)
