"""Compare: how Pythia stands against its comparators, and how sure that is."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pythia.detectors.bert import detector as encoders
from pythia.progress import duration
from pythia.report import tables, wording
from pythia.report.figures.displacement import displacement
from pythia.report.figures.forest import forest, specificity_recovered
from pythia.report.figures.prevalence import sensitivity_by_prevalence, transfer
from pythia.report.spreadsheet import csv_bytes
from pythia.report.wording import METRIC_NAMES, OUTCOME_NAMES, counted, percent
from pythia.stats.comparison import PREVALENCE_FLOOR, below_floor
from pythia.stats.evaluation import PROMPT_ONLY, PYTHIA, SEED, VARIANTS, WITHOUT_MODEL
from pythia.stats.verdict import Outcome, Verdict, verdict_of
from pythia.store.validations import Look, methods_in
from pythia.ui.exports import download, show_figure
from pythia.ui.jobs import job_panel
from pythia.ui.later_validation import offer_validation
from pythia.ui.links import go_to, next_step, nothing_yet
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose, choose_study, select
from pythia.ui.text import plain
from pythia.workflows.corrections import corrected_samples
from pythia.workflows.overview import pending_validations
from pythia.workflows.studies import bert
from pythia.workflows.studies.results import (
    StudyResults,
    comparable_studies,
    settings_title,
    study_results,
)
from pythia.workflows.studies.status import unfinished_jobs
from pythia.workflows.studies.titles import model_title

# Each has a sign as well as a colour.
BADGES = {
    Outcome.MEETS: ":green-badge[✓ {}]",
    Outcome.NOT_ENOUGH_EVIDENCE: ":orange-badge[? {}]",
    Outcome.FALLS_SHORT: ":red-badge[✕ {}]",
}
MARKS = {
    "exploratory": "these validation notes were no longer blind. Confirm it on fresh notes.",
    "rare": f"under {percent(PREVALENCE_FLOOR)} have it, so development may flatter it.",
    "look": "these validation notes have been used before, and each look can flatter a little.",
    "unanswered": "the model gave no readable answer, which counts as wrong.",
}
# More verdicts than this scroll, so that the plot stays in view.
LINES_BESIDE = 17
# Of more concepts than this, only the one that is drawn large has its figures beside the plot.
MOST_IN_FULL = 6
# The columns that fit on the screen together, as positions in the table of rates.
MEASURES = {
    "Counts": slice(2, 8),
    "Sensitivity and specificity": slice(9, 11),
    "PPV and NPV": slice(11, 13),
    "Accuracy and F1": slice(13, 15),
}
ENCODERS = {
    "Bio_ClinicalBERT, as in the paper": encoders.DEFAULT_ENCODER,
    "MiniLM: small, general and quick": encoders.SMALL_ENCODER,
    "Another": "",
}


def show_verdicts(found: StudyResults) -> None:
    picture, beside = st.columns([3, 2], gap="small")
    with picture:
        featured = show_displacement(found)
    with beside:
        outcomes = Counter(verdict.outcome for _, verdict in found.verdicts)
        tally = [BADGES[o].format(f"{OUTCOME_NAMES[o]}: **{n}**") for o, n in outcomes.items()]
        if (
            heads := tally * (len(found.looks) > 1)
            + [":gray-badge[Synthetic notes]"] * found.synthetic
        ):
            st.markdown(" ".join(heads))
        told = {look.concept: list(verdict_lines(found, look, v)) for look, v in found.verdicts}
        many = len(told) > MOST_IN_FULL
        shown = [told.pop(featured)] if featured else []
        shown += [lines[:1] if many else lines for lines in told.values()]
        box = st.container(height=480 if sum(map(len, shown)) > LINES_BESIDE else "content")
        box.markdown(("  \n" if many else "\n\n").join(map("  \n".join, shown)))
    with beside if len(found.verdicts) == 1 else st.container():
        say_differences(found, [SEED, *found.comparators])
    used = {kind for look in found.titled for kind, _ in marks(look)}
    notes = [
        f"**Targets**, set before the run: {plain(wording.targets_text(found.targets))}, even at "
        "the low end of the 95 % CI (in brackets). **Error** is the mean of the share of cases "
        "missed and the share of others flagged. Click a marker for its development errors.",
        *(f"**{kind.title()}**: {meaning}" for kind, meaning in MARKS.items() if kind in used),
        plain(" ".join([f"Model {model_title(found.study.plan.model)}.", *found.cautions])),
        *(plain(f"Left out {name}: {why}") for name, why in found.study.plan.left_out.items()),
    ]
    st.caption("  \n".join(notes))
    offer(
        found,
        "Download the verdicts",
        "verdicts",
        lambda: tables.verdicts_table(found.titled, found.targets).assign(
            Model=model_title(found.study.plan.model)
        ),
    )
    show_corrections(found)
    show_bert(found)


def show_displacement(found: StudyResults) -> str | None:
    """Returns the concept that is drawn large, if one is."""
    drawing, titles, featured = st.container(), list(found.concept_titled), None
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(titles) > 1:
            featured = st.selectbox(
                "Concept",
                titles,
                None,
                placeholder="Show one concept",
                label_visibility="collapsed",
            )
        intervals = st.toggle("Show 95 % CI")
    with drawing:
        figure(
            found, displacement(found.rivals, found.targets, featured, intervals), "displacement"
        )
    return featured


def verdict_lines(found: StudyResults, look: Look, verdict: Verdict) -> Iterator[str]:
    """Always Pythia's own figures. A better choice is named apart, with its own verdict."""
    badge = BADGES[verdict.outcome].format(OUTCOME_NAMES[verdict.outcome])
    cautions = [f":small[:gray[{words}]]" for _, words in marks(look)]
    yield " &nbsp;".join([f"**{plain(look.concept)}**", badge, *cautions])
    sensitivity, specificity = verdict.sensitivity, verdict.specificity
    finds, clears = map(wording.share_text, (sensitivity, specificity))
    of_patients = verdict.unit == "patient" and not sensitivity.weighted
    yield f"Pythia finds **{finds}**, clears **{clears}**" + " patients" * of_patients
    rates = " and ".join(
        f"{percent(rate.value)} ({wording.range_text(rate)})" for rate in (sensitivity, specificity)
    )
    details = [rates]
    if found.targets.ppv is not None:
        details.append(f"PPV {wording.estimate_text(verdict.ppv)}")
    if verdict.outcome is not Outcome.MEETS:
        details.append(wording.verdict_hint(verdict))
    if (best := look.best_choice) != PYTHIA:
        theirs = OUTCOME_NAMES[verdict_of(look[best].validation, found.targets).outcome].lower()
        details.append(f"Best choice in development: {plain(found.names[best])} ({theirs})")
    yield from (f":small[:gray[{line}]]" for line in details)


