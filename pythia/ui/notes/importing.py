"""The last step of an import: what was read, and where to store it."""

import streamlit as st

from pythia.notes.reading.reader import Reading
from pythia.report.wording import counted
from pythia.store import datasets
from pythia.ui.notes.concepts import tally_table
from pythia.ui.notes.uploading import clear_uploads
from pythia.ui.refusals import explaining
from pythia.ui.selection import select
from pythia.ui.text import plain
from pythia.workflows.datasets.adding import add_to_dataset
from pythia.workflows.datasets.importing import import_corpus, tallies
from pythia.workflows.studies.titles import dataset_title

_OUTCOME = "import outcome"
_NEW = ""


def confirm_import(reading: Reading, file_name: str) -> None:
    corpus = reading.corpus
    notes = counted(len(corpus.notes), "note")
    st.subheader(f"Ready: {notes}, {counted(len(corpus.labels), 'concept')}")
    if reading.remarks:
        st.info("\n".join(f"- {plain(remark)}" for remark in reading.remarks))
    if corpus.labels:
        tally_table(tallies(corpus))

    known = {each.id: each for each in datasets.all_datasets()}
    places = {_NEW: "As a new data set"} | {
        each.id: f"Add to {dataset_title(each)}" for each in known.values() if not each.synthetic
    }
    where, naming, action = st.columns([2, 2, 1], vertical_alignment="bottom")
    into = where.selectbox("Store them", list(places), format_func=places.__getitem__)
    name = naming.text_input("Name", file_name, disabled=into != _NEW).strip() or file_name
    if not action.button(f"Import {notes}", type="primary", width="stretch"):
        return
    with explaining():
        if into == _NEW:
            dataset = import_corpus(corpus, name)
            told = "These notes were already here." if dataset.id in known else f"Imported {notes}."
        else:
            addition = add_to_dataset(into, reading)
            dataset, told = addition.dataset, " ".join(addition.remarks)
        st.session_state[_OUTCOME] = told
        select(dataset=dataset.id)
        clear_uploads()
        st.rerun()


def show_outcome() -> None:
    place = st.empty()  # always there, or an open panel below would close when the message goes
    if told := st.session_state.pop(_OUTCOME, None):
        place.success(plain(told))
