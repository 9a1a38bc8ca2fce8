"""Where a screening run stands, and the buttons that move it on."""

from typing import Any

import streamlit as st

from pythia.report.wording import counted
from pythia.store.jobs import State
from pythia.store.screening import Screening
from pythia.ui.jobs import job_panel
from pythia.ui.text import plain, presenting
from pythia.workflows.screening import runs
from pythia.workflows.screening.runs import Task
from pythia.workflows.screening.status import Status, estimate_text


def show_status(run: Screening, status: Status) -> None:
    job, intake = status.job, status.intake
    if intake and not status.screened:
        st.markdown(f"**{estimate_text(run, intake)}**")
        if runs.changed_since(run):
            st.caption("The file has changed since it was last screened, so this is a new run.")
    if job and job.state is not State.DONE:
        job_panel(job)
        if job.active:
            st.caption("You can close this page: the work carries on.")
        elif intake and status.screened and not status.finished:
            st.caption(f"The results below are of {status.screened:,} of {intake.notes:,} notes.")
    elif not status.finished:
        _button("Start screening", run, Task(step="screen"), type="primary")
    # A remark can name a file in a folder, and that name is a note's id.
    if intake and intake.remarks and not presenting():
        with st.expander(f"{counted(len(intake.remarks), 'remark')} on the file", expanded=True):
            st.text("\n".join(intake.remarks))


def offer_retry(run: Screening, unanswered: int) -> None:
    words, action = st.columns([6, 1], vertical_alignment="center")
    words.warning(
        f"The model left {counted(unanswered, 'question')} unanswered. They count as neither "
        "present nor absent."
    )
    with action:
        _button("Ask again", run, Task(step="retry"), width="stretch")


def offer_deletion(run: Screening) -> None:
    with st.popover("Delete this run", type="tertiary"):
        st.markdown(
            f"This removes Pythia's copy of {plain(run.name)} from the disk for good, with the "
            "results and any audit samples and their labels. Your own file stays."
        )
        if st.button("Delete it for good", key=f"delete {run.id}"):
            runs.delete_run(run.id)
            st.rerun()


def _button(label: str, run: Screening, task: Task, **look: Any) -> None:
    if st.button(label, key=f"{task.step} {run.id}", **look):
        runs.start(run, task)
        st.rerun()
