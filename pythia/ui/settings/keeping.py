"""Backing up, restoring and deleting a data set."""

import streamlit as st

from pythia.store import datasets
from pythia.store.datasets import Dataset
from pythia.ui.exports import download
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose_dataset, select
from pythia.ui.settings.outcome import finish
from pythia.ui.text import plain, presenting, problem
from pythia.workflows.datasets.backups import back_up, backup_name, restore
from pythia.workflows.datasets.deleting import delete_dataset, what_deleting_removes


def keeping_tab() -> None:
    left, right = st.columns(2, gap="large")
    with left:
        if datasets.all_datasets():
            dataset = choose_dataset()
            _backup(dataset)
            _deletion(dataset)
        else:
            st.info("There is nothing to back up or delete yet.")
    with right:
        _restoring()


def _backup(dataset: Dataset) -> None:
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


def _deletion(dataset: Dataset) -> None:
    # Keyed by the data set, so that a second click cannot fall on the next one.
    folded = st.expander("Delete this data set", key=f"deleting {dataset.id}")
    with folded, st.form(f"delete {dataset.id}", border=False):
        st.warning(plain(what_deleting_removes(dataset)))
        typed = st.text_input("Type **delete** to confirm", autocomplete="off")
        if st.form_submit_button("Delete for good"):
            if typed.strip().lower() != "delete":
                problem("Nothing was deleted: type the word delete first.")
                return
            with explaining(), st.spinner("Stopping its work and removing it from the disk"):
                delete_dataset(dataset.id)
                finish(f"Deleted {dataset.name}.")


def _restoring() -> None:
    st.subheader("Restore", anchor=False)
    st.caption(
        "Adds what a backup holds, approvals included, so restore only a file that you trust. "
        "Nothing here is replaced or doubled."
    )
    file = st.file_uploader("A backup made by Pythia", type="zip")
    if st.button("Restore", disabled=file is None) and file:
        with explaining(), st.spinner("Checking and restoring"):
            restored = restore(file)
            select(dataset=restored.dataset.id)
            finish(str(restored))
