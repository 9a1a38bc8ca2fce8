"""Notes: bring in notes and labels, and see what each data set holds."""

import streamlit as st

from pythia.store import datasets
from pythia.ui.links import go_to, next_step
from pythia.ui.notes.concepts import concept_editor, tally_table
from pythia.ui.notes.importing import confirm_import, show_outcome
from pythia.ui.notes.uploading import read_uploads, template_button, upload_box
from pythia.ui.selection import choose_dataset, select
from pythia.workflows.datasets.example import import_example, import_quick_example
from pythia.workflows.datasets.importing import stored_tallies

st.title("Notes")
st.caption("Bring in notes, with any labels you have. They are stored where Pythia runs.")

box, shortcuts = st.columns([3, 1], vertical_alignment="center")
with box:
    uploads = upload_box()
with shortcuts.container(gap="xsmall"):
    if st.button(
        "Try the quick example",
        help="80 synthetic, model-written notes and two concepts, for a first study in minutes.",
        width="stretch",
    ):
        select(dataset=import_quick_example().id)
        go_to("new_study")
    if st.button(
        "Load the full example",
        help="400 synthetic, model-written notes, labelled for eight concepts.",
        width="stretch",
    ):
        select(dataset=import_example().id)
    template_button()

if uploads:
    if reading := read_uploads(uploads):
        confirm_import(reading, uploads[0].name)
    st.stop()

show_outcome()
if not datasets.all_datasets():
    st.info("There are no notes yet. Upload yours above, or try an example.")
    st.stop()

dataset = choose_dataset()
tallies = stored_tallies(dataset)
if tallies:
    tally_table(tallies)
else:
    st.info("These notes have no labels yet. Add a concept below, then label them.")
concept_editor(dataset)

with st.container(horizontal=True, gap="medium"):
    if any(tally.present for tally in tallies.values()):
        next_step("Start a study", "new_study")
    if tallies:
        next_step("Label notes, or review the labels", "label")
