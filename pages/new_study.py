"""New study: what to detect, with which model, and at what trade-off."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pythia.detectors.checklist import first_question
from pythia.models.catalogue import RECOMMENDED_MODEL
from pythia.models.messages import Model
from pythia.notes.catalogue import readable
from pythia.notes.concept import Concept
from pythia.report.wording import counted
from pythia.stats.verdict import Targets
from pythia.store import datasets
from pythia.store.datasets import Dataset
from pythia.ui.checklist import answer_text, shown_on_screen
from pythia.ui.drafts import Draft
from pythia.ui.held_out import choose_held_out
from pythia.ui.links import go_to, nothing_yet
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose_dataset, select
from pythia.ui.text import plain, presenting
from pythia.ui.weight import PRESETS, weight_slider
from pythia.workflows.corrections import LABEL_WORDS
from pythia.workflows.datasets.concepts import define_concept
from pythia.workflows.datasets.imports import Tally, stored_tallies
from pythia.workflows.datasets.split import (
    current_split,
    no_longer_blind,
    would_unblind,
)
from pythia.workflows.example import usual_rules
from pythia.workflows.models import available_models
from pythia.workflows.studies.plan import StudyChoices, draft_study, start_study
from pythia.workflows.studies.titles import model_title
from pythia.workflows.tryout import try_question

METHODS = {"weighted": "Weighted (recommended)", "published": "As published"}
SPLITS = {"shared": "One for all concepts", "per-concept": "One for each, as published"}
SHORTCUTS = {"measured": "Those that cost no accuracy", "on": "All", "off": "None"}
# With more concepts than this, choosing them all would be a long study to start by accident.
ALL_CHOSEN_UP_TO = 3
COHORT_PPV = 70


def choose_concepts(form: Draft, tallies: dict[str, Tally]) -> tuple[str, ...]:
    def title(name: str) -> str:
        return f"{readable(name)} (present in {counted(tallies[name].present, tallies[name].unit)})"

    field = form.field("concepts", list(tallies) if len(tallies) <= ALL_CHOSEN_UP_TO else [])
    return tuple(st.multiselect("What to detect", list(tallies), format_func=title, **field))


def edit_concept(dataset: Dataset, concept: Concept, choices: StudyChoices) -> None:
    """Each box is saved as it is left."""
    shown, draft = (
        shown_on_screen(dataset.id),
        Draft("wording", dataset.id, concept.name, str(presenting())),
    )
    stock = first_question(concept.but(question="")).text

    def save() -> None:
        question = "" if draft["question"].strip() == stock else draft["question"]
        define_concept(dataset.id, concept.name, draft["definition"], question=question)

    box: dict[str, Any] = {"on_change": save, "disabled": presenting(), "height": "content"}
    left, right = st.columns([2, 3], gap="large")
    left.text_area(
        "The question", **draft.field("question", shown(concept.question) or stock), **box
    )
    right.text_area(
        "What counts, and what does not",
        help="The model reads this with the question, and the loop never changes it. The "
        "definitions offered are model-written.",
        **draft.field("definition", shown(concept.definition)),
        **box,
    )
    if left.button("Try it on a few notes", key=f"try {concept.name}", disabled=presenting()):
        with explaining(), st.spinner("Reading a few development notes"):
            rows = [
                {
                    "Label": LABEL_WORDS[each.label].capitalize(),
                    "The model says": answer_text(each.finding.score),
                    "Note": each.note.text,
                }
                for each in try_question(dataset.id, concept, choices)
            ]
            st.dataframe(rows, hide_index=True)


def choose_targets(form: Draft, weight: float) -> Targets:
    def percent(label: str, name: str, usual: float | None, **look: Any) -> float | None:
        field = form.field(name, usual) | look
        given: float | None = st.number_input(label, 0.1, 100.0, None, 5.0, "%g", **field)
        return given and given / 100

    with st.container(horizontal=True):
        sensitivity = percent("Target sensitivity (% of cases found)", "sensitivity", 75.0)
        specificity = percent("Target specificity (% of others cleared)", "specificity", 75.0)
    with st.container(horizontal=True):
        cohort = float(COHORT_PPV) if weight == PRESETS["Cohort building"] else None
        ppv = percent("Target PPV (% of flags that are right)", "ppv", cohort, placeholder="None")
        prevalence = percent("Local prevalence (%)", "prevalence", None, placeholder="As labelled")
    if sensitivity is None or specificity is None:
        st.info("Give a target for sensitivity and one for specificity.")
        st.stop()
    return Targets(sensitivity=sensitivity, specificity=specificity, ppv=ppv, prevalence=prevalence)


def expert_settings(
    form: Draft, dataset: Dataset, models: dict[str, str], usual: StudyChoices
) -> StudyChoices:
    first, second, third = st.columns(3)
    rules, split = usual.rules, current_split(dataset.id)

    def pick(
        place: DeltaGenerator,
        label: str,
        titles: dict[str, str],
        value: str,
        hint: str = "",
    ) -> str:
        field = form.field(label, value)
        return str(
            place.selectbox(label, list(titles), format_func=titles.__getitem__, help=hint, **field)
        )

    method = pick(first, "Method", METHODS, rules.method)
    rounds = second.number_input("Most rounds", 0, 50, **form.field("rounds", rules.max_rewrites))
    rejections = form.field("rejections", rules.max_rejections)
    tolerance: dict[str, Any] = form.field("tolerance", rules.tolerance) | {
        "disabled": method == "weighted"
    }
    choices = {
        "split": usual.split
        or pick(first, "Random split", SPLITS, split.kind if split.is_random else "shared"),
        "seed": second.number_input(
            "Seed of the split", 0, 2**31, **form.field("seed", split.seed)
        ),
        "rules": rules.but(
            method=method,
            max_rewrites=rounds,
            max_rejections=third.number_input(
                "Stop after rounds without gain", 1, 50, **rejections
            ),
            tolerance=third.number_input("Fall in F1 tolerated", 0.0, 1.0, step=0.01, **tolerance),
        ),
        "shortcuts": pick(
            first,
            "Shortcuts",
            SHORTCUTS,
            usual.shortcuts,
            "Reading only the most relevant sentences, skipping unlikely notes, and answering "
            "without thinking. With none, every edit is also tried on all the notes.",
        ),
        "improver": pick(second, "Model that writes the questions", {"": "The same"} | models, "")
        or None,
        "prompt_only": st.checkbox(
            "Prompt only: decide on the model's answers, without terms or similarity",
            disabled=method == "published",
            **form.field("prompt only", False),
        ),
        "thinking": st.checkbox(
            "Let the model think before it answers", **form.field("thinking", False)
        ),
    }
    return usual.but(**choices)


def choose_settings(
    form: Draft, dataset: Dataset, models: list[Model], held_out: str | None
) -> StudyChoices:
    left, right = st.columns(2, gap="large")
    titles = {model.name: model_title(model) for model in models}
    with left:
        weight = weight_slider(f"weight of a study of {dataset.id}")
    with right:
        targets = choose_targets(form, weight)
    model = left.selectbox(
        "Model",
        list(titles),
        format_func=titles.__getitem__,
        help=f"The paper used {RECOMMENDED_MODEL}. The Home page can download it.",
        **form.field("model", models[0].name),
    )
    rules = usual_rules(dataset).but(weight=weight, targets=targets)
    usual = StudyChoices(model=model, split=held_out, rules=rules)
    with st.expander("Expert settings", key="expert settings"):
        return expert_settings(form, dataset, titles, usual)


st.title("New study")
st.caption("Most of the notes teach the detector. The rest are kept back to test it.")
dataset = choose_dataset()
if not (tallies := stored_tallies(dataset)):
    nothing_yet("These notes have no concept yet.", "Name one, and label some notes", "label")
if not (models := available_models()):
    nothing_yet("No model is ready yet.", "Set up a model", "home")

form = Draft("new study", dataset.id)
# The split comes before the question, as trying one fixes it.
left, right = st.columns(2, gap="large")
with left:
    concepts = choose_concepts(form, tallies)
with right:
    held_out = choose_held_out(dataset)
wording = st.container()
choices = choose_settings(form, dataset, models, held_out).but(concepts=concepts)
if not concepts:
    st.info("Choose at least one concept to see how long the study would take.")
    st.stop()
stored = datasets.concepts(dataset.id)
for name, tab in zip(concepts, wording.tabs([plain(readable(n)) for n in concepts]), strict=True):
    with tab:
        edit_concept(dataset, stored[name], choices)

with explaining():
    with st.spinner("Trying the model on four invented notes"):
        draft = draft_study(dataset.id, choices)
    for remark in draft.remarks:
        st.warning(plain(remark))
    if would_unblind(dataset.id, draft.plan.split):
        st.warning(
            "A new split moves validation notes into development. That is recorded, and from then "
            "on results on these notes are marked exploratory."
        )
    elif seen := no_longer_blind(dataset.id, draft.plan.concepts):
        st.warning(
            f"The validation notes are no longer blind for {counted(len(seen), 'chosen concept')}, "
            "so a new detector will be marked exploratory. Only fresh notes can confirm it."
        )
    cost, action = st.columns([4, 1], vertical_alignment="center")
    cost.markdown(f"This study should take **{draft.estimate}**.")
    if action.button("Start the study", type="primary", width="stretch"):
        select(study=start_study(draft).id, concept=draft.plan.concepts[0])
        go_to("live")
