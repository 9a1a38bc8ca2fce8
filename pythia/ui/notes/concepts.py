"""A data set's concepts: how often each is present, and what each means."""

from collections.abc import Mapping

import pandas as pd
import streamlit as st

from pythia.notes.catalogue import catalogue
from pythia.notes.concept import Concept
from pythia.report.wording import percent
from pythia.stats.prevalence import below_floor
from pythia.store import datasets
from pythia.store.datasets import Dataset
from pythia.ui.refusals import explaining, save_button
from pythia.ui.selection import choose_concept, select
from pythia.ui.text import presenting
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.datasets.concepts import add_concept, define_concept
from pythia.workflows.datasets.importing import Tally


def tally_table(tallies: Mapping[str, Tally]) -> None:
    table = pd.DataFrame(
        {
            "Concept": concept,
            "Present": tally.present,
            "Absent": tally.absent,
            "Unlabelled": tally.unlabelled,
            "Prevalence": percent(tally.prevalence),
            "Caution": _caution(tally),
        }
        for concept, tally in tallies.items()
    )
    prevalence = st.column_config.TextColumn(
        alignment="right",
        help="Among the labelled notes. The Label page offers likely cases first, so this runs "
        "high while notes are still unlabelled.",
    )
    st.dataframe(
        table if table["Caution"].any() else table.drop(columns="Caution"),
        hide_index=True,
        column_config={"Prevalence": prevalence},
    )


def concept_editor(dataset: Dataset) -> None:
    concepts = datasets.concepts(dataset.id)
    with st.expander("Edit definitions and terms, or add a concept", expanded=not concepts):
        st.caption(
            "Definitions and terms start from a catalogue that a language model wrote: check them "
            "against your own practice. A study keeps those it ran with."
        )
        editing, adding = st.columns([2, 1], gap="large") if concepts else (None, st.container())
        with adding, explaining():
            _adding_form(dataset)
        if editing:
            with editing, explaining():
                _definition_form(dataset, concepts[choose_concept(list(concepts))])


def _caution(tally: Tally) -> str:
    if tally.prevalence is None:
        return "No labels yet"
    if not (tally.present and tally.absent):
        return f"None {'absent' if tally.present else 'present'} yet"
    return "Rare: under 5 %" if below_floor(tally.prevalence) else ""


def _adding_form(dataset: Dataset) -> None:
    with st.form("add concept", clear_on_submit=True, border=False):
        name = st.selectbox(
            "New concept",
            sorted(concept.name for concept in catalogue()),
            index=None,
            placeholder="Choose one, or type your own",
            accept_new_options=True,
        )
        if st.form_submit_button("Add concept"):
            select(concept=add_concept(dataset.id, name or ""))
            st.rerun()


def _definition_form(dataset: Dataset, concept: Concept) -> None:
    if presenting() and Disclosure(dataset.id).masked_concept(concept) != concept:
        st.info("Hidden in presentation mode: the definition or a term holds text from a note.")
        return
    form = f"define {dataset.id} {concept.name}"
    definition, terms = (f"{form} {concept.fingerprint()} {box}" for box in ("definition", "terms"))

    def save() -> None:
        typed = st.session_state
        define_concept(dataset.id, concept.name, typed[definition], typed[terms].splitlines())

    with st.form(form, border=False):
        left, right = st.columns([3, 2])
        left.text_area("What counts as present", concept.definition, height=160, key=definition)
        right.text_area("Terms, one a line", "\n".join(concept.terms), height=160, key=terms)
        save_button(form, save)
