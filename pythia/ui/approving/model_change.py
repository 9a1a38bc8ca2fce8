"""What to do when the model is no longer the one that was validated."""

import streamlit as st

from pythia.models.messages import Model
from pythia.store.studies import Study
from pythia.ui.jobs import job_panel
from pythia.ui.text import plain
from pythia.workflows.approvals.model_changes import latest_revalidation, request_revalidation


def model_change(study: Study, concept: str, changed: list[Model]) -> None:
    names = " and ".join(f"{model.name} (now {model.digest[:12]})" for model in changed)
    st.error(
        f"**The model has changed since validation:** {plain(names)}. This detector cannot be "
        "used or approved until it is validated again. That keeps its wording, refits its score "
        "on development notes, makes a new draft and counts as another look."
    )
    if job := latest_revalidation(study, concept):
        job_panel(job)
    if job and job.active:
        return
    choices = {"Validate again": [concept]}
    if len(study.plan.concepts) > 1:
        choices["Validate every concept again"] = study.plan.concepts
    with st.container(horizontal=True):
        for label, concepts in choices.items():
            if st.button(label):
                request_revalidation(study, concepts)
                st.rerun()
