"""Sending our detector out, and comparing the counts that come back."""

import streamlit as st

from pythia.errors import BadInput
from pythia.store.sites import SharedDetector
from pythia.ui.exports import show_figure
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose, choose_study_and_concept
from pythia.ui.sites.files import offer_file, upload_box
from pythia.ui.text import plain, problem
from pythia.workflows.sites import sharing, showing


def show_ours() -> None:
    study, concept = choose_study_and_concept()
    if not (titles := sharing.detector_titles(study.id, concept)):
        nothing_yet("This study has no validated detector yet.", "Follow the study", "live")
    sent = choose("sent", "Detector", titles, None) if len(titles) > 1 else next(iter(titles))
    found = sharing.comparison(sent)
    if len(found.lines) > 1:
        show_figure(showing.sites_forest(found.lines), "sites")
        st.dataframe(showing.sites_table(found.lines), hide_index=True)
        for line in found.lines:
            if line.cautions:
                st.caption(plain(f"{line.site}: {line.cautions}."))
    send, collect = st.columns(2, gap="large")
    with send:
        _offer_detector(found.shared)
    with collect:
        st.subheader("2. Add the counts that come back")
        upload_box("Counts files from other sites, to plot beside your own validation")
    next_step("Screen notes with it", "screen")


def _offer_detector(shared: SharedDetector) -> None:
    st.subheader("1. Send the detector")
    try:
        content = sharing.detector_file(shared)
    except BadInput as error:
        problem(str(error))
        return
    st.caption(f"Detector {shared.id} ({shared.standing}). The check found no patient text in it.")
    name = sharing.file_name(shared, "detector")
    offer_file("Download the detector", name, content, shared.built_on)
