"""Screen: apply detectors to unlabelled notes."""

import streamlit as st

from pythia.store.screening import screening
from pythia.ui.links import next_step
from pythia.ui.screening.form import new_run_form
from pythia.ui.screening.results import show_notes, show_patients, show_trend
from pythia.ui.screening.run import offer_deletion, offer_retry, show_status
from pythia.ui.selection import choose, select
from pythia.workflows.screening.folder import RunFolder
from pythia.workflows.screening.status import run_titles, status_of
from pythia.workflows.screening.summary import summary_of
from pythia.workflows.screening.usable import standings_of, titles

NEW = "new"

st.title("Screen")
st.caption("Apply detectors to notes that nobody has labelled.")

chosen = NEW
if known := run_titles():
    left, right = st.columns([6, 1], vertical_alignment="bottom")
    chosen = choose("screening", "Run", known | {NEW: "A new run"}, left)
    right.button(
        "New run", on_click=lambda: select(screening=NEW), disabled=chosen == NEW, width="stretch"
    )
if chosen == NEW:
    new_run_form()
    st.stop()

run = screening(chosen)
status = status_of(run)
show_status(run, status)
if status.job and status.job.active:
    st.stop()

if status.screened:
    summary, names = summary_of(RunFolder(run.id)), titles(run.detectors)
    if status.finished and summary.unanswered:
        offer_retry(run, summary.unanswered)
    by_note, over_time, by_patient = st.tabs(
        ["Notes", "Over time", "Patients"], key="results section", on_change="rerun"
    )
    with by_note:
        show_notes(run, summary, names, status.finished)
    if over_time.open:
        with over_time:
            show_trend(run, summary, names)
    with by_patient:
        show_patients(run, summary)
if any(each.state != "approved" for each in standings_of(run.detectors).values()):
    st.caption("Not every detector here is approved. The results give the status of each.")

with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
    if status.screened:
        next_step("Check for drift, and audit a sample", "monitor")
    offer_deletion(run)
