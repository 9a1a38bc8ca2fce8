"""Monitor: whether screened notes have drifted from validation, and what an audit finds."""

import streamlit as st

from pythia.report.drift import drift_table, drift_text
from pythia.report.figures.flag_rates import against_validation
from pythia.store.screening import screening
from pythia.ui.exports import show_figure
from pythia.ui.links import go_to, nothing_yet
from pythia.ui.screening.auditing import show_audit
from pythia.ui.selection import choose, select
from pythia.workflows.monitoring.comparing import drift_of
from pythia.workflows.screening.status import run_titles, status_of
from pythia.workflows.screening.usable import titles
from pythia.workflows.sites.sharing import study_of

st.title("Monitor")
st.caption(
    "See whether a detector's notes have changed since validation, and if it is still right."
)

if not (known := run_titles()):
    nothing_yet("No notes have been screened yet.", "Screen some notes", "screen")
left, right = st.columns(2)
run = screening(choose("screening", "Run", known, left))
detector = choose("detector", "Detector", titles(run.detectors), right)
if not status_of(run).finished:
    nothing_yet("This run has not finished screening.", "See where it stands", "screen")

drift = drift_of(run, detector)
moved = [month.name for month in drift.months if month.moved]
if drift.validation is None:
    st.info("No study here has validated this detector, so there is nothing to compare it with.")
else:
    verdict = st.warning if drift.whole.moved or moved else st.info
    verdict(drift_text(drift.validation, drift.whole, drift.months))

this_run, by_month, audit = st.tabs(
    ["Against validation", "Month by month", "Audit"], key="monitor section", on_change="rerun"
)
with this_run:
    batches = [drift.whole._replace(name="This run"), *drift.other_runs]
    st.dataframe(drift_table(drift.validation, batches), hide_index=True)
    st.caption(
        "If the labelled notes were picked for being likely cases, a lower flag rate is to be "
        "expected. Other runs of this detector are listed too."
    )
if by_month.open:
    months = {month.name: month.profile for month in drift.months}
    with by_month:
        show_figure(against_validation(months, moved, drift.validation), "flag rate by month")
        if months:
            with st.expander("Each month in numbers"):
                st.dataframe(drift_table(drift.validation, drift.months), hide_index=True)
with audit:
    show_audit(run, detector)

if (study := study_of(detector)) and st.button("Keep or retire the detector"):
    select(study=study, concept=run.detectors[detector])
    go_to("approve")
