"""Questions about a run's rows, which stream through a private database and never the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from pythia.store.database import SETTINGS, Connection, new_id

_PATIENTS_AT_ONCE = 10_000


def profiles(rows: pa.RecordBatchReader, folder: Path, sample: int) -> list[dict[str, Any]]:
    """For each detector and month, and for the whole (month "all"): counts and a random sample."""
    query = """
        SELECT detector,
            CASE WHEN grouping(month) = 1 THEN 'all' ELSE month END AS month,
            count(*) AS notes,
            count(*) FILTER (result = 'present') AS flagged,
            count(*) FILTER (result = 'unanswered') AS unanswered,
            count(patient_id) AS with_patient,
            coalesce(arg_min(score, lot, $1) FILTER (score IS NOT NULL), []) AS scores,
            arg_min(characters, lot, $1) AS lengths
        FROM (SELECT *, strftime(date, '%Y-%m') AS month, hash(note_id) AS lot FROM screened)
        GROUP BY GROUPING SETS ((detector), (detector, month))
        ORDER BY 1, 2"""
    with _reading(rows, folder) as connection:
        return list(connection.sql(query, params=[sample]).to_arrow_table().to_pylist())


def patients(rows: pa.RecordBatchReader, folder: Path) -> Iterator[list[dict[str, Any]]]:
    """Each patient's number of rows, with the rows that are not "absent"; a page at a time."""
    query = """
        SELECT patient_id, count(*) AS rows,
            coalesce(list({'note': note_id, 'concept': concept, 'result': result, 'date': date})
                FILTER (result != 'absent'), []) AS findings
        FROM screened WHERE patient_id IS NOT NULL GROUP BY 1 ORDER BY 1"""
    with _reading(rows, folder) as connection:
        for page in connection.sql(query).to_arrow_reader(_PATIENTS_AT_ONCE):
            yield page.to_pylist()


def drawn_by_lot(
    rows: pa.RecordBatchReader, folder: Path, detector: str, most: int
) -> dict[bool, tuple[int, list[str]]]:
    """The number of flagged notes (True) and of the others, with the first `most` drawn of each.

    A note keeps its lot, so a larger draw begins with the smaller one.
    """
    query = """
        SELECT result = 'present', count(*), arg_min(note_id, md5(detector || note_id), $2)
        FROM screened WHERE detector = $1 GROUP BY 1"""
    with _reading(rows, folder) as connection:
        found = connection.execute(query, [detector, most]).fetchall()
    return {True: (0, []), False: (0, [])} | {kind: (size, ids) for kind, size, ids in found}


@contextmanager
def _reading(rows: pa.RecordBatchReader, folder: Path) -> Iterator[Connection]:
    # What does not fit in memory is spilt inside the run's folder, and is deleted with it.
    settings: dict[str, Any] = SETTINGS | {"memory_limit": "400MB", "enable_external_access": True}
    # DuckDB makes the folder only when it needs it, so a full disk does not stop a small query.
    spill = str(folder / f"spill-{new_id()}")
    with duckdb.connect(config=settings) as connection:
        # DuckDB accepts that folder only before files are put out of its reach.
        connection.execute("SET temp_directory = ?", [spill])
        connection.execute("SET enable_external_access = false")
        connection.register("screened", rows)
        yield connection
