"""Other sites: send a detector out and compare the counts that come back, or validate theirs."""

import streamlit as st

from pythia.store import studies
from pythia.ui.sites.files import OURS, ROLE, THEIRS
from pythia.ui.sites.ours import show_ours
from pythia.ui.sites.theirs import show_theirs
from pythia.ui.text import problem

st.title("Other sites")
st.caption("A detector goes out as one file, and only counts come back. Notes stay where they are.")
if ROLE not in st.session_state:
    hosting = "received" in st.query_params or not studies.all_studies()
    st.session_state[ROLE] = THEIRS if hosting else OURS
role = st.radio("Role", [OURS, THEIRS], key=ROLE, horizontal=True, label_visibility="collapsed")
for refusal in st.session_state.pop("refusals", []):
    problem(refusal)
if role == OURS:
    st.query_params.pop("received", None)
    show_ours()
else:
    show_theirs()
