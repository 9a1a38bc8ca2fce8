"""Settings: how Pythia runs, backups and deletion, who gets in, and the audit trail."""

import streamlit as st

from pythia.ui.links import next_step
from pythia.ui.settings.access import access_tab
from pythia.ui.settings.audit import audit_tab
from pythia.ui.settings.general import general_tab
from pythia.ui.settings.keeping import keeping_tab
from pythia.ui.settings.outcome import show_outcome

TABS = {
    "General": general_tab,
    "Back up, restore, delete": keeping_tab,
    "Access": access_tab,
}

st.title("Settings")
st.caption("How Pythia runs, what it keeps, and who can get in.")

*forms, trail = st.tabs([*TABS, "Audit trail"], key="settings section", on_change="rerun")
# The forms are always drawn, so that they keep what was typed.
for tab, draw in zip(forms, TABS.values(), strict=True):
    with tab:
        draw()
if trail.open:
    with trail:
        audit_tab()

next_step("Back to your studies", "home")
show_outcome()
