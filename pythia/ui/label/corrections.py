"""Saying that a label is wrong, and seeing the results after such corrections."""

from collections.abc import Iterator

import pandas as pd
import streamlit as st

from pythia.notes.catalogue import readable
from pythia.report.spreadsheet import csv_bytes
from pythia.report.wording import METRIC_NAMES, counted, rate_text
from pythia.stats.rates import rates_of
from pythia.stats.results import Method
from pythia.store.studies import Study
from pythia.ui.exports import download
from pythia.ui.refusals import explaining
from pythia.ui.text import plain, presenting, private_box
from pythia.workflows.labelling.changing import LABEL_WORDS, UNBLINDING_WARNING
from pythia.workflows.labelling.corrections import (
    CorrectedSample,
    correct_label,
    corrected_samples,
    label_standing,
)
from pythia.workflows.studies.results import StudyResults
from pythia.workflows.studies.titles import local_time

_COMPARED = (Method.PYTHIA, Method.LEXICON, Method.BERT)


def wrong_label_form(study: Study, concept: str, note_id: str) -> None:
    standing = label_standing(study, concept, note_id)
    if change := standing.correction:
        st.info(
            f"Corrected to **{LABEL_WORDS[change.present]}** by {plain(change.who)} on "
            f"{local_time(change.happened_at)}. This study keeps the label it ran with "
            f"({LABEL_WORDS[standing.ran_with]}); a new study uses the correction."
        )
        private_box(change.why)
    if presenting():
        return
    wanted = standing.ran_with if change else not standing.ran_with
    with (
        st.expander("Take the correction back" if change else "The label is wrong"),
        st.form(f"correct {study.id} {concept} {note_id} {wanted}", border=False),
    ):
        if standing.change_unblinds:
            st.warning(UNBLINDING_WARNING)
        why = st.text_input("Why?", help="Kept with the label, with your name and the time.")
        if st.form_submit_button(f"Change the label to {LABEL_WORDS[wanted]}"):
            with explaining():
                correct_label(study, concept, note_id, wanted, why)
                st.rerun()


def show_corrected_results(found: StudyResults) -> None:
    if not (samples := corrected_samples(found)):
        return
    st.subheader("After label corrections (unblinded)")
    st.caption(
        f"{counted(sum(each.changed for each in samples), 'label')} changed after this study "
        "ran. Labels tend to be checked only where a detector disagreed with them, which flatters "
        "it, so the original figures remain the study's result."
    )
    table = pd.DataFrame(
        row
        for each in samples
        for method in _COMPARED
        if method in each.original.calls
        for row in _rows(each, method, found.names[method])
    )
    st.dataframe(table, hide_index=True)
    download(
        "Download these figures",
        f"corrected-unblinded-{found.study.id}.csv",
        lambda: csv_bytes(table),
        found.study.plan.dataset,
    )


def _rows(change: CorrectedSample, method: Method, name: str) -> Iterator[dict[str, str]]:
    versions = {
        "Original": change.original,
        f"Unblinded, {change.changed:,} changed": change.corrected,
    }
    for version, sample in versions.items():
        rates = rates_of(sample, method)
        yield {
            "Concept": readable(change.concept),
            "Notes": change.side.capitalize(),
            "Method": name,
            "Labels": version,
            **{heading: rate_text(rates[metric]) for metric, heading in METRIC_NAMES.items()},
        }
