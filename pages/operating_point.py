"""Operating point: move the cut-off, edit the detector, or sweep the weight."""

import streamlit as st

from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose_study_and_concept
from pythia.ui.tuning.choosing import OPEN_TAB, TABS
from pythia.ui.tuning.editing import edit_panel
from pythia.ui.tuning.operating import point_panel
from pythia.ui.tuning.sweeping import sweep_panel
from pythia.workflows.tuning.candidates import NotFinished, tuning_of

st.title("Operating point")
st.caption("Weigh missed cases against false alarms, or edit the detector yourself.")

study, concept = choose_study_and_concept()
try:
    tuning = tuning_of(study, concept)
except NotFinished as reason:
    nothing_yet(str(reason), "Follow the study", "live")

point_tab, edit_tab, sweep_tab = st.tabs(TABS, key=OPEN_TAB, on_change="rerun")
with point_tab:
    point_panel(tuning)
with edit_tab:
    edit_panel(tuning)
with sweep_tab:
    sweep_panel(tuning)

next_step("Compare it on the validation notes", "compare")
