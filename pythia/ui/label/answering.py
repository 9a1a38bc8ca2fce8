"""The Label page's controls: the stage, the reviewer, the note and its answers."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pythia.detectors.terms import find_terms
from pythia.errors import BadInput
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note, Side
from pythia.report.wording import counted
from pythia.store.datasets import Dataset
from pythia.store.reviews import Stage
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain, private_box
from pythia.workflows.labelling.changing import UNBLINDING_WARNING, change_would_unblind
from pythia.workflows.labelling.ledger import Ledger
from pythia.workflows.labelling.reviewing import ANSWER_WORDS, Sitting, first_open_stage
from pythia.workflows.people import current_person

_STAGE_NAMES = {
    Stage.DEVELOPMENT: "Development notes",
    Stage.VALIDATION: "Validation notes",
    Stage.SECOND: "Second review",
    Stage.SETTLING: "Agreement and doubts",
}
_REVIEWER = "second reviewer"
_KEYS = {True: "P", False: "A", None: "U"}


def choose_stage(dataset: Dataset, concept: Concept, ledger: Ledger) -> Stage:
    stages = [s for s in Stage if s is not Stage.DEVELOPMENT or ledger.on(Side.DEVELOPMENT)]
    key = f"stage {dataset.id} {concept.name}"
    st.session_state.setdefault(key, first_open_stage(ledger))
    return Stage(
        st.segmented_control(
            "Stage",
            stages,
            format_func=_STAGE_NAMES.__getitem__,
            required=True,
            key=key,
            label_visibility="collapsed",
        )
        or stages[0]
    )


def reviewer_for(stage: Stage) -> str:
    """Without sign-in, everyone shares one account, so a second reviewer gives a name."""
    if stage is not Stage.SECOND or signed_in_person():
        return current_person()
    if name := st.session_state.get(_REVIEWER, ""):
        label = f"Reviewing as {plain(name)} · :primary[change]"
        st.button(label, type="tertiary", on_click=st.session_state.pop, args=(_REVIEWER, None))
    elif typed := st.text_input("Second reviewer's name, then Enter").split():
        st.session_state[_REVIEWER] = " ".join(typed)
        st.rerun()  # the box must go, or it would swallow the answer keys
    return str(name)


def answer_buttons(sitting: Sitting, note: Note | None, ledger: Ledger) -> None:
    # Each button belongs to its note, so a late second click cannot answer the next one.
    about = f"{sitting.dataset.id} {sitting.concept.name} {sitting.stage}"
    last = ledger.last_review(sitting.stage, sitting.reviewer)
    # An unblinding cannot be taken back, so a stray key must not cause one.
    costly = last is not None and sitting.undo_would_unblind(last)
    with st.container(horizontal=True):
        if note:
            for answer, key in _KEYS.items():
                st.button(
                    ANSWER_WORDS[answer].capitalize(),
                    key=f"{key} {about} {note.id}",
                    shortcut=key,
                    width="stretch",
                    on_click=_save,
                    args=(partial(sitting.answer, note.id, answer),),
                )
        st.button(
            f"Undo “{ANSWER_WORDS[last.answer]}”" if last else "Undo",
            key=f"undo {about} {last and last.note}",
            shortcut=None if costly else "Z",
            type="tertiary",
            width=170,
            disabled=last is None,
            on_click=_save,
            args=(partial(sitting.undo, last),) if last else None,
        )
    if costly:
        st.caption(f"Before you undo: {UNBLINDING_WARNING}")


def show_note(sitting: Sitting, note: Note, ledger: Ledger) -> None:
    if sitting.stage is Stage.SETTLING:
        _show_doubt(sitting, note, ledger)
    # Every mention looks the same, denied or not: anything more would be a detector's opinion.
    marks = find_terms(note.text, sitting.concept.terms)
    private_box(note.text, marks)
    st.caption(
        f"Note {plain(note.id)} · {counted(len(marks), 'term')} highlighted. "
        "Read it all: it may use other words."
    )


def _show_doubt(sitting: Sitting, note: Note, ledger: Ledger) -> None:
    review, label = ledger.doubts()[note.id], ledger.labels.get(note.id)
    opening = "" if label is None else f"It is labelled **{ANSWER_WORDS[label]}**. "
    st.markdown(
        f"{opening}{plain(review.reviewer)} said **{ANSWER_WORDS[review.answer]}**. "
        "Answering Unsure here leaves it unlabelled."
    )
    if change_would_unblind(sitting.dataset.id, sitting.concept.name, note.id):
        st.warning(UNBLINDING_WARNING)


def _save(action: Callable[[], None]) -> None:
    try:
        action()
    except BadInput as error:
        st.toast(plain(str(error)))
