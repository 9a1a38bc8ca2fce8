"""Which side each note is on, and the record of every time that protection was given up."""

import datetime
from collections import defaultdict
from collections.abc import Mapping
from typing import Literal

from pythia.notes.corpus import Side
from pythia.store.database import insert, now, records, rows
from pythia.values import Value

SplitKind = Literal["shared", "per-concept"]
# By concept, then by note. A shared split has the one key SHARED.
Sides = dict[str, dict[str, Side]]
SHARED = ""


class Split(Value):
    kind: SplitKind = "shared"
    seed: int = 0


class Unblinding(Value):
    concept: str | None
    reason: str
    who: str
    happened_at: datetime.datetime


def splits(dataset_id: str) -> list[Split]:
    """In the order dealt."""
    query = "SELECT kind, seed FROM splits WHERE dataset = ? ORDER BY dealt_at"
    return [Split(**row) for row in records(query, dataset_id)]


def add_split(dataset_id: str, split: Split) -> None:
    insert("splits", [{"dataset": dataset_id, "dealt_at": now(), **split.model_dump()}])


def sides(dataset_id: str, split: Split) -> Sides:
    query = "SELECT concept, note, side FROM sides WHERE dataset = ? AND kind = ? AND seed = ?"
    found: Sides = defaultdict(dict)
    for concept, note, side in rows(query, dataset_id, split.kind, split.seed):
        found[concept][note] = Side(side)
    return found


def add_sides(dataset_id: str, split: Split, new: Mapping[str, Mapping[str, Side]]) -> None:
    shared = {"dataset": dataset_id, **split.model_dump()}
    insert(
        "sides",
        [
            shared | {"concept": concept, "note": note, "side": side.value}
            for concept, by_note in new.items()
            for note, side in by_note.items()
        ],
    )


def add_unblinding(dataset_id: str, concept: str | None, reason: str, who: str) -> None:
    entry = Unblinding(concept=concept, reason=reason, who=who, happened_at=now())
    insert("unblindings", [{"dataset": dataset_id, **entry.model_dump()}])


def unblindings(dataset_id: str, concept: str) -> list[Unblinding]:
    """Oldest first."""
    query = """
        SELECT * EXCLUDE dataset FROM unblindings
        WHERE dataset = ? AND (concept IS NULL OR concept = ?) ORDER BY happened_at"""
    return [Unblinding(**row) for row in records(query, dataset_id, concept)]
