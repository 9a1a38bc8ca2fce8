"""Label: one note or patient at a time, for a first label, a second opinion or a decision."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from pythia.detectors.context import find_mentions
from pythia.errors import BadInput
from pythia.notes.corpus import Partition
from pythia.report.wording import DASH, counted, percent
from pythia.stats.counts import cohens_kappa
from pythia.store import datasets, splits
from pythia.store.datasets import Dataset
from pythia.store.jobs import State
from pythia.store.reviews import Stage
from pythia.store.splits import Split
from pythia.ui.held_out import choose_held_out
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.patient_review import review_patients_if_chosen
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose_concept, choose_dataset, select
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain, presenting, private_box, text_box
from pythia.workflows.corrections import UNBLINDING_WARNING, change_would_unblind
from pythia.workflows.datasets.split import fix_partitions
from pythia.workflows.people import current_person
from pythia.workflows.review import ANSWER_WORDS, Ledger, Sitting
from pythia.workflows.samples import Evidence, RankByDraft

STAGES = {
    Stage.DEVELOPMENT: "Development",
    Stage.VALIDATION: "Validation",
    Stage.SECOND: "Second review",
    Stage.SETTLING: "Agreement and doubts",
}
PURPOSES = {
    Stage.DEVELOPMENT: "Likely cases come first, mixed with mentions that could go either way.",
    Stage.VALIDATION: "In random order, without any detector's answer. Settle the definition "
    "first, and take no terms from these notes.",
    Stage.SECOND: "Labelled {}s at random, for someone else. The first label is hidden.",
    Stage.SETTLING: "Where two reviewers differ, or one was unsure. Decide these together.",
}
FINISHED = {
    Stage.DEVELOPMENT: "No development {} is waiting. Go on to validation.",
    Stage.VALIDATION: "No validation {} is waiting.",
    Stage.SECOND: "No {} is waiting for you. Agreement and doubts shows how the labels compare.",
    Stage.SETTLING: "There is nothing to settle.",
}
KEYS = {True: "P", False: "A", None: "U"}
# A longer chart opens only the notes that hold a term.
OPEN_NOTES = 8


def kept(name: str) -> str:
    """A choice that outlasts a reload, as it is in the URL too."""
    return str(st.query_params.get(name) or st.session_state.get(f"selected {name}", ""))


def offer_split(dataset: Dataset, concept: str) -> None:
    """Until the first answer fixes it."""
    if kind := choose_held_out(dataset):
        if st.button("Hold these out", type="primary"):
            with explaining():
                fix_partitions(dataset.id, Split(kind=kind), [concept])
                st.rerun()
        st.stop()


def choose_stage(ledger: Ledger) -> Stage:
    stages = [s for s in Stage if s is not Stage.DEVELOPMENT or ledger.on(Partition.DEVELOPMENT)]
    stage = Stage(kept("stage")) if kept("stage") in stages else ledger.first_open_stage
    st.session_state["stage"] = stage
    select(stage=stage.value)
    st.segmented_control(
        "Stage",
        stages,
        format_func=STAGES.__getitem__,
        required=True,
        key="stage",
        on_change=lambda: select(stage=str(st.session_state["stage"])),
        label_visibility="collapsed",
    )
    return stage


def choose_reviewer(stage: Stage) -> str:
    """Without sign-in all share one account, so a second reviewer gives a name, for every stage."""
    if signed_in_person():
        return current_person()
    if name := kept("reviewer"):
        select(reviewer=name)
        label = f"Reviewing as {plain(name)} · :primary[change]"
        st.button(label, type="tertiary", on_click=partial(select, reviewer=""))
        return name
    st.query_params.pop("reviewer", None)
    if stage is not Stage.SECOND:
        return current_person()
    if typed := st.text_input("Second reviewer's name, then Enter").split():
        select(reviewer=" ".join(typed))
        st.rerun()  # the box must go, or it would swallow the answer keys
    return ""


def answer_buttons(sitting: Sitting, chart: str | None, ledger: Ledger) -> None:
    # Each button belongs to its chart, so a late second click cannot answer the next one.
    about = f"{sitting.dataset.id} {sitting.concept.name} {sitting.stage}"
    last = ledger.last_review(sitting.stage, sitting.reviewer)
    # A stray key must not unblind, nor take back what someone else did on a shared account.
    costly = last is not None and sitting.undo_would_unblind(last)
    is_own = (
        signed_in_person()
        or kept("reviewer")
        or len({each.reviewer for each in ledger.reviews}) < 2
        or f"answered {about}" in st.session_state
    )

    def save(action: Callable[[], None]) -> None:
        st.session_state[f"answered {about}"] = True
        try:
            action()
        except BadInput as error:
            st.toast(plain(str(error)))

    with st.container(horizontal=True):
        for answer, key in KEYS.items() if chart else ():
            st.button(
                ANSWER_WORDS[answer].capitalize(),
                key=f"{key} {about} {chart}",
                shortcut=key,
                width="stretch",
                on_click=save,
                args=(partial(sitting.answer, str(chart), answer),),
            )
        st.button(
            f"Undo “{ANSWER_WORDS[last.answer]}”" if last else "Undo",
            key=f"undo {about} {last and last.note}",
            shortcut="Z" if is_own and not costly else None,
            type="tertiary",
            width=170,
            disabled=last is None,
            on_click=save,
            args=(partial(sitting.undo, last),) if last else None,
        )
    if costly:
        st.caption(f"Before you undo: {UNBLINDING_WARNING}")


def show_chart(sitting: Sitting, chart: str, ledger: Ledger) -> None:
    concept, notes = sitting.concept, sitting.notes_of(chart, ledger)
    if sitting.stage is Stage.SETTLING:
        review, label = ledger.doubts()[chart], ledger.labels.get(chart)
        opening = "" if label is None else f"It is labelled **{ANSWER_WORDS[label]}**. "
        st.markdown(
            f"{opening}{plain(review.reviewer)} said **{ANSWER_WORDS[review.answer]}**. "
            "Answering Unsure here leaves it unlabelled."
        )
        if change_would_unblind(sitting.dataset.id, concept.name, chart):
            st.warning(UNBLINDING_WARNING)
    # Every mention looks the same, denied or not: anything more would be a detector's opinion.
    marks = [[each.extent for each in find_mentions(note.text, concept.terms)] for note in notes]
    if concept.unit == "patient" and notes[0].patient:
        st.markdown(f"**Patient {plain(notes[0].patient)}** · {counted(len(notes), 'note')}")
        for note, its in zip(notes, marks, strict=True):
            facts = [note.date, f"note {note.id}", its and counted(len(its), "term")]
            title = plain(" · ".join(map(str, filter(None, facts))))
            with st.expander(title, bool(its) or len(notes) <= OPEN_NOTES, type="compact"):
                private_box(note.text, its)
        st.caption("One answer covers all these notes. They may use other words than the terms.")
    else:
        private_box(notes[0].text, marks[0])
        st.caption(
            f"Note {plain(chart)} · {counted(len(marks[0]), 'term')} highlighted. "
            "Read it all: it may use other words."
        )


def show_progress(ledger: Ledger, stage: Stage) -> None:
    unit = ledger.concept.unit
    if stage is Stage.SECOND:  # a running kappa would give each first label away
        done, total = len(ledger.reviewed(stage).keys() & ledger.labels.keys()), len(ledger.labels)
        st.progress(done / max(total, 1), f"{done:,} of {counted(total, unit)} reviewed twice")
        return
    tally, left = ledger.tally(stage), len(ledger.waiting(stage))
    total = tally.present + tally.absent + tally.unlabelled
    words = f"{total - left:,} of {counted(total, unit)} done, {left:,} to go"
    st.progress(1 - left / max(total, 1), words)
    unsure = tally.unlabelled - left
    st.caption(f"{tally.present:,} present · {tally.absent:,} absent · {unsure:,} unsure")


def offer_draft(dataset: Dataset, ledger: Ledger) -> None:
    name, waiting = ledger.concept.name, ledger.waiting(Stage.DEVELOPMENT)
    job = RankByDraft.job(dataset.id, name)
    if job and job.state is not State.DONE:
        job_panel(job)
        st.caption("You can label meanwhile. The order improves as the model reads.")
    elif waiting:
        label = "Let the model read them again" if job else "Let the model find likely cases"
        why = "It answers the question above on each one, and the likeliest then come first."
        if st.button(label, help=why, width="stretch"):
            RankByDraft(concept=name).queue(dataset.id, dataset.id)
            st.rerun()


def show_evidence(evidence: Evidence) -> None:
    """From a frozen detector to a verdict: draw, label, perhaps draw more, validate."""
    ledger = evidence.ledger
    pool = counted(len(ledger.on(Partition.VALIDATION)), f"validation {ledger.concept.unit}")
    if job := evidence.job:
        job_panel(job)
        return
    if evidence.detector.outdated:
        next_step("Validate the detector again before you draw a sample", "approve")
        return
    is_done, has_step = not ledger.waiting(Stage.VALIDATION), False
    if evidence.can_draw:
        st.caption(
            f"The study's detector is frozen, so it can score all {pool}. A sample that is rich "
            "in cases, and weighted back, then takes fewer labels."
        )
        st.button("Draw a sample", on_click=evidence.draw, type="primary", width="stretch")
        has_step = True
    elif ledger.sample and not is_done:
        st.caption(
            f"A sample of the {pool}, drawn by the detector's scores and mixed. It is richer in "
            "cases than the rest."
        )
        return
    elif ledger.sample:
        more, settles = evidence.further
        if more:
            outlook = (
                f"If the rates so far hold, {more:,} more will give one."
                if settles
                else f"If the rates so far hold, even all {pool} will give none: add more notes."
            )
            st.caption(
                "These labels give PPV and specificity, but no verdict yet: sensitivity costs "
                f"more, as a missed case could be anywhere. {outlook}"
            )
            label = f"Draw {more:,} more"
            st.button(label, on_click=evidence.draw_further, type="primary", width="stretch")
        has_step = bool(more)
    if evidence.can_validate:
        st.button(
            "Validate with these labels",
            on_click=evidence.validate,
            type="secondary" if has_step else "primary",
            help="This takes a look at the validation notes, and every look is counted.",
            width="stretch",
        )


def show_agreement(ledger: Ledger) -> None:
    pairs = ledger.paired()
    agreed, decided = pairs.tp + pairs.tn, pairs.total - pairs.unanswered
    if not decided:
        st.caption("Agreement shows here after a second review.")
        return
    kappa = cohens_kappa(pairs)
    st.metric(
        "Agreement beyond chance (Cohen's kappa)",
        DASH if kappa is None else f"{kappa:.2f}",
        help="1 is full agreement, and 0 no better than chance. It needs both answers to occur, "
        "and is unsteady with few cases. Settling does not change it.",
    )
    st.caption(
        f"Agreed on {agreed:,} of {counted(decided, ledger.concept.unit)} "
        f"({percent(agreed / decided)}), and on {pairs.tp:,} of the {decided - pairs.tn:,} that "
        "either called present."
        + (f" Left out as unsure: {pairs.unanswered:,}." if pairs.unanswered else "")
    )


def pick_doubt(ledger: Ledger) -> str | None:
    """Lists what is to be settled, and returns the one that was clicked."""
    if not (doubts := ledger.doubts()):
        return None
    table = pd.DataFrame(
        {
            "To settle": chart,
            "First": ANSWER_WORDS[ledger.labels.get(chart)],
            "Second": ANSWER_WORDS[review.answer] if review.stage is Stage.SECOND else DASH,
        }
        for chart, review in doubts.items()
    )
    picked = st.dataframe(
        table,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row",
        key=f"doubts {hash(tuple(doubts))}",
    )
    return next((list(doubts)[row] for row in picked["selection"]["rows"]), None)


st.title("Label")
st.caption(
    "Say whether each note, or each patient, shows the concept. Every answer is saved at once."
)
if presenting():
    nothing_yet("Notes are hidden in presentation mode.", "Turn it off to label", "settings")
review_patients_if_chosen()

left, right = st.columns([2, 1], gap="medium")
dataset = choose_dataset(left)
if not (concepts := datasets.concepts(dataset.id)):
    nothing_yet("These notes have no concept yet.", "Add a concept", "notes")
concept = concepts[choose_concept(list(concepts), right)]
if not splits.splits(dataset.id):
    offer_split(dataset, concept.name)
ledger = Ledger.of(dataset.id, concept.name)

work, guide = st.columns([2, 1], gap="medium")
with work:
    stage = choose_stage(ledger)
    st.caption(PURPOSES[stage].format(concept.unit))
    reviewer = choose_reviewer(stage)

wanted, evidence = None, None
if stage is Stage.VALIDATION:
    evidence = Evidence.of(dataset.id, ledger, kept("study"))
with guide:
    st.markdown("**What counts as present**")
    asked = evidence.study.plan.concept(concept.name) if evidence else concept
    criteria = "\n".join(filter(None, [asked.question, asked.definition]))
    text_box(criteria or "There is no definition yet. Write one on the Notes page.")
    if stage is Stage.SETTLING:
        show_agreement(ledger)
        wanted = pick_doubt(ledger)
    else:
        show_progress(ledger, stage)
    if stage is Stage.DEVELOPMENT:
        offer_draft(dataset, ledger)
    elif evidence:
        show_evidence(evidence)

with work:
    if reviewer:
        sitting = Sitting(dataset, concept, stage, reviewer)
        with st.spinner(f"Finding the next {concept.unit}"):
            chart = sitting.next_chart(ledger, wanted)
        answer_buttons(sitting, chart, ledger)
        if chart:
            show_chart(sitting, chart, ledger)
        else:
            st.success(FINISHED[stage].format(concept.unit))
    if evidence:
        select(study=evidence.study.id)
        next_step(*(("See the verdict", "compare") if evidence.look else ("See the study", "live")))
    elif ledger.on(Partition.DEVELOPMENT):
        next_step("Start a study", "new_study")
    else:
        next_step("See what the sample shows", "monitor")
