"""Fit to hardware: search for the best detector that a time budget allows."""

import streamlit as st

from pythia.store import datasets, onboarding
from pythia.ui.jobs import job_panel, show_job
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.onboarding.form import budget_form
from pythia.ui.onboarding.ledger import follow_search, show_runs
from pythia.ui.selection import choose, choose_concept, choose_dataset, select
from pythia.ui.text import plain
from pythia.workflows.onboarding.results import standing
from pythia.workflows.onboarding.validating import validate_nominee
from pythia.workflows.onboarding.wording import (
    description,
    headline,
    onboarding_title,
    totals_text,
)

st.title("Fit to hardware")
st.caption("Say how many notes you have and how long you can wait. Pythia finds what fits.")

left, right = st.columns([2, 1])
dataset = choose_dataset(left)
if not (concepts := list(datasets.concepts(dataset.id))):
    nothing_yet("These notes have no labels yet.", "Label some notes", "label")
concept = choose_concept(concepts, right)
searches = [each for each in onboarding.onboardings(dataset.id) if each.brief.concept == concept]

with st.expander("New search" if searches else "Your time budget", expanded=not searches):
    budget_form(dataset.id, concept)
if not searches:
    st.caption(
        "Pythia times a detector on a few dozen development notes, then tries one change at a "
        "time to its prompt, its model or the way it reads a note, and keeps what helps."
    )
    st.stop()

now = standing(choose("search", "Search", {s.id: onboarding_title(s) for s in searches}, None))
if now.job.active:
    follow_search(now.onboarding.id)
    st.stop()
show_job(now.job)

if best := now.best:
    (st.success if best.nominee else st.warning)(plain(headline(best, now.onboarding.brief)))
    st.markdown(plain(description(best, now.onboarding.brief)))
    if now.totals:
        st.markdown(plain(totals_text(now.totals)))
    elif now.validation_job:
        job_panel(now.validation_job)
    elif best.nominee:
        with st.container(horizontal=True, vertical_alignment="center"):
            if st.button("Validate this detector", type="primary"):
                validate_nominee(now.onboarding.id)
                st.rerun()
            st.caption(
                "Refits its cut-off on all development notes, then takes one counted look at the "
                "validation notes."
            )
show_runs(now)

if now.totals and now.onboarding.validated_in:
    select(study=now.onboarding.validated_in)
    next_step("Approve this detector", "approve")
