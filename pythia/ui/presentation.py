"""The switch that keeps notes off a projector."""

import streamlit as st

from pythia.ui.text import presenting
from pythia.workflows.configuring import set_presentation_mode


def presentation_switch(key: str) -> bool:
    # The stored setting wins over the widget's memory: another tab may have changed it.
    st.session_state[key] = presenting()
    return st.toggle(
        "Presentation mode", key=key, on_change=lambda: set_presentation_mode(st.session_state[key])
    )


def presentation_sidebar() -> None:
    with st.sidebar:
        on = presentation_switch("presenting in the sidebar")
    # Always drawn, so that switching does not move the page's own elements and reset them.
    sign = st.empty()
    if on:
        sign.badge("Presentation mode: notes, quotes, critiques and ids are hidden", color="orange")
