"""Live: watch the loop at work, or replay a finished study."""

import time

import streamlit as st

from pythia.store.studies import Study
from pythia.ui.jobs import REFRESH_SECONDS, show_job
from pythia.ui.links import next_step
from pythia.ui.selection import choose_study_and_concept
from pythia.ui.study.course import show_course, show_overview
from pythia.ui.text import plain
from pythia.workflows.studies.course import Pulse, Snapshot, pulse, replayed, snapshot
from pythia.workflows.studies.titles import study_caption


@st.fragment(run_every=REFRESH_SECONDS)
def follow(study: Study, drawn: Pulse) -> None:
    """Only the progress is redrawn, until a round ends."""
    now = pulse(study)
    if not now.active or now.iterations != drawn.iterations:
        st.rerun()
    for job in now.jobs:
        show_job(job)


def show_ending(ended: Pulse, replaying: str) -> None:
    if ended.finished:
        status, action = st.columns([6, 1], vertical_alignment="center")
        status.success("The loop has finished. Compare has the results on validation notes.")
        if action.button("Replay", width="stretch"):
            st.session_state[replaying] = time.monotonic()
            st.rerun()
    for job in ended.jobs:
        show_job(job)


@st.fragment(run_every=REFRESH_SECONDS)
def replay(study: Study, whole: Snapshot, key: str) -> None:
    course, share = replayed(whole, time.monotonic() - st.session_state[key])
    status, action = st.columns([6, 1], vertical_alignment="center")
    status.progress(share, text="**Replay** of a finished study. No model is running.")
    if action.button("End replay", width="stretch") or share == 1:
        del st.session_state[key]
        st.rerun()
    show_course(study, course)


st.title("Live")
st.caption("The model tries a prompt, studies its errors and rewrites it. You can close this tab.")
study, concept = choose_study_and_concept()
st.caption(plain(study_caption(study)))
now, replaying = snapshot(study, concept), f"replay of {study.id} began"

if replaying in st.session_state and not now.pulse.active:
    replay(study, now, replaying)
else:
    if now.pulse.active:
        follow(study, now.pulse)
    else:
        show_ending(now.pulse, replaying)
    show_overview(study.plan.concepts, now.latest)
    show_course(study, now.course)

for name, reason in study.plan.left_out.items():
    st.caption(plain(f"Left out {name}: {reason}"))
next_step("Read the errors", "errors")
