"""A data set's concepts: what each means, and where its labels came from.

A study keeps the concept that it ran with.
"""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import partial
from typing import Literal

from pythia.errors import BadInput
from pythia.notes.catalogue import concept_for
from pythia.notes.concept import Concept
from pythia.notes.readers import names
from pythia.store import audit, datasets, labels, studies, validations
from pythia.store.database import transaction
from pythia.workflows.datasets.split import unblind
from pythia.workflows.people import current_person

# Reasons that are stored with labels.
IMPORTED = "imported"
_SHARED = "taken from the patient's other notes"
_RESTORED = "put back as it was by note"


def add_concept(dataset_id: str, name: str) -> str:
    """Returns its name in the data set, which may have it already under another spelling."""
    name = _tidy_name(name)
    with transaction():
        if known := _spelling(dataset_id, name):
            return known
        datasets.save_concepts(dataset_id, [concept_for(name)])
        audit.record(current_person(), "concept added", dataset_id, name)
    return name


def define_concept(
    dataset_id: str,
    name: str,
    definition: str | None = None,
    terms: Iterable[str] | None = None,
    *,
    question: str | None = None,
    unit: Literal["note", "patient"] | None = None,
    least_notes: int | None = None,
) -> None:
    """Change what is given, and keep the rest."""
    with transaction():
        old = _stored(dataset_id, name)
        tidied = (" ".join(term.split()) for term in (old.terms if terms is None else terms))
        new = Concept(
            name=name,
            definition=old.definition if definition is None else definition.strip(),
            terms=tuple(dict.fromkeys(filter(None, tidied))),
            question=old.question if question is None else " ".join(question.split()),
            unit=unit or old.unit,
            least_notes=least_notes or old.least_notes,
        )
        if not new.terms:
            raise BadInput("Give at least one term: a word that a note would use for it.")
        if new == old:
            return
        datasets.save_concepts(dataset_id, [new])
        audit.record(current_person(), "definition changed", dataset_id, name)
        if (new.unit, new.least_notes) != (old.unit, old.least_notes):
            _relabel(dataset_id, new)


def rename_concept(dataset_id: str, old: str, new: str) -> str:
    """Returns the new name. A definition and terms that nobody has edited follow it."""
    new = _tidy_name(new)
    with transaction():
        concept = _unstudied(dataset_id, old, "renamed")
        if _spelling(dataset_id, new) not in (None, old):
            raise BadInput(f'These notes already have a concept called "{new}".')
        datasets.rename_concept(dataset_id, old, new)
        was, now = concept_for(old), concept_for(new)
        if (concept.definition, concept.terms) == (was.definition, was.terms):
            fresh = concept.but(name=new, definition=now.definition, terms=now.terms)
            datasets.save_concepts(dataset_id, [fresh])
        audit.record(current_person(), "concept renamed", dataset_id, new, f"It was {old}.")
    return new


def remove_concept(dataset_id: str, name: str) -> None:
    """With its labels, spans and reviews."""
    with transaction():
        _unstudied(dataset_id, name, "removed")
        datasets.remove_concept(dataset_id, name)
        audit.record(current_person(), "concept removed", dataset_id, name)


def label_origins(
    dataset_id: str, concept: str, version: int | None = None, later: Collection[str] = ()
) -> dict[str, int]:
    """How many notes' labels came from where, most first; by default, as they stand now.

    The notes in `later` count even if they got their label after that version.
    """
    found: Counter[str] = Counter()
    reasons = partial(datasets.label_reasons, dataset_id, concept, but_for=[_SHARED, _RESTORED])
    since = {note: why for note, why in reasons(None).items() if note in later} if later else {}
    for why, count in Counter((since | reasons(version)).values()).items():
        # A reviewer's reason is free text, and may quote a note.
        imported = why == IMPORTED or why.startswith(f"{IMPORTED} from ")
        found[why if imported else "given or corrected in Pythia" if why else _SHARED] += count
    return dict(found.most_common())


def share_within_patients(dataset_id: str) -> None:
    """Give each patient's label to all their notes, for the concepts that go by patient."""
    for concept in datasets.concepts(dataset_id).values():
        if concept.unit == "patient":
            _share(dataset_id, concept)


def _share(dataset_id: str, concept: Concept, unread_count: bool = False) -> None:
    """Where a patient's notes differ, they are a case if enough of them are.

    With `unread_count`, a patient has no label while their unlabelled notes could change it.
    """
    given = labels.concept_labels(dataset_id, concept.name)
    changes: dict[str, bool | None] = {}
    for notes in concept.charts(datasets.patients(dataset_id)).values():
        if known := [given[note] for note in notes if note in given]:
            unread, short = len(notes) - len(known), concept.least_notes - sum(known)
            is_open = unread_count and 0 < short <= unread
            label = None if is_open else all(known) or short <= 0
            changes |= {note: label for note in notes if given.get(note) != label}
    labels.add_labels(dataset_id, {concept.name: changes}, current_person(), _SHARED)


def _relabel(dataset_id: str, concept: Concept) -> None:
    """The notes' own labels are put back first, so that no change of unit loses them."""
    if concept.unit == "patient" and not any(datasets.patients(dataset_id).values()):
        raise BadInput(
            "These notes have no patient ids. Add a table of note and patient ids first."
        )
    before = labels.concept_labels(dataset_id, concept.name)
    own = datasets.labels_but_for(dataset_id, concept.name, _SHARED)
    labels.add_labels(dataset_id, {concept.name: own}, current_person(), _RESTORED)
    if concept.unit == "patient":
        _share(dataset_id, concept, unread_count=True)
    after = labels.concept_labels(dataset_id, concept.name)
    looks = validations.looks(dataset_id, concept.name)
    if any(before.get(n) != after.get(n) for look in looks for n in look.validation.note_ids):
        unblind(dataset_id, concept.name, "Scored labels changed with what a label is about.")


def _tidy_name(name: str) -> str:
    if not name.strip():
        raise BadInput("Choose a concept, or type its name.")
    return " ".join(name.split())


def _spelling(dataset_id: str, name: str) -> str | None:
    known = datasets.concepts(dataset_id)
    return next((each for each in known if names.key(each) == names.key(name)), None)


def _stored(dataset_id: str, name: str) -> Concept:
    if concept := datasets.concepts(dataset_id).get(name):
        return concept
    raise BadInput(f'These notes have no concept "{name}"; it may have been renamed or removed.')


def _unstudied(dataset_id: str, name: str, verb: str) -> Concept:
    own = (study for study in studies.all_studies() if study.plan.dataset == dataset_id)
    if any(name in study.plan.concepts for study in own) or datasets.has_results(dataset_id, name):
        raise BadInput(
            f'"{name}" cannot be {verb}, as results and their count of looks are kept under that '
            "name. Its question and criteria can still be changed."
        )
    return _stored(dataset_id, name)
