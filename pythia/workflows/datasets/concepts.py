"""Adding a concept to a data set, and saying what it means. A study keeps the one it ran with."""

from collections.abc import Iterable

from pythia.errors import BadInput
from pythia.notes.catalogue import concept_for
from pythia.notes.concept import Concept
from pythia.notes.reading import names
from pythia.store import audit, datasets
from pythia.store.database import transaction
from pythia.workflows.people import current_person


def add_concept(dataset_id: str, name: str) -> str:
    """Returns its name in the data set, which may have it already under another spelling."""
    name = " ".join(name.split())
    if not name:
        raise BadInput("Choose a sign or symptom, or type its name.")
    with transaction():
        for known in datasets.concepts(dataset_id):
            if names.key(known) == names.key(name):
                return known
        datasets.save_concepts(dataset_id, [concept_for(name)])
        audit.record(current_person(), "concept added", dataset_id, name)
    return name


def define_concept(dataset_id: str, name: str, definition: str, terms: Iterable[str]) -> None:
    tidied = tuple(dict.fromkeys(" ".join(term.split()) for term in terms if term.strip()))
    if not tidied:
        raise BadInput("Give at least one term: a word that a note would use for it.")
    concept = Concept(name=name, definition=definition.strip(), terms=tidied)
    with transaction():
        if datasets.concepts(dataset_id)[name] != concept:
            datasets.save_concepts(dataset_id, [concept])
            audit.record(current_person(), "definition changed", dataset_id, name)
