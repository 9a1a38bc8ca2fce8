"""Choosing the notes and detectors for a new screening run."""

import streamlit as st

from pythia.errors import BadInput
from pythia.notes.reading.choices import NO_COLUMN, RepeatedIds
from pythia.notes.reading.formats import SUFFIXES
from pythia.notes.reading.reader import Choices, Question, Source
from pythia.ui.links import nothing_yet
from pythia.ui.selection import select
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import problem
from pythia.workflows.screening import runs
from pythia.workflows.screening.sources import source_on_server
from pythia.workflows.screening.status import status_of
from pythia.workflows.screening.usable import offer

_READING = "How to read the file"
_COLUMNS = {"text": "Note text", "id": "Note id", "patient": "Patient", "date": "Date"}
_NONE = "(there is none)"
_DATE_ORDERS = {True: "3 April", False: "March 4"}
_REPEATS = {
    RepeatedIds.SEPARATE: "Keep them all",
    RepeatedIds.JOIN: "Join neighbouring rows",
    RepeatedIds.FIRST: "Keep the first",
}


def new_run_form() -> None:
    offered = offer(st.session_state.get("selected study") or st.query_params.get("study"))
    if not offered.titles:
        nothing_yet("There is no detector to screen with yet.", "Start a study", "new_study")
    chosen = st.multiselect(
        "Detectors",
        list(offered.titles),
        offered.suggested,
        format_func=offered.titles.__getitem__,
        help="A draft may be used, and the results say so.",
    )
    left, right = st.columns(2, gap="medium")
    upload = left.file_uploader("Upload the notes", type=list(SUFFIXES))
    path = right.text_input(
        "Or, for a large file, its path on the computer that runs Pythia",
        disabled=upload is not None,
        help="CSV, JSON Lines and Parquet files may be of any size. Labels are not needed.",
    )
    choices = _reading_choices()
    if not st.button("Read the notes and estimate the time", type="primary"):
        return
    try:
        if upload is None and not path.strip():
            raise BadInput("Upload the notes, or give their path.")
        with st.spinner("Looking at the file"):
            source = (
                Source(upload.name, upload.getvalue())
                if upload
                else source_on_server(path, department=signed_in_person() is not None)
            )
            run = runs.open_run(source, choices, chosen)
    except Question as question:
        problem(f'{question.doubt} Correct the file, or settle it under "{_READING}".')
    except BadInput as error:
        problem(str(error))
    else:
        if status_of(run).intake is None:
            runs.start(run, runs.Task(step="estimate"))
        select(screening=run.id)
        st.rerun()


def _reading_choices() -> Choices:
    with st.expander(_READING):
        columns = {}
        for place, (role, label) in zip(st.columns(len(_COLUMNS)), _COLUMNS.items(), strict=True):
            name = place.selectbox(
                f"{label} column",
                [] if role == "text" else [_NONE],
                index=None,
                placeholder="Guessed, or type its name",
                accept_new_options=True,
            )
            columns[role] = NO_COLUMN if name == _NONE else name
        left, right = st.columns(2)
        day_first = left.selectbox(
            "03/04/2024 means", list(_DATE_ORDERS), None, _DATE_ORDERS.__getitem__
        )
        repeated = right.selectbox(
            "Different texts under one id", list(_REPEATS), None, _REPEATS.__getitem__
        )
    return Choices.model_validate(columns | {"day_first": day_first, "repeated_ids": repeated})
