"""Writing a run's results as CSV or Parquet, a piece at a time."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pythia.errors import BadInput
from pythia.paths import home
from pythia.report.spreadsheet import csv_text
from pythia.store.screening import Screening
from pythia.workflows.exporting import exporting
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.rows import with_versions
from pythia.workflows.screening.usable import versions_of

SUFFIXES = (".csv", ".parquet")


def result_rows(run: Screening, flagged_only: bool = False) -> Iterator[pa.Table]:
    """In the file's order, with each detector's version and status as they stand today."""
    versions = versions_of(run.detectors)
    folder = RunFolder(run.id)
    for number in folder.finished():
        rows = with_versions(folder.part(number), versions)
        yield rows.filter(pc.field("result") == "present") if flagged_only else rows


def first_flagged(run: Screening) -> pa.Table:
    """A few rows to look at, from the first few batches that have any."""
    pieces = islice(filter(len, result_rows(run, flagged_only=True)), 3)
    return pa.concat_tables(pieces).select(["note_id", "concept", "score", "evidence"]).slice(0, 50)


def check_destinations(files: Sequence[Path], source: Path) -> None:
    """Before the work starts, so that days of it do not end in a refusal."""
    if len({each.resolve() for each in files}) < len(files):
        raise BadInput("The results and the patients need a file each; give two names.")
    for each in files:
        _check_destination(each, source.expanduser())


def _check_destination(out: Path, source: Path) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise BadInput(f"{out.name} must end in .csv or .parquet.")
    place = out.resolve()
    if place.is_relative_to(source.resolve()) or (out.exists() and out.samefile(source)):
        raise BadInput(f"Writing {out} would change the notes being screened; choose another name.")
    if place.is_relative_to(home().resolve() / "screening"):
        raise BadInput(f"{out} is among Pythia's own files; choose another folder.")
    if out.is_dir() or not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise BadInput(f"{out} cannot be written; name a file in a folder that you can write to.")


def save(run: Screening, pieces: Iterable[pa.Table], out: Path) -> None:
    with exporting(out, run.id) as file:
        _write(pieces, out.suffix.lower(), file)


def as_bytes(pieces: Iterable[pa.Table], suffix: str) -> bytes:
    """For a download. It is likely to be opened in Excel, which knows UTF-8 by this mark."""
    file = io.BytesIO()
    if suffix == ".csv":
        file.write(codecs.BOM_UTF8)
    _write(pieces, suffix, file)
    return file.getvalue()


def _write(pieces: Iterable[pa.Table], suffix: str, file: IO[bytes]) -> None:
    if suffix == ".csv":
        for place, piece in enumerate(pieces):
            frame = piece.to_pandas(integer_object_nulls=True)
            file.write(csv_text(frame, header=place == 0).encode())
        return
    first = next(pieces := iter(pieces))
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        for piece in chain([first], pieces):
            writer.write_table(piece)
