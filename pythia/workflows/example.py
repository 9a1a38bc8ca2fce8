"""The synthetic, model-written example notes, and the finished study of them that is shipped."""

import os
from pathlib import Path

from pythia.notes.catalogue import concept_for
from pythia.notes.corpus import Corpus
from pythia.notes.readers.reader import Source, read_corpus
from pythia.optimize.search import Rules
from pythia.paths import ASSETS, home
from pythia.stats.evaluation import SEED
from pythia.store import datasets, validations
from pythia.store.database import transaction
from pythia.store.datasets import Dataset
from pythia.store.studies import Study
from pythia.workflows.datasets.backups import restore
from pythia.workflows.datasets.imports import import_corpus

EXAMPLE_NOTES = ASSETS / "example_notes.csv"
EXAMPLE_STUDY = ASSETS / "example_study.zip"
QUICK_NOTES = 60
QUICK_CONCEPT = "medication side effects"
# The catalogue has none for these, and a lexicon of the name alone would be too easily beaten.
_TERMS = {
    "medication side effects": (
        *("side effect", "side effects", "adverse effect", "adverse effects", "reaction"),
        *("intolerance", "induced", "toxicity", "drug rash", "drug fever", "attributed to"),
    ),
    "medication non-adherence": (
        *("non-adherent", "non-compliant", "missed", "misses", "forgot", "forgets", "skips"),
        *("skipped", "skipping", "stopped", "ran out", "refused", "not taking", "gave up"),
    ),
}


def example_corpus() -> Corpus:
    return read_corpus([Source.at(EXAMPLE_NOTES)]).corpus


def import_example() -> Dataset:
    return _imported(example_corpus(), "Example notes")


def import_quick_example() -> Dataset:
    """Few enough notes for a first study to take minutes, and hard enough for it to have rounds."""
    example = example_corpus()
    notes, given = example.notes[:QUICK_NOTES], example.labels[QUICK_CONCEPT]
    labels = {QUICK_CONCEPT: {note.id: given[note.id] for note in notes}}
    return _imported(Corpus(notes, labels), "Quick example")


def usual_rules(dataset: Dataset) -> Rules:
    """A study of the quick example has one round, unless its user asks for more."""
    return Rules(max_rewrites=1) if dataset.synthetic and dataset.notes == QUICK_NOTES else Rules()


def restore_example_once() -> None:
    """PYTHIA_EXAMPLE_STUDY names another backup to start with or, if it is empty, none."""
    file = Path(os.environ.get("PYTHIA_EXAMPLE_STUDY", EXAMPLE_STUDY))
    offered = home() / "example.offered"
    if file.is_file() and not offered.exists():
        try:
            with file.open("rb") as content:
                restore(content)
        finally:
            offered.touch()


def opening_concept(study: Study) -> str | None:
    """The one whose validation error fell most, of those that kept a question of the model's.

    Only for an illustration: a study of real notes must not open on its luckiest result.
    """
    if not datasets.dataset(study.plan.dataset).synthetic:
        return None
    gains = {
        concept: look.validation.counts.weighted_accuracy(look.detector.weight)
        - look[SEED].validation.counts.weighted_accuracy(look.detector.weight)
        for concept, look in validations.current_looks(study.id).items()
        if SEED in look.results and any(q.author == "model" for q in look.detector.questions)
    }
    return max((name for name in gains if gains[name] > 0), key=gains.__getitem__, default=None)


def _imported(corpus: Corpus, name: str) -> Dataset:
    with transaction():
        dataset = import_corpus(corpus, name, synthetic=True)
        unedited = [c for c in datasets.concepts(dataset.id).values() if c == concept_for(c.name)]
        datasets.save_concepts(
            dataset.id, [each.but(terms=_TERMS.get(each.name, each.terms)) for each in unedited]
        )
    return dataset
