"""A run's files: a copy of its notes in numbered batches, and a part of results for each batch.

A file appears whole or not at all, so the parts that exist are the record of what is done.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ConfigDict

from pythia.files import whole_file
from pythia.notes.corpus import Note
from pythia.paths import home
from pythia.values import Value


class Intake(Value):
    """What reading the file showed."""

    # A run's folder has no migrations, so a field that is no longer needed must not close it.
    model_config = ConfigDict(extra="ignore")

    batch_sizes: tuple[int, ...]
    remarks: tuple[str, ...]
    # From a trial on the first notes; None until it has been made.
    estimated_seconds: float | None = None

    @property
    def notes(self) -> int:
        return sum(self.batch_sizes)


class RunFolder:
    def __init__(self, screening_id: str) -> None:
        self.path = home() / "screening" / screening_id
        self.upload = self.path / "upload"
        self.notes = self.path / "notes"
        self.parts = self.path / "results"
        self.answers = self.path / "answers"
        self.summary = self.path / "summary.json"
        self._intake = self.path / "intake.json"

    def intake(self) -> Intake | None:
        """None until every note has been copied."""
        if not self._intake.exists():
            return None
        return Intake.model_validate_json(self._intake.read_bytes())

    def save_intake(self, intake: Intake) -> None:
        with whole_file(self._intake) as file:
            file.write(intake.model_dump_json().encode())

    def discard_upload(self) -> None:
        shutil.rmtree(self.upload, ignore_errors=True)

    def save_batch(self, number: int, notes: Sequence[Note]) -> None:
        fields = ("id", "text", "patient", "date")
        columns = {name: [getattr(note, name) for note in notes] for name in fields}
        _save(self.notes, number, pa.table(columns))

    def batch(self, number: int) -> list[Note]:
        return [Note(**row) for row in _load(self.notes, number).to_pylist()]

    def note_ids(self, number: int) -> list[str]:
        return list(_load(self.notes, number, ["id"])["id"].to_pylist())

    def save_part(self, number: int, rows: pa.Table) -> None:
        _save(self.parts, number, rows)

    def part(self, number: int, columns: Sequence[str] | None = None) -> pa.Table:
        return _load(self.parts, number, columns)

    def finished(self) -> list[int]:
        """The batches that have their results, in the file's order."""
        return sorted(int(file.stem) for file in self.parts.glob("*.parquet"))

    def rows(self, *columns: str) -> pa.RecordBatchReader:
        """These columns of all the results so far, of which there must be some."""
        numbers = self.finished()
        pieces = (piece for number in numbers for piece in self.part(number, columns).to_batches())
        return pa.RecordBatchReader.from_batches(self.part(numbers[0], columns).schema, pieces)


def _save(folder: Path, number: int, table: pa.Table) -> None:
    folder.mkdir(exist_ok=True)
    with whole_file(folder / f"{number:06}.parquet") as file:
        pq.write_table(table, file, compression="zstd", write_statistics=False)


def _load(folder: Path, number: int, columns: Sequence[str] | None = None) -> pa.Table:
    with pq.ParquetFile(folder / f"{number:06}.parquet", pre_buffer=False) as file:
        return file.read(columns, use_threads=False)
