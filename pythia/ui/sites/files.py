"""Taking in a file from another site, and offering one to send."""

from typing import Any

import streamlit as st

from pythia.errors import BadInput
from pythia.notes.reading.source import Source
from pythia.store.sites import SharedDetector
from pythia.ui.exports import download
from pythia.ui.selection import select
from pythia.ui.text import text_box
from pythia.workflows.sites import sharing
from pythia.workflows.sites.receiving import receive

OURS, THEIRS = "Our detector at other sites", "Another site's detector here"
ROLE = "site role"


def _take_in() -> None:
    """Runs once for each upload, and then empties the box."""
    state = st.session_state
    for upload in state[f"site files {state['uploads']}"]:
        try:
            content = receive(Source(upload.name, upload.getvalue()))
        except BadInput as error:
            state.setdefault("refusals", []).append(str(error))
            continue
        if isinstance(content, SharedDetector):
            select(received=content.id)
            state[ROLE] = THEIRS
        else:
            select(
                study=sharing.study_of(content.detector),
                concept=content.concept,
                sent=content.detector,
            )
            state[ROLE] = OURS
    state["uploads"] += 1


def upload_box(label: str) -> None:
    key = f"site files {st.session_state.setdefault('uploads', 0)}"
    st.file_uploader(
        label, "json", accept_multiple_files=True, key=key, on_change=_take_in, max_upload_size=1
    )


def offer_file(label: str, name: str, content: bytes, dataset_id: str, **look: Any) -> None:
    download(label, name, lambda: content, dataset_id, **look)
    with st.expander("Read the file before you send it"):
        text_box(content.decode())