def marks(look: Look) -> Iterator[tuple[str, str]]:
    """Each caution that applies: its kind, and its words."""
    if look.exploratory:
        yield "exploratory", ":violet-badge[exploratory]"
    if below_floor(look.prevalence):
        yield "rare", "⚠\N{NO-BREAK SPACE}rare"
    if look.number > 1:
        yield "look", f"look {look.number}"
    if unanswered := look.validation.counts.unanswered:
        yield "unanswered", f"{unanswered:,} unanswered"


def show_corrections(found: StudyResults) -> None:
    if not (samples := corrected_samples(found)):
        return
    st.subheader("After label corrections (unblinded)")
    st.caption(
        f"{counted(sum(each.changed for each in samples), 'label')} changed after this study "
        "ran. Labels tend to be checked only where a detector disagreed with them, which flatters "
        "it, so the original figures remain the study's result."
    )
    titles = {name: title for title, name in found.concept_titled.items()}
    rows = (
        {"Concept": titles[each.concept], "Notes": each.partition.capitalize()}
        | {"Method": found.names[method], "Labels": version}
        | {name: wording.rate_text(scored[method].rates[m]) for m, name in METRIC_NAMES.items()}
        for each in samples
        for method in each.original
        if method not in VARIANTS
        for version, scored in (
            ("Original", each.original),
            (f"Unblinded, {each.changed:,} changed", each.corrected),
        )
    )
    table(found, pd.DataFrame(rows), "corrected-unblinded")


def show_bert(found: StudyResults) -> None:
    study, trained = found.study, found.bert
    if job := bert.bert_job(study):
        job_panel(job)
        if bert.lacks_its_encoder(job) and bert.TrainBert.of(job).encoder != encoders.SMALL_ENCODER:
            train_button(found, encoders.SMALL_ENCODER, "Train the small general encoder instead")
    panel = st.expander("BERT" if trained else "Add BERT", key="bert", on_change="rerun")
    if not panel.open:
        return
    with panel:
        st.caption(
            "The paper's supervised comparator: an encoder that learns each concept from the "
            "development notes, on this computer. It needs many cases to do well."
        )
        if trained:
            table(found, tables.bert_table(trained), "bert")
        if not encoders.is_installed():
            st.info("BERT needs an optional part. Run this in a terminal, then reload this page.")
            st.code(encoders.INSTALL_COMMAND, language=None, wrap_lines=True)
        elif not (job and job.active):
            choose_encoder(found)
        if sys.platform == "win32":
            st.caption("On Windows, BERT can use an NVIDIA graphics card only after this:")
            st.code(encoders.CUDA_COMMAND, language=None, wrap_lines=True)


