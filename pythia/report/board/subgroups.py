"""Results by subgroup, with no small cell and none that subtraction could give back.

Blanking single cells is not enough: the 2×2 tables give each column's total, and one concept's
rows give the group sizes for the next. So small groups are merged once for all concepts, and a
breakdown is shown whole or not at all.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from pythia.notes.corpus import Note
from pythia.stats.counts import Call
from pythia.stats.evaluation import Evaluation
from pythia.stats.rates import Rates
from pythia.stats.strata import Weights

# The fewest patients behind any count of notes with, or without, a concept.
SMALLEST_CELL = 11
MERGED = "All other groups"
_MISSING = "Not recorded"


class _Answer(NamedTuple):
    note: str
    patient: int
    present: bool
    call: Call
    weight: float


@dataclass(frozen=True)
class Breakdown:
    # Several: concepts that are too rare to be shown alone, taken together.
    concepts: tuple[str, ...]
    # By group. None: suppressed.
    rates: dict[str, Rates] | None


@dataclass(frozen=True)
class SubgroupTable:
    column: str
    # Empty if the column does not have two groups that are large enough.
    breakdowns: list[Breakdown]


def subgroup_tables(
    results: Mapping[str, Evaluation], notes: Sequence[Note]
) -> list[SubgroupTable]:
    answers = {concept: _answers(each) for concept, each in results.items()}
    patients = {each.note: each.patient for found in answers.values() for each in found}
    validated = [note for note in notes if note.id in patients]
    tables = []
    for column in dict.fromkeys(column for note in validated for column in note.subgroups):
        given = {note.id: note.subgroups.get(column) or _MISSING for note in validated}
        group_of = _merge_small_groups(given, patients)
        comparable = len(set(group_of.values())) > 1
        tables.append(SubgroupTable(column, _breakdowns(answers, group_of) if comparable else []))
    return tables


def _answers(rows: Evaluation) -> list[_Answer]:
    weights = rows.weights.rows if rows.weights else repeat(1.0)
    return list(map(_Answer, rows.note_ids, rows.clusters, rows.truth, rows.calls, weights))


def _merge_small_groups(group_of: Mapping[str, str], patients: Mapping[str, int]) -> dict[str, str]:
    members = defaultdict(set)
    for note, group in group_of.items():
        members[group].add(patients[note])
    merged: set[str] = set()
    pooled: set[int] = set()
    for group in sorted(members, key=lambda name: (len(members[name]), name)):
        if len(members[group]) < SMALLEST_CELL or 0 < len(pooled) < SMALLEST_CELL:
            merged.add(group)
            pooled |= members[group]
    return {note: MERGED if group in merged else group for note, group in group_of.items()}


def _breakdowns(
    answers: Mapping[str, list[_Answer]], group_of: Mapping[str, str]
) -> list[Breakdown]:
    alone = {concept: _by_group(found, group_of) for concept, found in answers.items()}
    shown = [Breakdown((concept,), rates) for concept, rates in alone.items() if rates]
    if rest := tuple(concept for concept, rates in alone.items() if not rates):
        together = [each for concept in rest for each in answers[concept]]
        shown.append(Breakdown(rest, _by_group(together, group_of)))
    return shown


def _by_group(answers: Sequence[_Answer], group_of: Mapping[str, str]) -> dict[str, Rates] | None:
    names = sorted(set(group_of.values()), key=lambda name: (name == MERGED, name))
    groups = {name: [each for each in answers if group_of[each.note] == name] for name in names}
    cells = (
        {each.patient for each in members if each.present is present}
        for members in groups.values()
        for present in (True, False)
    )
    if min(map(len, cells)) < SMALLEST_CELL:
        return None
    return {name: _rates(members) for name, members in groups.items()}


def _rates(answers: Sequence[_Answer]) -> Rates:
    _, patients, truth, calls, weights = zip(*answers, strict=True)
    return Rates(
        truth, calls, patients, Weights.for_any_calls(weights) if max(weights) > 1 else None
    )
