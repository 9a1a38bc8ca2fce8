"""Compare: which method to trust for which concept, and how sure that is."""

import streamlit as st

from pythia.ui.compare.bert import show_bert
from pythia.ui.compare.corrected import show_corrected_results
from pythia.ui.compare.methods import (
    show_arrows,
    show_basis,
    show_counts,
    show_differences,
    show_projection,
)
from pythia.ui.compare.patterns import show_rarity, show_studies, show_trajectory
from pythia.ui.compare.verdicts import show_verdicts
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose_study
from pythia.ui.text import plain
from pythia.workflows.studies.comparing import Comparison
from pythia.workflows.studies.results import study_results
from pythia.workflows.studies.status import unfinished_jobs
from pythia.workflows.studies.titles import model_title


def show_overview(comparison: Comparison) -> None:
    show_verdicts(comparison)
    for name, reason in comparison.study.plan.left_out.items():
        st.caption(plain(f"Left out {name}: {reason}"))
    show_corrected_results(comparison.found)
    show_arrows(comparison)


SECTIONS = {
    "Verdicts": show_overview,
    "Counts": show_counts,
    "Differences": show_differences,
    "What decides": show_basis,
    "In your clinic": show_projection,
    "Rare concepts": show_rarity,
    "Rewrites": show_trajectory,
    "Other studies": show_studies,
    "BERT": show_bert,
}

st.title("Compare")
st.caption("Which method to trust for each concept, judged on notes that none of them learnt from.")
study = choose_study()
comparison = Comparison(study_results(study))
if not comparison.results:
    for job in unfinished_jobs(study):
        job_panel(job)
    nothing_yet("Results appear here once the study has finished.", "Watch it", "live")

st.caption(plain(" ".join([f"Model {model_title(study.plan.model)}.", *comparison.cautions])))
tabs = st.tabs(list(SECTIONS), key="section", on_change="rerun")
for tab, show in zip(tabs, SECTIONS.values(), strict=True):
    if tab.open:
        with tab:
            show(comparison)
next_step("Approve a detector", "approve")