def choose_encoder(found: StudyResults) -> None:
    for obstacle in {each.obstacle for each in found.bert.values()}:
        if obstacle:
            st.info(plain(obstacle))
    encoder = ENCODERS[st.radio("Encoder", list(ENCODERS), format_func=plain, horizontal=True)]
    encoder = (
        encoder or st.text_input("Its name on Hugging Face, or a folder that holds it").strip()
    )
    if all(bert.has_bert(look, encoder) for look in found.looks.values()):
        st.caption("Every concept has been trained with this encoder.")
        return
    least, most = map(duration, bert.cpu_seconds(found.study, encoder))
    st.caption(
        f"For {counted(len(found.looks), 'concept')}, roughly {least} to {most} without a graphics "
        "card, and far less with one. You can stop and resume. The encoder is downloaded once; no "
        "note is sent anywhere." + " Replacing a BERT counts as another look." * bool(found.bert)
    )
    train_button(found, encoder, "Train BERT")


def train_button(found: StudyResults, encoder: str, label: str) -> None:
    if st.button(label, type="primary"):
        with explaining():
            bert.add_bert(found.study, bert.choose_encoder(encoder, download=False))
            st.rerun()


def show_counts(found: StudyResults) -> None:
    st.caption(
        "Every method on the same validation notes. The 95 % CI is exact, and widened where a "
        "patient has several notes. An unanswered note counts as wrong."
    )
    rates = tables.rates_table(found.titled, found.targets)
    measures = st.radio("Show", list(MEASURES), horizontal=True, label_visibility="collapsed")
    table(found, rates, "counts", ["Concept", "Method", *rates.columns[MEASURES[measures]]])
    offer(
        found,
        "Download as numbers, with the paper's bootstrap intervals",
        "intervals",
        lambda: tables.paper_intervals_table(found.titled),
    )
    figure(found, forest(found.rivals, found.targets), "rates")
    st.subheader("In your clinic")
    st.caption(
        "The rarer a concept is, the more of its flags are false alarms. This takes the "
        "validation rates to hold for your patients too."
    )
    local = min(max(100 * (found.targets.prevalence or 0.05), 0.01), 99.0)
    share = st.number_input(
        "Prevalence (how many have it), in %", 0.01, 99.0, local, 1.0, "%g", width=320
    )
    table(found, tables.projection_table(found.rivals, share / 100), f"ppv-at-{share:g}-percent")


def show_groups(found: StudyResults) -> None:
    comparator = choose_comparator(found)
    groups = [each for each in tables.by_group(found.rivals, comparator).items() if each[1]]
    places = st.columns(2)
    for number, (group, members) in enumerate(groups):
        with places[number % 2]:
            size = f"{wording.GROUP_NAMES[group]}: {counted(len(members), 'concept')}"
            st.markdown(f"**{wording.GROUP_MEANINGS[group]}** :gray[{size}]")
            looks = [look.only([comparator]) for look, _ in members]
            figure(found, displacement(looks, found.targets), f"displacement-{group}")
    short_table(found, tables.groups_table(found.rivals, comparator), "groups")


def show_differences(found: StudyResults) -> None:
    comparator = choose_comparator(found)
    say_differences(found, [comparator])
    st.caption(
        "Only notes on which the two methods disagree count. Where one patient has several, they "
        "count as one toss. Among many rows, up to 1 in 20 can look real by chance alone."
    )
    table(found, tables.paired_table(found.rivals, comparator), "differences")
    st.subheader("False alarms removed or added")
    figure(found, specificity_recovered(found.rivals, comparator), "specificity-recovered")


def show_parts(found: StudyResults) -> None:
    looks = [look.only(VARIANTS) for look in found.titled]
    say_differences(found, VARIANTS)
    if not {PROMPT_ONLY, WITHOUT_MODEL} & set(methods_in(looks)):
        st.info("In this study the model's answer decides alone, so there is nothing to take away.")
    figure(found, forest(looks, found.targets), "parts")
    table(found, tables.detectors_table(looks), "detectors")
    next_step("See what each round did", "live")


