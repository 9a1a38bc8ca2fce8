"""Errors: the misses and false alarms on the development notes, as a list to work through."""

import streamlit as st

from pythia.optimize.trial import Cause, Outcome
from pythia.report.wording import counts_sentence
from pythia.store import trials
from pythia.store.studies import Study
from pythia.store.validations import current_look
from pythia.ui.checklist import show_answers, shown_on_screen
from pythia.ui.corrections import wrong_label_form
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.selection import choose_concept, choose_study
from pythia.ui.text import plain, presenting, private_box
from pythia.workflows.studies.course import trial_name
from pythia.workflows.studies.mistakes import (
    Mistake,
    mistakes_of,
    other_notes,
    request_critique,
    unfinished_critique,
)

# The rules guess at a cause, so none is stated as a fact.
CAUSES = {
    Cause.DENIED: "perhaps denied",
    Cause.PAST: "perhaps in the past",
    Cause.OTHER_PERSON: "perhaps another person",
    Cause.HYPOTHETICAL: "perhaps only a warning",
    Cause.UNCLEAR: "a term, in unclear words",
    Cause.STATED: "a term, seemingly affirmed",
    Cause.OTHER_WORDING: "none of the terms",
}
LIST_PIXELS, SHORT_TEXT = 440, 300


def choose_mistake(mistakes: list[Mistake], key: str) -> Mistake:
    """By the note's id, so that what is typed beside it stays with that note."""
    by_id = {each.note.id: each for each in mistakes}
    if st.session_state.get(key) not in by_id:
        st.session_state[key] = mistakes[0].note.id
    titles = {
        each.note.id: f"{'✓ ' * each.done}**{each.kind}** · "
        f"{number if presenting() else plain(each.note.id)} · :gray[{CAUSES[each.cause]}]"
        for number, each in enumerate(mistakes, 1)
    }
    st.caption(f"{sum(each.done for each in mistakes)} of {len(mistakes)} done")
    with st.container(height=LIST_PIXELS):
        chosen = st.radio(
            "Errors",
            list(titles),
            format_func=titles.__getitem__,
            key=key,
            label_visibility="collapsed",
        )
    return by_id[chosen]


def show_mistake(study: Study, mistake: Mistake) -> None:
    detector, text, features = mistake.trial.detector, mistake.note.text, mistake.features
    score = "no score" if mistake.score is None else f"score {mistake.score:.2f}"
    st.markdown(f"**{mistake.kind}** · {score}, flagged above {detector.cutoff:.2f}")
    if len(text) <= SHORT_TEXT:
        private_box(text, mistake.marks)
    else:
        if mistake.evidence:
            private_box(mistake.evidence)
        with st.expander("The whole note", expanded=not mistake.evidence):
            private_box(text, mistake.marks)
    if mistake.by_patient:
        show_rest_of_chart(study, mistake)
    if features.asked:
        answers = zip(detector.questions, features.answers, strict=True)
        show_answers(answers, shown_on_screen(study.plan.dataset))
    else:
        st.caption("The prefilter took this note for a plain one, so the model did not read it.")


def show_rest_of_chart(study: Study, mistake: Mistake) -> None:
    others, needed = other_notes(study, mistake), mistake.trial.detector.concept.least_notes
    needs = f" It takes {needed} notes that show it." * (needed > 1)
    st.caption(f"The label is the patient's, and this note decided their score.{needs}")
    if others:
        with st.expander(f"The patient's other notes: {len(others)}"):
            for note, marks in others:
                private_box(note.text, marks)


def show_critique(study: Study, mistake: Mistake) -> None:
    if critique := mistake.critique:
        writer = study.plan.rules.improver or study.plan.model
        st.caption(
            plain(f"Critique by {critique.by or (writer and writer.name)}, which can be wrong")
        )
        quote = f"\nIt quotes: “{mistake.quote}”" if mistake.quote else ""
        private_box((critique.explanation or "The model gave no readable explanation.") + quote)
    if job := unfinished_critique(study, mistake):
        job_panel(job)


def offer_actions(study: Study, mistake: Mistake, following: Mistake, key: str) -> None:
    concept, note_id = mistake.trial.detector.concept.name, mistake.note.id

    def go_on(done: bool) -> None:
        if done:
            trials.mark_error(study.id, concept, note_id, True)
        st.session_state[key] = following.note.id

    with st.container(horizontal=True):
        st.button("Done, next", on_click=go_on, args=[True], type="primary")
        st.button("Next", on_click=go_on, args=[False])
        if mistake.done:
            st.button(
                "Not done", on_click=trials.mark_error, args=[study.id, concept, note_id, False]
            )
        if not unfinished_critique(study, mistake):
            label = "Ask again" if mistake.critique else "Ask for a critique"
            st.button(label, on_click=request_critique, args=[study, mistake])
    wrong_label_form(study, concept, note_id)


st.title("Errors")
st.caption("What the detector got wrong on development notes. Validation notes are never shown.")
first, second, third = st.columns([2, 1, 1])
study = choose_study(first)
concept = choose_concept(study.plan.concepts, second)
history = trials.history(study.id, concept)
if not history.trials:
    nothing_yet("No detector has been scored yet.", "Watch the loop", "live")

look = current_look(study.id, concept)
current = look.trial if look else history.chosen.number
listed = [t for t in history.scored if t.outcome is not Outcome.REJECTED or t.number == current]
names = {t.number: trial_name(t) + " (current)" * (t.number == current) for t in reversed(listed)}
# Chosen once, so that a study that moves on does not take the note from under a correction.
view = f"errors of {study.id} {concept}"
st.session_state.setdefault(view, current)
trial = history.trials[
    third.selectbox("Detector", list(names), format_func=names.__getitem__, key=view)
]

st.markdown(counts_sentence(trial.result.counts, trial.result.unit))
if mistakes := mistakes_of(study, history, trial):
    left, right = st.columns([2, 3], gap="medium")
    with left:
        mistake = choose_mistake(mistakes, f"{view} note")
    with right:
        show_mistake(study, mistake)
        show_critique(study, mistake)
        following = mistakes[(mistakes.index(mistake) + 1) % len(mistakes)]
        offer_actions(study, mistake, following, f"{view} note")
else:
    st.success("This detector makes no errors on the development notes.")
next_step("Choose the operating point", "operating_point")
