import tomllib

import pytest

from pythia.notes.catalogue import catalogue, concept_for, is_known, readable
from pythia.paths import ASSETS

BY_NAME = {concept.name: concept for concept in catalogue()}


def test_the_catalogue_is_at_least_as_wide_as_the_papers_study():
    assert len(catalogue()) >= 72


def test_definitions_are_one_short_sentence():
    for concept in catalogue():
        assert 8 <= len(concept.definition.split()) <= 16, concept.name
        assert concept.definition.endswith(".") and ". " not in concept.definition, concept.name


def test_terms_include_the_name_and_never_repeat():
    for concept in catalogue():
        assert concept.name in concept.terms
        assert len({term.strip().casefold() for term in concept.terms}) == len(concept.terms)


def test_every_name_and_alias_leads_to_its_own_entry():
    tables = tomllib.loads((ASSETS / "catalogue.toml").read_text(encoding="utf-8"))
    for name, table in tables.items():
        for alias in (name, *table["aliases"]):
            assert concept_for(alias).definition == table["definition"], alias


@pytest.mark.parametrize(
    ("column", "entry"),
    [
        ("SOB", "shortness of breath"),
        ("dyspnea", "shortness of breath"),
        ("Dyspnoea (SOB)", "shortness of breath"),
        ("shortness_of_breath", "shortness of breath"),
        ("hasShortnessOfBreath", "shortness of breath"),
        ("label_has_CHEST-PAIN", "chest pain"),
        ("Pain (chest)", "chest pain"),
        ("pain (any site)", "pain"),
        (" [Fever] ", "fever"),
        ("Fever? (0/1)", "fever"),
        ("fever/pyrexia", "fever"),
        ("diarrhea_present", "diarrhoea"),
        ("loss of taste or smell", "loss of smell or taste"),
    ],
)
def test_a_column_gets_its_entry_and_keeps_its_own_name(column, entry):
    assert is_known(column)
    assert concept_for(column) == BY_NAME[entry].model_copy(update={"name": column})


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [
        ("nausea or vomiting", "nausea", "vomiting"),
        ("Nausea_and_Vomiting", "nausea", "vomiting"),
        ("fever/chills", "fever", "chills"),
        ("fever and/or chills", "fever", "chills"),
        ("joint pain or swelling", "joint pain", "joint swelling"),
        ("neck or back pain", "neck pain", "back pain"),
    ],
)
def test_a_name_made_of_known_parts_merges_them(column, first, second):
    merged = concept_for(column)
    assert set(merged.terms) == {*BY_NAME[first].terms, *BY_NAME[second].terms}
    assert BY_NAME[first].definition in merged.definition
    assert BY_NAME[second].definition in merged.definition


@pytest.mark.parametrize(
    "column",
    [
        "no_fever",
        "history_of_cough",
        "cough (chronic)",
        "fever (cough)",
        "fever or hiccups",
        "neck pain or swelling",
        "hypertention",
        "fever>39",
        "咳嗽",
        "___",
    ],
)
def test_a_name_that_only_resembles_an_entry_is_unknown(column):
    assert not is_known(column)
    assert concept_for(column).definition == ""
    assert all(concept_for(column).terms)


def test_an_unknown_concept_starts_from_its_name():
    concept = concept_for("has_Restless_Legs")
    assert (concept.name, concept.terms) == ("has_Restless_Legs", ("restless legs",))


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("shortness_of_breath", "shortness of breath"),
        ("has_sob", "shortness of breath"),
        ("DYSPNEA", "dyspnea"),
        ("ChestPain", "chest pain"),
        ("SOB/cough", "shortness of breath or cough"),
        ("Nausea & vomiting", "nausea and vomiting"),
        ("COVID-19_Exposure", "COVID-19 exposure"),
        ("raised_HbA1c", "raised HbA1c"),
        ("label", "label"),
    ],
)
def test_a_name_is_made_fit_for_a_sentence(column, words):
    assert readable(column) == words