def show_rarity(found: StudyResults) -> None:
    figure(found, sensitivity_by_prevalence(found.rivals), "sensitivity-by-prevalence")
    st.subheader("Did development results hold on validation notes?")
    figure(found, transfer(found.rivals), "transfer")
    st.subheader("Means by prevalence")
    short_table(found, tables.prevalence_table(found.rivals), "prevalence-strata")


def show_studies(found: StudyResults) -> None:
    study = found.study
    others = {settings_title(other): other for other in comparable_studies(study)}
    if not others:
        st.info("To compare models or settings, run another study of these notes and concepts.")
        next_step("Start another study", "new_study")
        return
    titles = st.multiselect("Beside this study", list(others), list(others)[:3])
    chosen = [study, *(others[title] for title in titles)]
    beside = {settings_title(each): list(study_results(each).looks.values()) for each in chosen}
    short_table(found, tables.studies_table(beside), "studies")
    st.caption(
        "Pythia's means over the concepts that these studies share. Choose by the development "
        "columns: choosing by validation would flatter the winner."
    )
    footing = study.plan.split, study.plan.label_version
    if unlike := [s.id for s in chosen if (s.plan.split, s.plan.label_version) != footing]:
        st.warning(plain(f"Not like for like, with other labels or split: {', '.join(unlike)}."))


QUESTIONS = {
    "groups": ("What does Pythia trade? The paper's four groups", show_groups),
    "differences": ("Could a difference be chance?", show_differences),
    "parts": ("What did the loop and the model add?", show_parts),
    "rarity": ("Are rare concepts found less often?", show_rarity),
    "studies": ("How did other studies of these notes do?", show_studies),
}


def show_more(found: StudyResults) -> None:
    titles = {name: title for name, (title, _) in QUESTIONS.items()}
    QUESTIONS[choose("question", "Question", titles, st.columns([3, 2])[0])][1](found)


def say_differences(found: StudyResults, methods: Sequence[str]) -> None:
    if sentences := [plain(text) for each in methods if (text := found.difference_text(each))]:
        st.markdown("\n".join(f"- {each}" for each in sentences))


def choose_comparator(found: StudyResults) -> str:
    if len(choices := found.comparators) == 1:
        return choices[0]
    titles = {plain(found.names[method]): method for method in choices}
    return titles[st.radio("Compare Pythia with", list(titles), horizontal=True, key="comparator")]


def table(
    found: StudyResults, frame: pd.DataFrame, name: str, shown: Sequence[str] | None = None
) -> None:
    pinned = {frame.columns[0]: st.column_config.Column(pinned=True)}
    st.dataframe(frame, hide_index=True, column_order=shown, column_config=pinned, placeholder="–")
    offer(found, "Download this table", name, lambda: frame)


def short_table(found: StudyResults, frame: pd.DataFrame, name: str) -> None:
    """A few rows under many long headings fit the screen when they are turned into columns."""
    cells = frame.astype(str).map(plain).rename(columns=plain)
    st.table(cells.set_index(cells.columns[0]).T, border="horizontal")
    offer(found, "Download this table", name, lambda: frame)


def offer(found: StudyResults, label: str, name: str, make: Callable[[], pd.DataFrame]) -> None:
    study = found.study
    download(label, f"{name}-{study.id}.csv", lambda: csv_bytes(make()), study.plan.dataset)


def figure(found: StudyResults, drawn: go.Figure, name: str) -> None:
    """A click on a concept opens its development errors."""
    study = found.study
    event = show_figure(drawn, f"{name}-{study.id}", on_select="rerun", selection_mode="points")
    for point in event.selection.points:
        for title in point.get("customdata") or ():
            if concept := found.concept_titled.get(title):
                select(study=study.id, concept=concept)
                go_to("errors")


TABS = {"Verdicts": show_verdicts, "Counts": show_counts, "More figures": show_more}

heading, chooser = st.columns([1, 2], vertical_alignment="bottom")
heading.title("Compare")
results = study_results(choose_study(chooser))
if not results.looks:
    for unfinished in unfinished_jobs(results.study):
        job_panel(unfinished)
    if unfinished_jobs(results.study):
        nothing_yet("Results appear here once the study has been validated.", "Watch it", "live")
offer_validation(results.study)
if not results.looks:
    st.stop()

for waiting in pending_validations(results.study):
    st.info("A newer detector has not been validated yet. These are the earlier one's results.")
    job_panel(waiting)
for tab, show in zip(
    st.tabs(list(TABS), key="section", on_change="rerun"), TABS.values(), strict=True
):
    if tab.open:
        with tab:
            show(results)
next_step("Approve a detector", "approve")
