"""Live: what the loop has learnt, as it works or in a replay."""

import time
from collections.abc import Callable

import streamlit as st

from pythia.notes.catalogue import readable
from pythia.optimize.trial import Action
from pythia.report.figures.learning import learning_curve
from pythia.report.wording import counted, word_changes
from pythia.store.studies import Study
from pythia.ui.checklist import AUTHORS, show_questions, shown_on_screen
from pythia.ui.exports import show_figure
from pythia.ui.jobs import REFRESH_SECONDS, show_job
from pythia.ui.later_validation import offer_validation
from pythia.ui.links import next_step
from pythia.ui.selection import choose_study_and_concept
from pythia.ui.text import changes_box, plain, presenting
from pythia.workflows.studies.course import Course, Pulse, Step, course_of, pulse, trial_name
from pythia.workflows.studies.titles import study_caption


@st.fragment(run_every=REFRESH_SECONDS)
def follow(study: Study, drawn: Pulse) -> None:
    """Only the progress is redrawn, until a round ends."""
    now = pulse(study)
    if not now.active or now.trials != drawn.trials:
        st.rerun()
    for job in now.jobs:
        show_job(job)


@st.fragment(run_every=REFRESH_SECONDS)
def replay(study: Study, whole: Course, key: str) -> None:
    course, share = whole.replayed(time.monotonic() - st.session_state[key])
    status, action = st.columns([6, 1], vertical_alignment="center")
    status.progress(share, text="**Replay** of a finished study. No model is running.")
    if action.button("End replay", width="stretch") or share == 1:
        del st.session_state[key]
        st.rerun()
    show_course(study, course)


def show_course(study: Study, course: Course) -> None:
    history, shown = course.history, shown_on_screen(study.plan.dataset)
    if not history.trials:
        st.info("Results appear once the starting detector has read the development notes.")
        return
    picture, questions = st.columns(2, gap="large")
    with picture:
        show_figure(learning_curve(course.best_by_round), "learning")
    with questions:
        st.markdown("**What it asks now**")
        show_questions(history.best.detector, shown)
    for step in course.steps:
        with st.container(border=True):
            show_step(step, shown)
    unchanged = history.halted and history.rounds > 1 and history.best is history.start
    ending = [
        history.decision.reason,
        *["No edit of the loop's did better than its start."] * unchanged,
    ]
    st.markdown(plain(" ".join(ending)))
    if course.dropped:
        with st.expander(f"Dropped ideas: {len(course.dropped)}", key="dropped ideas"):
            for each in course.dropped:
                st.markdown(
                    f"{trial_name(each)} · {plain(shown(each.edit.text))} "
                    f"{AUTHORS[each.edit.author]}  \n:gray[{plain(each.reason)}]"
                )
    st.caption(plain(" ".join([study_caption(study), *history.start.remarks])))
    st.caption(
        "Error weighs missed cases against false alarms as the study's weight does. The loop "
        "learns from these notes, so expect somewhat more on the validation notes."
    )


def show_step(step: Step, shown: Callable[[str], str]) -> None:
    trial, before = step.trial, step.parent.detector
    st.markdown(
        f"**{trial_name(trial)} · {plain(shown(trial.edit.text))}** {AUTHORS[trial.edit.author]} "
        f":green-badge[Mended {counted(step.mended, 'error')}] :orange-badge[Broke {step.broke}]"
    )
    if not before.scorer and before.prompt != trial.detector.prompt:
        changes_box(word_changes(shown(before.prompt.text), shown(trial.detector.prompt.text)))
    if trial.edit.author == "model" and not trial.edit.critiques:
        st.caption("Written from the concept and the checklist, with no note in sight.")
    if not step.mistakes or presenting():
        return
    mistakes, critiques = st.columns(2, gap="large")
    mistakes.caption("Mistakes that prompted it")
    mistakes.markdown(
        "  \n".join(
            f":gray[{'Missed' if each.missed else 'False alarm'}:] {plain(sentence)}"
            for each, sentence in step.mistakes
        )
    )
    if said := list(
        dict.fromkeys(each.explanation for each, _ in step.mistakes if each.explanation)
    ):
        critiques.caption("The model's critique")
        critiques.markdown("  \n".join(map(plain, said)))


def show_all_concepts(study: Study, course: Course) -> None:
    done = sum(decision.action is Action.HALT for _, decision in course.latest.values())
    rows = [
        {"Concept": readable(concept), "Rounds": rounds, "Where it stands": decision.reason}
        for concept, (rounds, decision) in sorted(course.latest.items())
    ]
    if rows and len(study.plan.concepts) > 1:
        title = f"All concepts: {done} of {len(study.plan.concepts)} finished"
        st.expander(title, key="all concepts").dataframe(rows, hide_index=True)


st.title("Live")
st.caption("The model studies its errors and writes new questions. Those that help are kept.")
study, concept = choose_study_and_concept()
course, replaying = course_of(study, concept), f"replay of {study.id} began"
if replaying in st.session_state and not course.pulse.active and course.history.trials:
    replay(study, course, replaying)
else:
    if course.pulse.active:
        follow(study, course.pulse)
    else:
        for job in course.pulse.jobs:
            show_job(job)
    show_course(study, course)
    show_all_concepts(study, course)
    if course.pulse.finished and not course.pulse.active:
        status, action = st.columns([6, 1], vertical_alignment="center")
        status.success("The loop has finished. Compare shows how it does on validation notes.")
        if action.button("Replay", width="stretch"):
            st.session_state[replaying] = time.monotonic()
            st.rerun()
        offer_validation(study)
for name, reason in study.plan.left_out.items():
    st.caption(plain(f"Left out {name}: {reason}"))
next_step("Read the errors", "errors")
