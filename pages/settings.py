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
    "Audit trail": audit_tab,
}

st.title("Settings")
st.caption("How Pythia runs, what it keeps, and who can get in.")

for tab, draw in zip(st.tabs(list(TABS)), TABS.values(), strict=True):
    with tab:
        draw()

next_step("Back to your studies", "home")
show_outcome()
