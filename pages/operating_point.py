"""Operating point: move the cut-off, edit the detector, or sweep the weight."""

import streamlit as st

from pythia.detectors.checklist import MOST_QUESTIONS, Checklist
from pythia.detectors.scorer import Source
from pythia.optimize.trial import Trial
from pythia.report import wording
from pythia.report.figures.frontier import frontier, sweep_frontier
from pythia.stats.counts import Counts, false_alarms_per_miss, weight_reaching
from pythia.stats.rates import METRICS
from pythia.ui.checklist import AUTHORS, show_questions, shown_on_screen, try_a_note
from pythia.ui.drafts import Draft
from pythia.ui.exports import show_figure
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step, nothing_yet
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose, choose_study_and_concept, select
from pythia.ui.text import plain, presenting
from pythia.ui.weight import weight_slider
from pythia.workflows import tuning as tune
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.tuning import Slider, Tuning, Wording

TABS = ("Choose a point", "Edit the detector", "Weight sweep")
OPEN_TAB = "operating point tab"
SENSITIVITY_FLOOR = 0.9


def point_panel(tuning: Tuning) -> None:
    if job := tuning.latest_job(tune.ValidatePoint):
        job_panel(job)
    # After a look, the page would otherwise still show the parent, and offer to go back to that.
    seen, current = f"current {tuning.study.id} {tuning.concept}", tuning.current.detector.id
    if st.session_state.get(seen, current) != current:
        select(candidate=current)
    st.session_state[seen] = current

    left, right = st.columns([3, 2], vertical_alignment="bottom")
    shown = shown_on_screen(tuning.study.plan.dataset)
    titles = {name: shown(title) for name, title in tuning.titles.items()}
    candidate = tuning.candidates[choose("candidate", "Detector", titles, left)]
    key, prompt_only = f"{tuning.study.id} {candidate.detector.id}", tune.is_prompt_only(candidate)
    switches = right.container(horizontal=True)
    if len(tuning.task.sources) > 1 and candidate.detector.questions:
        hint = "The score rests on the model's answers alone, without terms or similarity."
        prompt_only = switches.toggle("Prompt only", prompt_only, f"prompt only {key}", hint)
    without_probe = bool(candidate.detector.probe) and switches.toggle(
        "Without the probe",
        key=f"no probe {key}",
        help="The probe on sentence vectors cannot be read, or sent to another site.",
    )
    explore(Slider(tuning, candidate, prompt_only, without_probe), key, bool(job and job.active))


@st.fragment
def explore(slider: Slider, key: str, busy: bool) -> None:
    tuning = slider.tuning
    controls, picture = st.columns([5, 6], gap="large")
    with controls:
        weight = choose_weight(slider, f"weight {key}")
        point = slider.trial.at(weight)
        show_projection(tuning, point)
        offer_look(slider, weight, busy)
    with picture:
        counts, rates = point.result.counts, point.result.rates
        show_figure(
            frontier(slider.curve, counts, slider.comparators(weight), tuning.names), "frontier"
        )
        st.markdown(
            "  \n".join(
                f"{wording.METRIC_NAMES[m]}: {wording.rate_text(rates[m])}" for m in METRICS
            )
        )
    with st.expander("What it asks"):
        show_questions(point.detector, shown_on_screen(tuning.study.plan.dataset))
    if slider.is_current(weight):
        next_step("Compare it on the validation notes", "compare")
    else:
        st.subheader("Notes that change sides")
        show_moves(tuning, tuning.current, point, "the current detector")
        next_step("Compare the current detector, not this point", "compare")


def choose_weight(slider: Slider, key: str) -> float:
    detector = slider.candidate.detector
    if detector.scorer is None:
        st.info(
            "This study follows the published method: the model's own Yes or No decides, so "
            "there is no cut-off to move. You can still edit the detector. For the slider, start "
            "a new study with the weighted method."
        )
        return detector.weight
    weight, enough = (
        weight_slider(key, detector.weight),
        weight_reaching(slider.curve, SENSITIVITY_FLOOR),
    )
    st.button(
        f"Find at least {wording.percent(SENSITIVITY_FLOOR)} of cases",
        on_click=st.session_state.__setitem__,
        args=(key, enough),
        disabled=enough is None,
        help="The fewest false alarms at that sensitivity, on the development notes.",
    )
    if enough is None:
        most = slider.curve[1.0]
        st.caption(f"Out of reach: it finds {most.tp} of {most.positives} at most. Try an edit.")
    return weight


