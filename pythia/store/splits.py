"""Each note's partition, and the record of every time that protection was given up."""

import datetime
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import AfterValidator

from pythia.notes.concept import Concept
from pythia.notes.corpus import Partition
from pythia.notes.split import RANDOM_KINDS, checked_kind
from pythia.stats.evaluation import Unit
from pythia.stats.strata import Stratum, covered, cut
from pythia.store.database import insert, now, records, rows
from pythia.values import Value

# "shared", "per-concept", or what is held out: "from=2024-06-01", "hospital=North".
SplitKind = Annotated[str, AfterValidator(checked_kind)]
# By concept, then by note. A shared split has the one key SHARED.
Partitions = dict[str, dict[str, Partition]]
SHARED = ""


class Split(Value):
    kind: SplitKind = "shared"
    seed: int = 0

    @property
    def is_random(self) -> bool:
        return self.kind in RANDOM_KINDS

    @property
    def description(self) -> str:
        column, _, value = self.kind.partition("=")
        if self.is_random:
            how = "once for all concepts" if self.kind == "shared" else "anew for each concept"
            return f"Notes were split at random (seed {self.seed}), {how}."
        part = f"dated {value} or later" if column == "from" else f"whose {column} is {value}"
        return f"Notes {part} were held out for validation, with their patients."


class ValidationSample(Value):
    """Validation notes, or patients, drawn by the scores of a frozen detector."""

    split: Split
    detector: str
    # Each with all its members in the order of their lots, and how many are to be labelled.
    strata: tuple[Stratum, ...]
    goals: tuple[int, ...]
    unit: Unit = "note"

    @property
    def drawn(self) -> list[Stratum]:
        return cut(self.strata, self.goals)

    def counting(self, labelled: Collection[str]) -> list[str]:
        """Those that were drawn; none until every stratum has a label."""
        drawn = {chart for stratum in self.drawn for chart in stratum.drawn}
        return [c for c in labelled if c in drawn] if covered(self.drawn, set(labelled)) else []


class Unblinding(Value):
    concept: str | None
    reason: str
    who: str
    happened_at: datetime.datetime


def splits(dataset_id: str) -> list[Split]:
    """In the order made."""
    query = "SELECT kind, seed FROM splits WHERE dataset = ? ORDER BY dealt_at"
    return [Split(**row) for row in records(query, dataset_id)]


def add_split(dataset_id: str, split: Split) -> None:
    insert("splits", [{"dataset": dataset_id, "dealt_at": now(), **split.model_dump()}])


def partitions(dataset_id: str, split: Split) -> Partitions:
    query = "SELECT concept, note, side FROM sides WHERE dataset = ? AND kind = ? AND seed = ?"
    found: Partitions = defaultdict(dict)
    for concept, note, partition in rows(query, dataset_id, split.kind, split.seed):
        found[concept][note] = Partition(partition)
    return found


def add_partitions(
    dataset_id: str, split: Split, new: Mapping[str, Mapping[str, Partition]]
) -> None:
    shared = {"dataset": dataset_id, **split.model_dump()}
    insert(
        "sides",
        [
            shared | {"concept": concept, "note": note, "side": partition.value}
            for concept, by_note in new.items()
            for note, partition in by_note.items()
        ],
    )


def add_sample(dataset_id: str, concept: str, sample: ValidationSample) -> None:
    row = {"dataset": dataset_id, "concept": concept, "detector": sample.detector}
    insert("validation_samples", [row | {"sample": sample.model_dump_json(), "drawn_at": now()}])


def sample(dataset_id: str, concept: Concept, split: Split) -> ValidationSample | None:
    """The latest that was drawn on this split, and of this unit."""
    query = """
        SELECT sample FROM validation_samples
        WHERE dataset = ? AND concept = ? AND json(sample -> 'split') = json(?)
            AND coalesce(sample ->> 'unit', 'note') = ?
        ORDER BY drawn_at DESC LIMIT 1"""
    found = rows(query, dataset_id, concept.name, split.model_dump_json(), concept.unit)
    return ValidationSample.model_validate_json(found[0][0]) if found else None


def add_unblinding(dataset_id: str, concept: str | None, reason: str, who: str) -> None:
    entry = Unblinding(concept=concept, reason=reason, who=who, happened_at=now())
    insert("unblindings", [{"dataset": dataset_id, **entry.model_dump()}])


def unblindings(dataset_id: str, concept: str) -> list[Unblinding]:
    """Oldest first."""
    query = """
        SELECT * EXCLUDE dataset FROM unblindings
        WHERE dataset = ? AND (concept IS NULL OR concept = ?) ORDER BY happened_at"""
    return [Unblinding(**row) for row in records(query, dataset_id, concept)]
