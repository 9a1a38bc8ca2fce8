"""From what annotators marked in notes to a table of labels and a table of spans."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from pythia.notes.catalogue import catalogue, is_known
from pythia.notes.reading import names
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.table import Table

_GENERIC = re.compile(
    r"signs?|symptoms?|signs?(?:or)?symptoms?|(?:clinical)?findings?|problems?|conditions?"
    r"|diseases?|disorders?|diseasedisorder|diagnosis|phenotype"
)
_UNCERTAIN = re.compile(r"uncertain|maybe|possibl|probabl|suspect|speculat|unsure|unclear|hedg")
_NOT_PRESENT = re.compile(
    r"^neg|absent|denied|^false$|^no$|^not|ruledout|family|someoneelse|hypothetical"
)
_DENIAL = re.compile(r"(?:no|not|without|denie[sd]|negative for)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    kind: str
    text: str = ""
    # None: the annotator was unsure.
    present: bool | None = True
    extent: tuple[int, int] | None = None
    # Words linked to the mark, such as the "abdominal" of a "pain".
    modifiers: tuple[str, ...] = ()
    # The answer to a yes-or-no question, which says nothing where it was skipped.
    is_answer: bool = False


@dataclass(frozen=True)
class Document:
    fields: Mapping[str, object]
    # One list for each annotator; none if nobody has read the note.
    readings: Sequence[Sequence[Mark]]


def assertion(qualifiers: Iterable[str]) -> bool | None:
    """Whether a mark with attributes such as "Negated" or "Suspected" means present."""
    keys = [names.key(qualifier) for qualifier in qualifiers]
    if any(_NOT_PRESENT.search(key) for key in keys):
        return False
    return None if any(_UNCERTAIN.search(key) for key in keys) else True


def annotated_tables(name: str, documents: Mapping[str, Document], remarks: Remarks) -> list[Table]:
    """The documents, by id, with a column for each concept; and their spans."""
    marks = [mark for d in documents.values() for reading in d.readings for mark in reading]
    by_text = any(not mark.is_answer and _is_generic(mark.kind) for mark in marks)
    asked = {mark.kind for mark in marks if mark.is_answer}
    found = {
        note_id: [_findings(reading, by_text, remarks) for reading in document.readings]
        for note_id, document in documents.items()
    }
    concepts = sorted({c for readings in found.values() for reading in readings for c in reading})
    if set(concepts) - asked:
        remarks.add("In an annotated note, a concept that is unmarked or negated counts as absent")

    rows: list[dict[str, object]] = []
    spans: list[dict[str, object]] = []
    for note_id, readings in found.items():
        row = {"note_id": note_id, **documents[note_id].fields}
        for concept in concepts:
            spoken = [r for r in readings if concept in r or concept not in asked]
            verdicts = {_verdict(reading.get(concept, ())) for reading in spoken}
            if len(verdicts) > 1:
                remarks.add("Left unlabelled where annotators disagree", f"{note_id}, {concept}")
            elif None in verdicts:
                remarks.add("Left unlabelled where marked as uncertain", f"{note_id}, {concept}")
            row[concept] = verdicts.pop() if len(verdicts) == 1 else None
            if row[concept] is None and spoken:
                row[concept] = "unlabelled"  # unlike a blank, this can never mean absent
            spans += [
                {"note_id": note_id, "concept": concept, "start": m.extent[0], "end": m.extent[1]}
                for reading in readings
                for m in reading.get(concept, ())
                if row[concept] is True and m.present and m.extent
            ]
        rows.append(row)
    tables = [Table.of(name, rows, "note")]
    return [*tables, Table.of(name, spans, "span")] if spans else tables


def _is_generic(kind: str) -> bool:
    return bool(_GENERIC.fullmatch(names.key(kind)))


def _findings(marks: Sequence[Mark], by_text: bool, remarks: Remarks) -> dict[str, list[Mark]]:
    """Marks by concept. Beside generic kinds, kinds such as Age or Dosage are not concepts."""
    findings: dict[str, list[Mark]] = {}
    for mark in marks:
        if mark.is_answer:
            concepts = [mark.kind]
        elif _is_generic(mark.kind):
            concepts = _catalogued(mark)
            if not concepts:
                remarks.add(f"Some {mark.kind} spans match nothing in the catalogue and are unused")
            if _DENIAL.match(mark.text):
                mark = Mark(mark.kind, present=False)
        elif by_text and not is_known(mark.kind):
            concepts = []
            remarks.add("Kinds of span that are not signs, symptoms or disorders are unused")
        else:
            concepts = [mark.kind]
        for concept in concepts:
            findings.setdefault(concept, []).append(mark)
    return findings


def _catalogued(mark: Mark) -> list[str]:
    text = " ".join(mark.text.split())

    def named(pattern: re.Pattern[str]) -> bool:
        # A modifier may complete a term, but a term within the modifier alone is not this mark's.
        return bool(pattern.search(text)) or any(
            pattern.search(f"{modifier} {text} in the {modifier}") and not pattern.search(modifier)
            for modifier in mark.modifiers
        )

    return [name for name, pattern in _patterns().items() if named(pattern)]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {
        concept.name: re.compile(
            rf"(?<!\w)(?:{'|'.join(map(re.escape, (concept.name, *concept.terms)))})(?!\w)",
            re.IGNORECASE,
        )
        for concept in catalogue()
    }


def _verdict(marks: Sequence[Mark]) -> bool | None:
    states = {mark.present for mark in marks}
    return True if True in states else None if None in states else False
