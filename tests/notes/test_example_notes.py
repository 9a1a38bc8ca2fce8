import re

import pandas as pd
import pytest

from pythia.notes.catalogue import concept_for, is_known
from pythia.paths import ASSETS
from pythia.store import datasets

PREVALENCE = {
    "fatigue": 0.30,
    "cough": 0.29,
    "shortness of breath": 0.18,
    "headache": 0.12,
    "chest pain": 0.09,
    "nausea": 0.06,
    "palpitations": 0.04,
    "loss of smell": 0.02,
}
QUICK_STUDY_NOTES = 80


@pytest.fixture(scope="module")
def notes():
    return pd.read_csv(ASSETS / "example_notes.csv")


def mentions(notes, concept):
    terms = "|".join(map(re.escape, concept_for(concept).terms))
    return notes["text"].str.contains(rf"\b(?:{terms})\b", case=False)


def test_there_are_400_distinct_short_notes_with_nothing_missing(notes):
    assert list(notes) == ["note_id", "patient_id", "date", "sex", "age_group", "text", *PREVALENCE]
    assert len(notes) == notes["note_id"].nunique() == notes["text"].nunique() == 400
    assert notes.notna().all(axis=None)
    assert notes["text"].str.len().between(120, 330).all()
    assert (pd.to_datetime(notes["date"], format="%Y-%m-%d").dt.year == 2025).all()


def test_some_patients_return_with_the_same_sex_and_age_group(notes):
    patients = notes.groupby("patient_id")
    assert patients.size().value_counts().to_dict() == {1: 320, 2: 40}
    assert (patients[["sex", "age_group"]].nunique() == 1).all(axis=None)


@pytest.mark.parametrize(("concept", "prevalence"), PREVALENCE.items())
def test_each_concept_is_catalogued_and_as_common_as_intended(notes, concept, prevalence):
    assert is_known(concept)
    assert set(notes[concept]) == {0, 1}
    assert notes[concept].mean() == pytest.approx(prevalence, abs=0.01)


@pytest.mark.parametrize("concept", PREVALENCE)
def test_a_plain_term_list_both_misses_and_raises_false_alarms(notes, concept):
    assert {(1, False), (0, True)} <= set(
        zip(notes[concept], mentions(notes, concept), strict=True)
    )


@pytest.mark.parametrize("concept", ["fatigue", "cough"])
def test_the_quick_study_has_enough_positives_and_hard_cases(notes, concept):
    quick = notes.head(QUICK_STUDY_NOTES)
    present, mentioned = quick[concept] == 1, mentions(quick, concept)
    assert present.mean() == pytest.approx(0.3, abs=0.03)
    assert (present & ~mentioned).sum() >= 4
    assert (~present & mentioned).sum() >= 10


def test_the_example_is_marked_synthetic_however_it_is_imported(pythia):
    assert not pythia("import", ASSETS / "example_notes.csv").failed
    assert datasets.all_datasets()[0].synthetic
