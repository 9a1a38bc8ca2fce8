"""Presentation mode, the model's speed, and where the data lives."""

import streamlit as st

from pythia.paths import home
from pythia.settings import MOST_PARALLEL_REQUESTS, load_settings
from pythia.ui.presentation import presentation_switch
from pythia.ui.refusals import explaining
from pythia.ui.settings.outcome import finish
from pythia.ui.text import text_box
from pythia.workflows.configuring import set_speed


def general_tab() -> None:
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
            with explaining():
                set_speed(parallel, threads)
                finish("The speed settings are saved.")
    st.subheader("Where the data lives", anchor=False)
    text_box(str(home()))
    st.caption(
        "Notes, results and settings are in this folder, which only this computer account can "
        "read. Pythia does not encrypt it, so keep it on an encrypted disk. To use another folder, "
        "set `PYTHIA_HOME` before starting."
    )