def show_projection(tuning: Tuning, point: Trial) -> None:
    counts, rates, unit = point.result.counts, point.result.rates, point.result.unit
    heading, entry = st.columns([2, 3], vertical_alignment="bottom")
    heading.markdown(f"**Of 1,000 {unit}s**")
    local = tuning.study.plan.rules.targets.prevalence or counts.positives / counts.total
    draft = Draft("prevalence", tuning.study.id, tuning.concept)
    field = draft.field("percent", min(max(round(100 * local, 1), 0.1), 99.9))
    label = "Prevalence (% that have it)"
    prevalence = entry.number_input(label, 0.1, 99.9, step=1.0, format="%.1f", **field) / 100
    if outcome := rates.per_thousand(prevalence):
        found, missed, false_alarms = st.columns(3)
        found.metric("Found", outcome.found)
        missed.metric("Missed", outcome.missed)
        false_alarms.metric("False alarms", outcome.false_alarms)
    told = [f"PPV (flags that are right): **{wording.estimate_text(rates.ppv_at(prevalence))}**."]
    if point.detector.scorer:
        told.append(wording.exchange_text(false_alarms_per_miss(point.detector.weight, prevalence)))
    st.markdown(" ".join(told))


def offer_look(slider: Slider, weight: float, busy: bool) -> None:
    if slider.is_current(weight):
        st.caption("This is the study's current detector.")
    elif objection := slider.objection(weight):
        st.warning(objection)
    elif not (slider.tuning.can_look or slider.tuning.comparators):
        why = "It becomes the detector that a validation sample is drawn for. That takes no look."
        if st.button("Use this point", type="primary", help=why, disabled=busy):
            slider.request_look(weight)
            st.rerun()
    elif not busy:
        with st.popover("Validate this point", type="primary"):
            looks = slider.tuning.looks
            st.markdown(
                f"The validation notes have had {wording.counted(looks, 'look')} for this concept. "
                "Each one is recorded, and makes the next result a little less trustworthy.\n\n"
                "This point then becomes the study's current detector, whatever the result. If its "
                "model is not installed here, the best one that is takes its place."
            )
            if st.button(f"Take look {looks + 1}", key="take look", type="primary"):
                slider.request_look(weight)
                st.rerun()


def show_moves(tuning: Tuning, before: Trial, after: Trial, against: str) -> None:
    moves, unit = tune.moves(tuning, before, after), after.result.unit
    if not moves:
        st.caption(f"Against {against}, no development {unit} changes sides.")
        return
    told = wording.moves_text(((each.before, each.after) for each in moves), unit)
    st.markdown(f"Against {against}: {told}.")
    if not presenting():
        st.dataframe(
            [each._asdict() for each in moves],
            column_config={
                "note_id": "Note",
                "before": "Was",
                "after": "Becomes",
                "score": st.column_config.NumberColumn("Score", format="%.2f"),
                "evidence": st.column_config.TextColumn("Most relevant sentence", width="large"),
            },
        )


def edit_panel(tuning: Tuning) -> None:
    shown = shown_on_screen(tuning.study.plan.dataset)
    titles, start = tuning.titles, Draft("edit", tuning.study.id, tuning.concept)
    left, right = st.columns(2, gap="large")
    with left:
        field = start.field("parent", tuning.current.detector.id)
        parent = tuning.candidates[
            st.selectbox(
                "Start from", list(titles), format_func=lambda n: shown(titles[n]), **field
            )
        ]
        if presenting() and (
            held := Disclosure(tuning.study.plan.dataset).objection_to(parent.detector)
        ):
            st.info(f"This detector is hidden in presentation mode: {held}.")
            return
        typed = write_wording(tuning, parent.detector)
        job = tuning.latest_job(tune.ScoreEdit)
        hint = (
            "Reads the development notes with your edit. It takes no look at the validation notes."
        )
        if st.button(
            "Score this edit", type="primary", disabled=bool(job and job.active), help=hint
        ):
            with explaining():
                tune.request_scoring(tuning, parent, typed)
                st.rerun()
        if job:
            job_panel(job)
    with right:
        if scored := tune.last_scored(tuning):
            show_edit(tuning, *scored)
        if typed.questions or not parent.detector.questions:
            try_a_note(tuning.study.plan.dataset, typed.applied_to(parent.detector))


