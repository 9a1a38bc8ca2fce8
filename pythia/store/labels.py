"""Versioned labels: a change adds rows, so a study can always read the ones it ran with."""

from collections import defaultdict
from collections.abc import Mapping

from pythia.store.database import insert, now, rows, transaction


def latest_version(dataset_id: str) -> int:
    [(version,)] = rows("SELECT max(version) FROM labels WHERE dataset = ?", dataset_id)
    return int(version or 0)


def add_labels(
    dataset_id: str, changes: Mapping[str, Mapping[str, bool | None]], who: str, why: str
) -> None:
    """Store one new version. None takes a label away."""
    with transaction():
        shared = {"dataset": dataset_id, "version": latest_version(dataset_id) + 1}
        shared |= {"who": who, "why": why, "happened_at": now()}
        insert(
            "labels",
            [
                shared | {"concept": concept, "note": note, "present": present}
                for concept, by_note in changes.items()
                for note, present in by_note.items()
            ],
        )


def labels(dataset_id: str, version: int | None = None) -> dict[str, dict[str, bool]]:
    """By concept and note, as they stood at a version; by default, as they stand now."""
    query = """
        SELECT concept, note, arg_max_null(present, version) AS label FROM labels
        WHERE dataset = $1 AND ($2::INTEGER IS NULL OR version <= $2)
        GROUP BY concept, note HAVING label IS NOT NULL"""
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    for concept, note, present in rows(query, dataset_id, version):
        found[concept][note] = present
    return found
