"""Where notes may be sent, and who may sign in."""

import streamlit as st

from pythia.settings import load_settings
from pythia.ui.refusals import explaining
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.settings.outcome import finish
from pythia.workflows.configuring import set_access


def access_tab() -> None:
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
            with explaining():
                set_access(hosts.split(), people.split())
                finish("The access settings are saved.")
