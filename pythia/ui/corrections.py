"""Saying that a label is wrong."""

import streamlit as st

from pythia.store.studies import Study
from pythia.ui.refusals import explaining
from pythia.ui.text import plain, presenting, private_box
from pythia.workflows.corrections import (
    LABEL_WORDS,
    UNBLINDING_WARNING,
    correct_label,
    label_status,
)
from pythia.workflows.studies.titles import local_time


def wrong_label_form(study: Study, concept: str, note_id: str) -> None:
    status = label_status(study, concept, note_id)
    if change := status.correction:
        st.info(
            f"Corrected to **{LABEL_WORDS[change.present]}** by {plain(change.who)} on "
            f"{local_time(change.happened_at)}. This study keeps the label it ran with "
            f"({LABEL_WORDS[status.ran_with]}); a new study uses the correction."
        )
        private_box(change.why)
    if presenting():
        return
    wanted = status.ran_with if change else not status.ran_with
    with (
        st.expander("Take the correction back" if change else "The label is wrong"),
        st.form(f"correct {study.id} {concept} {note_id} {wanted}", border=False),
    ):
        if status.change_unblinds:
            st.warning(UNBLINDING_WARNING)
        why = st.text_input("Why?", help="Kept with the label, with your name and the time.")
        whose = "patient's " * (study.plan.concept(concept).unit == "patient")
        if st.form_submit_button(f"Change the {whose}label to {LABEL_WORDS[wanted]}"):
            with explaining():
                correct_label(study, concept, note_id, wanted, why)
                st.rerun()
