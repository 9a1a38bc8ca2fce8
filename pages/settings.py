"""Settings: how Pythia runs, backups and deletion, who gets in, and the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from pythia.errors import PythiaError
from pythia.paths import home
from pythia.settings import MOST_PARALLEL_REQUESTS, load_settings
from pythia.store import datasets
from pythia.store.datasets import Dataset
from pythia.ui.audit import audit_trail
from pythia.ui.exports import download
from pythia.ui.links import next_step
from pythia.ui.presentation import presentation_switch
from pythia.ui.selection import choose_dataset, select
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain, presenting, problem
from pythia.workflows.configuring import set_access, set_speed
from pythia.workflows.datasets.backups import back_up, backup_name, restore
from pythia.workflows.datasets.deleting import delete_dataset, what_deleting_removes

OUTCOME = "settings outcome"


@contextmanager
def attempt() -> Iterator[None]:
    """A refusal shows beside its button, and the rest of the page is still drawn."""
    try:
        yield
    except PythiaError as error:
        problem(str(error))


def finish(outcome: str) -> None:
    st.session_state[OUTCOME] = outcome
    st.rerun()


def general() -> None:
    settings = load_settings()
    presentation_switch("presenting in the settings")
    st.caption(
        "Hides notes, quotes, critiques and ids on every page, for a projector. It applies to "
        "everyone who uses this Pythia."
    )
    with st.expander("Speed of the model"), st.form("speed", border=False):
        parallel = st.number_input(
            "Questions asked at once", 1, MOST_PARALLEL_REQUESTS, settings.parallel_requests
        )
        st.caption(
            "More is quicker on a GPU with memory to spare; on a CPU, keep 1. Pythia restarts its "
            "own Ollama to match. For your own Ollama, set `OLLAMA_NUM_PARALLEL` likewise."
        )
        threads = st.number_input(
            "Processor cores for the model", 1, value=settings.model_threads, placeholder="All"
        )
        st.caption("Fewer leaves room for other programs. It applies from the next job on.")
        if st.form_submit_button("Save", key="save speed"):
            with attempt():
                set_speed(parallel, threads)
                finish("The speed settings are saved.")
    st.subheader("Where the data lives", anchor=False)
    st.code(str(home()), language=None)
    st.caption(
        "Notes, results and settings are in this folder, which only this computer account can "
        "read. Pythia does not encrypt it, so keep it on an encrypted disk. To use another folder, "
        "set `PYTHIA_HOME` before starting."
    )


def backup(dataset: Dataset) -> None:
    st.subheader("Back up", anchor=False)
    st.caption(
        "One file with these notes, their labels and split, and all their studies and approvals. "
        "It is not encrypted: keep it as safe as the notes."
    )
    answers = st.checkbox("Keep the model's answers, so that no question is asked again", True)
    if presenting():
        st.caption("A backup holds notes, so it cannot be downloaded in presentation mode.")
    else:
        name = backup_name(dataset)
        download("Download backup", name, lambda: back_up(dataset.id, answers), dataset.id)


def deletion(dataset: Dataset) -> None:
    # Keyed by the data set, so that a second click cannot fall on the next one.
    folded = st.expander("Delete this data set", key=f"deleting {dataset.id}")
    with folded, st.form(f"delete {dataset.id}", border=False):
        st.warning(plain(what_deleting_removes(dataset)))
        typed = st.text_input("Type **delete** to confirm", autocomplete="off")
        if st.form_submit_button("Delete for good"):
            if typed.strip().lower() != "delete":
                problem("Nothing was deleted: type the word delete first.")
                return
            with attempt(), st.spinner("Stopping its work and removing it from the disk"):
                delete_dataset(dataset.id)
                finish(f"Deleted {dataset.name}.")


def restoring() -> None:
    st.subheader("Restore", anchor=False)
    st.caption(
        "Adds what a backup holds, approvals included, so restore only a file that you trust. "
        "Nothing here is replaced or doubled."
    )
    file = st.file_uploader("A backup made by Pythia", type="zip")
    if st.button("Restore", disabled=file is None) and file:
        with attempt(), st.spinner("Checking and restoring"):
            restored = restore(file)
            select(dataset=restored.dataset.id)
            finish(str(restored))


def access() -> None:
    settings = load_settings()
    # Signing in gives the right to use the notes, not to pass them or that right on.
    locked = signed_in_person() is not None
    if locked:
        st.info("Only whoever looks after the server can change these, in its `settings.json`.")
    with st.form("access", border=False):
        hosts = st.text_area(
            "Allowed Ollama hosts, one a line",
            "\n".join(settings.allowed_ollama_hosts),
            disabled=locked,
        )
        st.caption(
            "Notes are sent to the Ollama that `OLLAMA_HOST` names. Any computer but this one must "
            "be listed here, so list only those that your institution runs."
        )
        people = st.text_area(
            "People who may sign in, one e-mail address a line",
            "\n".join(settings.allowed_people),
            disabled=locked,
        )
        st.caption(
            "Used only when Pythia serves a department (docs/serving.md). Everyone listed sees "
            "every note. Until then, only your private link gets in."
        )
        if st.form_submit_button("Save", key="save access", disabled=locked) and not locked:
            with attempt():
                set_access(hosts.split(), people.split())
                finish("The access settings are saved.")


st.title("Settings")
st.caption("How Pythia runs, what it keeps, and who can get in.")

tabs = st.tabs(["General", "Back up, restore, delete", "Access", "Audit trail"])
with tabs[0]:
    general()
with tabs[1]:
    left, right = st.columns(2, gap="large")
    with left:
        if datasets.all_datasets():
            chosen = choose_dataset()
            backup(chosen)
            deletion(chosen)
        else:
            st.info("There is nothing to back up or delete yet.")
    with right:
        restoring()
with tabs[2]:
    access()
with tabs[3]:
    audit_trail()
next_step("Back to your studies", "home")
if outcome := st.session_state.pop(OUTCOME, None):
    st.toast(plain(outcome), duration="long")
