"""Saying what was done, after the redraw that shows its effect."""

import streamlit as st

from pythia.ui.text import plain

_OUTCOME = "settings outcome"


def finish(outcome: str) -> None:
    st.session_state[_OUTCOME] = outcome
    st.rerun()


def show_outcome() -> None:
    if outcome := st.session_state.pop(_OUTCOME, None):
        st.toast(plain(outcome), duration="long")