def write_wording(tuning: Tuning, old: Checklist) -> Wording:
    draft, questions = Draft("edit", tuning.study.id, old.id), []
    hint = "Empty it to strike it. Use your own words: text from a note is refused."
    for number, each in enumerate(old.questions, 1):
        label, field = (
            f"Question {number} {AUTHORS[each.author]}",
            draft.field(str(number), each.wording),
        )
        questions.append(st.text_area(label, height="content", help=hint, **field))
    if tuning.task.sources and 0 < len(questions) <= MOST_QUESTIONS:
        example = "Is it only a side effect that the patient was warned of?"
        label = "Add a question, for or against"
        questions.append(
            st.text_area(label, height="content", placeholder=example, **draft.field("new"))
        )
    terms = "\n".join(old.concept.terms)
    if Source.TERMS in tuning.task.sources:
        terms = st.text_area("Terms, one to a line", **draft.field("terms", terms))
    return Wording.typed(old, questions, terms)


def show_edit(tuning: Tuning, parent: Trial, edited: Trial) -> None:
    shown = shown_on_screen(tuning.study.plan.dataset)
    st.subheader("The latest edit")
    st.markdown(plain(shown(edited.edit.text)))
    show_questions(edited.detector, shown)
    pair = {"Before": parent, "After": edited}
    st.dataframe([{"Detector": name} | outcome_row(t.result.counts) for name, t in pair.items()])
    st.caption(f"{wording.OPTIMISTIC} More so if these notes suggested the edit.")
    with st.expander("Notes that change sides"):
        show_moves(tuning, parent, edited, "the one before")
    choose_button(edited, "edited")


def sweep_panel(tuning: Tuning) -> None:
    st.markdown(
        "The slider keeps one checklist. A sweep searches afresh at each weight, which can reach "
        "further. It reuses stored answers and takes no look at the validation notes."
    )
    if not tuning.task.sources:
        st.caption(
            "In the published method the weight only decides which errors are worked on first, "
            "so the detectors may well coincide."
        )
    if job := tuning.latest_job(tune.Sweep):
        job_panel(job)
    if not (job and job.active):
        left, right = st.columns([4, 1], vertical_alignment="bottom")
        weights = left.multiselect(
            "Weights on finding cases",
            [weight for weight in tune.SWEEP_WEIGHTS if weight not in tuning.swept],
            [weight for weight in tune.USUAL_SWEEP_WEIGHTS if weight not in tuning.swept],
            help="Each can take as long as this concept took in the study.",
        )
        if right.button("Run the sweep", disabled=not weights, width="stretch"):
            tune.request_sweep(tuning, weights)
            st.rerun()
    if not tuning.swept:
        return
    table, picture = st.columns([5, 6], gap="large")
    counts = {weight: each.result.counts for weight, each in tuning.swept.items()}
    table.dataframe([{"Weight": weight} | outcome_row(each) for weight, each in counts.items()])
    left, right = table.columns(2, vertical_alignment="bottom")
    with right:
        choose_button(tuning.swept[left.selectbox("Detector at weight", list(counts))], "swept")
    with picture:
        show_figure(sweep_frontier(counts, tune.curve_of(tuning.current)), "weight sweep")


def outcome_row(counts: Counts) -> dict[str, str]:
    """As in every rate, an unanswered note counts as wrong."""
    return {
        "Found": f"{counts.tp:,} of {counts.positives:,}",
        "False alarms": f"{counts.negatives - counts.tn:,} of {counts.negatives:,}",
    }


def choose_button(trial: Trial, key: str) -> None:
    def bring_into_view() -> None:
        select(candidate=trial.detector.id)
        st.session_state[OPEN_TAB] = TABS[0]

    hint = "Opens it on the slider, where you can validate it."
    st.button("Choose it", key=f"choose the {key}", on_click=bring_into_view, help=hint)


st.title("Operating point")
st.caption("Weigh missed cases against false alarms, or edit the detector yourself.")
study, concept = choose_study_and_concept()
try:
    tuning = Tuning.of(study, concept)
except tune.NotFinished as reason:
    nothing_yet(str(reason), "Follow the study", "live")
tabs = st.tabs(TABS, key=OPEN_TAB, on_change="rerun")
for tab, panel in zip(tabs, (point_panel, edit_panel, sweep_panel), strict=True):
    with tab:
        panel(tuning)
