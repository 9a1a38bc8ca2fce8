import re
import zipfile

import pandas as pd
import pytest

from pythia.store import datasets, studies, trials, validations
from pythia.workflows import example
from pythia.workflows.datasets.concepts import define_concept
from pythia.workflows.studies.mistakes import mistakes_of
from tests.support.pages import labelled, open_app

COMMON = ["medication side effects", "medication non-adherence", "cough", "fever"]


@pytest.fixture(scope="module")
def notes():
    return pd.read_csv(example.EXAMPLE_NOTES)


@pytest.fixture
def shipped(monkeypatch):
    monkeypatch.delenv("PYTHIA_EXAMPLE_STUDY")
    example.restore_example_once()
    [study] = studies.all_studies()
    return study


def test_the_notes_are_distinct_and_whole_and_some_patients_return(notes):
    assert len(notes) == notes["note_id"].nunique() == notes["text"].nunique() == 316
    assert notes.notna().all(axis=None)
    assert notes["patient_id"].duplicated().any()
    assert (notes.groupby("patient_id")[["sex", "age_group"]].nunique() == 1).all(axis=None)


def test_each_common_concept_has_enough_cases_and_defeats_a_plain_term_list(notes):
    concepts = datasets.concepts(example.import_example().id)
    for name in COMMON:
        terms = "|".join(map(re.escape, concepts[name].terms))
        mentioned = notes["text"].str.contains(rf"\b(?:{terms})\b", case=False)
        assert notes[name].mean() == pytest.approx(0.3, abs=0.02)
        assert {(1, False), (1, True), (0, True)} <= set(zip(notes[name], mentioned, strict=True))


def test_loading_the_example_again_keeps_terms_that_were_edited():
    dataset = example.import_quick_example()
    define_concept(dataset.id, example.QUICK_CONCEPT, terms=["ADR"])
    example.import_quick_example()
    assert datasets.concepts(dataset.id)[example.QUICK_CONCEPT].terms == ("ADR",)


def test_the_example_is_marked_synthetic_however_it_is_imported(pythia):
    assert not pythia("import", example.EXAMPLE_NOTES).failed
    assert datasets.all_datasets()[0].synthetic


def test_the_quick_example_is_offered_with_one_round(ollama):
    app = labelled(open_app("notes").button, "Try the quick example").click().run()
    assert labelled(app.multiselect, "What to detect").value == [example.QUICK_CONCEPT]
    assert labelled(app.number_input, "Most rounds").value == 1


def test_the_shipped_study_is_current_and_has_all_three_methods_and_critiques(shipped):
    assert shipped.plan.dataset == example.import_example().id
    assert "answers.jsonl" not in zipfile.ZipFile(example.EXAMPLE_STUDY).namelist()
    looks = validations.current_looks(shipped.id)
    assert looks.keys() == set(shipped.plan.concepts)
    for concept, look in looks.items():
        assert {"pythia", "lexicon", "bert"} <= look.results.keys()
        assert not look.detector.outdated, "Make it again: see assets/README.md"
        assert (look.number, look.exploratory) == (1, False)
        history = trials.history(shipped.id, concept)
        assert all(m.critique.explanation for m in mistakes_of(shipped, history, history.best)[:1])


def test_it_opens_on_a_concept_that_the_models_questions_improved(shipped):
    assert example.opening_concept(shipped) == example.QUICK_CONCEPT


def test_the_app_calls_the_shipped_study_an_illustration(shipped):
    assert (
        "an illustration, not evidence" in labelled(open_app("live").selectbox, "Study").options[0]
    )
