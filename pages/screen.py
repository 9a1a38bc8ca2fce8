"""Screen: apply detectors to unlabelled notes, and find the patients who meet a rule."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from pythia.errors import BadInput
from pythia.notes.catalogue import catalogue, readable
from pythia.notes.concept import Concept
from pythia.notes.readers.choices import NO_COLUMN
from pythia.notes.readers.formats import SUFFIXES
from pythia.notes.readers.reader import Choices, Question, Source
from pythia.report.drift import flagged_text
from pythia.report.figures.flag_rates import MOST_LINES, flag_rates
from pythia.report.wording import counted
from pythia.stats.phenotype import Phenotype
from pythia.store.jobs import State
from pythia.store.run_folder import RunFolder, Summary
from pythia.store.screening import Screening, all_screenings, screening
from pythia.ui.drafts import Draft
from pythia.ui.exports import download, show_figure
from pythia.ui.jobs import job_panel
from pythia.ui.links import next_step
from pythia.ui.patient_review import offer_review
from pythia.ui.refusals import explaining
from pythia.ui.selection import choose, select
from pythia.ui.serving.sign_in import signed_in_person
from pythia.ui.text import plain, presenting, problem
from pythia.workflows.screening import cohort, detectors, exports, runs
from pythia.workflows.screening.batches import Screen, start

NEW = "new"
READING = "How to read the file"
COLUMNS = {"text": "Note text", "id": "Note id", "patient": "Patient", "date": "Date"}
NONE = "(there is none)"
RULE_NUMBERS = {
    "least_notes": ("Notes for each", 1),
    "lasting_days": ("Lasting (days)", 0),
    "within_days": ("Within (days)", 0),
    "from_day": ("From day after index", None),
    "until_day": ("Until day after index", None),
}
SPREADSHEET_ROWS = 1_048_575


def new_run_form() -> None:
    feeds = {each.name: each for each in all_screenings().values() if each.feed}
    left, right = st.columns(2, gap="medium")
    upload = left.file_uploader("Upload the notes", type=list(SUFFIXES))
    path = right.text_input(
        "Or, for a large file, its path on the computer that runs Pythia",
        disabled=upload is not None,
        help="CSV, JSON Lines and Parquet files may be of any size. Labels are not needed.",
    )
    feed = right.selectbox(
        "Feed to add them to",
        list(feeds),
        None,
        key="feed",
        placeholder="None. Choose one, or type a new name",
        accept_new_options=True,
        help="A feed screens only notes that are new or changed, and keeps its patients.",
    )
    wanted = choose_detectors(feeds.get(feed or ""))
    choices = reading_choices()
    settled = st.session_state.pop("settled choices", None)
    if not st.button("Read the notes", type="primary") and settled is None:
        return
    with explaining(), st.spinner("Reading the notes"):
        if upload is None and not path.strip():
            raise BadInput("Upload the notes, or give their path.")
        if not (chosen := wanted()):
            raise BadInput("Choose at least one detector.")
        source = (
            Source(upload.name, upload.getvalue())
            if upload
            else runs.source_on_server(path, department=signed_in_person() is not None)
        )
        try:
            run = runs.open_run(source, settled or choices, chosen, feed)
        except Question as question:
            ask(question)
            return
        if not (progress := runs.progress_of(run)).finished:
            start(run, Screen(step="screen" if progress.screened else "estimate"))
        select(screening=run.id)
        st.rerun()


def ask(question: Question) -> None:
    advice = "" if question.options else f' Correct the file, or settle it under "{READING}".'
    problem(question.doubt + advice)
    row = st.container(horizontal=True)
    for option in question.options:
        answer = {"settled choices": option.choices}
        row.button(plain(option.label), on_click=st.session_state.update, args=(answer,))


def choose_detectors(feed: Screening | None) -> Callable[[], list[str]]:
    """A draft is made only when it is called for, because that may need the model."""
    study = st.session_state.get("selected study") or st.query_params.get("study")
    offered = detectors.offer(study)
    ways = ["Detectors", "A concept or question"]
    way = st.radio("Look with", ways, int(not offered.titles), horizontal=True)
    if offered.outdated:
        st.caption(
            f"Not offered: {counted(offered.outdated, 'detector')} from when Pythia read notes by "
            'other rules. Press "Validate again" on the Approve page to use one.'
        )
    if way != ways[0]:
        return draft_fields(feed)
    usual = [n for n in detectors.references(feed) if n in offered.titles] if feed else None
    chosen = st.multiselect(
        "Detectors",
        list(offered.titles),
        offered.suggested if usual is None else usual,
        format_func=offered.titles.__getitem__,
        help="A draft may be used, and the results say so.",
    )
    if usual is not None and set(chosen) - set(usual):
        st.caption("A detector that is new to this feed will read all of its earlier notes too.")
    return lambda: chosen


def draft_fields(feed: Screening | None) -> Callable[[], list[str]]:
    draft, (left, right) = Draft("screening question"), st.columns([1, 2], gap="medium")
    own = {} if presenting() else detectors.own_concepts()
    name = left.selectbox(
        "Concept",
        list(dict.fromkeys([*own, *(each.name for each in catalogue())])),
        None,
        placeholder="Choose one, or type your own",
        accept_new_options=True,
        **draft.field("concept", None),
    )
    terms_only = left.checkbox("By its terms alone, with no model", **draft.field("terms", False))
    known = own.get(name or "") or Concept(name="")
    words = {
        "question": right.text_input(
            "Your yes-or-no question (optional)",
            disabled=terms_only,
            **draft.field("question", known.question),
        ),
        "definition": right.text_area(
            "What counts (optional)",
            height=68,
            disabled=terms_only,
            **draft.field("definition", known.definition),
        ),
    }
    joins = " It joins the feed's detectors, and reads its earlier notes too." if feed else ""
    left.caption(f"This is a draft: its accuracy is unknown.{joins}")

    def made() -> list[str]:
        said = dict.fromkeys(words, "") if terms_only else words
        detector = detectors.draft_detector(name or "", terms_only=terms_only, **said)
        return [*(detectors.references(feed) if feed else ()), detector.id]

    return made


def reading_choices() -> Choices:
    with st.expander(READING):
        columns = {}
        for place, (role, label) in zip(st.columns(len(COLUMNS)), COLUMNS.items(), strict=True):
            name = place.selectbox(
                f"{label} column",
                [] if role == "text" else [NONE],
                index=None,
                placeholder="Guessed, or type its name",
                accept_new_options=True,
            )
            columns[role] = NO_COLUMN if name == NONE else name
    return Choices.model_validate(columns)


def begin(feed: str | None = None) -> None:
    select(screening=NEW)
    st.session_state["feed"] = feed


def offer_deletion(run: Screening) -> None:
    with st.popover("Delete"):
        st.markdown(plain(runs.what_deleting_removes(run)))
        if st.button("Delete it for good", key=f"delete {run.id}"):
            with explaining():
                runs.delete_run(run.id)
                st.session_state.pop("selected screening", None)
                st.query_params.pop("screening", None)
                st.rerun()


def job_button(label: str, run: Screening, task: Screen, **look: Any) -> None:
    if st.button(label, key=f"{task.step} {run.id}", **look):
        with explaining():
            start(run, task)
            st.rerun()


def show_progress(run: Screening, progress: runs.Progress) -> None:
    job, intake = progress.job, progress.intake
    if not intake.notes:
        st.warning("The file was not read to the end. Give it again as a new run.")
        return
    if run.feed or not progress.finished:
        st.markdown(runs.intake_text(run, progress))
    # A job that was cut short is of no account once another has done its work.
    needed = job and (job.active or not progress.finished or Screen.of(job).step == "retry")
    if job and job.state is not State.DONE and needed:
        job_panel(job)
        if job.active:
            st.caption("You can close this page: the work carries on.")
    elif not progress.finished:
        job_button("Start screening", run, Screen(step="screen"), type="primary")
    # A remark can name a file in a folder, and that name is a note's id.
    if intake.remarks and not presenting():
        title = f"{counted(len(intake.remarks), 'remark')} on the file"
        st.expander(title, expanded=not progress.finished).text("\n".join(intake.remarks))


def export_button(run: Screening, label: str, form: exports.Format, name: str, **look: Any) -> None:
    # A file is read away from the page, so its name must say that notes are missing.
    mark = "unfinished-" if RunFolder(run).waiting() else ""
    download(
        label,
        f"screening-{run.id}-{mark}{name}",
        lambda: exports.as_bytes(run, form, Path(name).suffix),
        run.id,
        **look,
    )


def show_notes(run: Screening, summary: Summary, titles: Mapping[str, str], finished: bool) -> None:
    counts = [
        {"Detector": title, "Flagged": flagged_text(found), "Unanswered": found.unanswered}
        for name, title in titles.items()
        for found in [summary.whole[name]]
    ]
    st.dataframe(pd.DataFrame(counts), hide_index=True, height=min(len(counts), 6) * 35 + 38)
    if presenting():
        st.caption("Notes and downloads are hidden in presentation mode.")
        return
    rows = sum(each.notes for each in summary.whole.values())
    flagged = sum(each.flagged for each in summary.whole.values())
    results = "All results" if finished else "Results so far"

    def limit(rows: int) -> dict[str, Any]:
        advice = "Too many rows for a spreadsheet: take the Parquet file."
        return {"disabled": True, "help": advice} if rows > SPREADSHEET_ROWS else {}

    with st.container(horizontal=True):
        export_button(run, f"{results} (CSV)", "results", "results.csv", **limit(rows))
        export_button(run, "Flagged only (CSV)", "flagged", "flagged.csv", **limit(flagged))
        export_button(run, f"{results} (Parquet)", "results", "results.parquet")
    # These are drawn only when opened, because each may read the whole run.
    first = st.expander("The first flagged notes", key="first flagged", on_change="rerun")
    if first.open:
        first.dataframe(exports.first_flagged(run), hide_index=True)
    omop = st.expander("For an OMOP database", key="omop", on_change="rerun")
    if omop.open:
        with omop:
            offer_note_nlp(run)


def offer_note_nlp(run: Screening) -> None:
    if reason := exports.obstacle_to_note_nlp(run):
        st.info(reason)
        return
    with st.container(horizontal=True):
        typed = {
            name: st.number_input(
                f"Concept id of {plain(readable(name))}",
                0,
                2**31 - 1,
                run.concept_ids.get(name, 0),
                key=f"concept id {run.id} {name}",
                help="From your vocabulary. 0 means that there is no matching concept.",
                width=220,
            )
            for name in run.concepts
        }
    run = exports.set_concept_ids(
        run, {name: new for name, new in typed.items() if new != run.concept_ids.get(name, 0)}
    )
    export_button(run, "NOTE\\_NLP (CSV)", "note_nlp", "note_nlp.csv")


def show_trend(run: Screening, summary: Summary, titles: Mapping[str, str]) -> None:
    shown = list(titles)[:MOST_LINES]
    if len(titles) > MOST_LINES:
        shown = st.multiselect(
            "Detectors",
            list(titles),
            shown,
            titles.__getitem__,
            key=f"trend of {run.id}",
            persist_state="page",
            max_selections=MOST_LINES,
        )
    if shown:
        names = {name: f"{readable(run.detectors[name])} · {name[:6]}" for name in shown}
        show_figure(flag_rates({names[n]: summary.monthly[n] for n in shown}), "flag rates")


def rule_form(run: Screening) -> None:
    """The count and the files are of the stored rule, which these boxes follow until typed in."""
    draft, names = Draft("cohort rule", run.id), run.concepts
    rule = run.rule or Phenotype(concepts=names)
    left, middle, right = st.columns([1, 3, 2])
    chosen: dict[str, Any] = {
        "at_least": left.number_input("At least", 1, **draft.field("at_least", rule.at_least))
    }
    for place, field, label in [
        (middle, "concepts", "of these"),
        (right, "excluding", "and never"),
    ]:
        stored = [name for name in getattr(rule, field) if name in names]
        chosen[field] = place.multiselect(
            label, names, None, readable, **draft.field(field, stored)
        )
    least = set(rule.least_notes.values())
    numbers = rule.model_dump() | {
        "least_notes": least.pop() if len(least) == 1 else None,
        "lasting_days": rule.lasting_days or None,
    }
    for place, (field, (label, lowest)) in zip(st.columns(5), RULE_NUMBERS.items(), strict=True):
        chosen[field] = place.number_input(
            label, lowest, value=None, step=1, **draft.field(field, numbers[field])
        )
    row = st.container(horizontal=True, vertical_alignment="center")
    pressed = row.button("Find the patients", type="primary")
    dated = counted(len(RunFolder(run).index_dates()), "patient")
    dates = row.popover(f"Index dates: {dated}").file_uploader(
        "A CSV file with columns patient\\_id and index\\_date", "csv", key=f"dates {run.id}"
    )
    row.caption("Not applied yet." if draft.edited else "A blank sets no limit.")
    if pressed:
        with explaining():
            source = Source(dates.name, dates.getvalue()) if dates else None
            cohort.set_rule(run, index_dates=source, **chosen)
            st.rerun()


def show_patients(run: Screening, summary: Summary, finished: bool) -> None:
    if not (finished and summary.notes_with_patient):
        st.info(cohort.obstacle(run))
        return
    if run.rule is None or (reason := cohort.obstacle(run)):
        if run.rule:
            st.info(plain(reason or ""))
        rule_form(run)
        return
    with st.spinner("Rolling up to patients"):
        found = cohort.cohort_of(run)
    st.markdown(f"**{plain(found.sentence)}**")
    if without := next(iter(summary.whole.values())).notes - summary.notes_with_patient:
        st.caption(f"Left out for having no patient id: {counted(without, 'note')}.")
    if not presenting():
        with st.container(horizontal=True):
            offer_review(run, found)
            export_button(run, "Patients (CSV)", "patients", "patients.csv")
            export_button(run, "REDCap records", "redcap", "redcap.csv")
            export_button(run, "REDCap data dictionary", "redcap_dictionary", "dictionary.csv")
    with st.expander("Change the rule", key="rule"):
        rule_form(run)


def show_results(run: Screening, finished: bool) -> None:
    summary, titles = RunFolder(run).summary(), detectors.titles(run)
    if finished and summary.unanswered:
        words, action = st.columns([6, 1], vertical_alignment="center")
        words.warning(
            f"The model left {counted(summary.unanswered, 'question')} unanswered. They count as "
            "neither present nor absent."
        )
        with action:
            job_button("Ask again", run, Screen(step="retry"), width="stretch")
    by_note, over_time, by_patient = st.tabs(
        ["Notes", "Over time", "Patients"], key="results section", on_change="rerun"
    )
    with by_note:
        show_notes(run, summary, titles, finished)
    if over_time.open:
        with over_time:
            show_trend(run, summary, titles)
    if by_patient.open:
        with by_patient:
            show_patients(run, summary, finished)
    if {detectors.status_text(s) for s in detectors.approval_statuses(run).values()} != {
        "approved"
    }:
        st.caption("Not every detector here is approved. The results give the status of each.")
    next_step("Check for drift, and review a sample", "monitor")


st.title("Screen")
st.caption("Apply detectors to notes that nobody has labelled.")

header = st.container(horizontal=True, vertical_alignment="bottom")
known = runs.run_titles()
in_view = choose("screening", "Run", known | {NEW: "A new run"}, header) if known else NEW
if in_view == NEW:
    new_run_form()
    st.stop()

shown_run = screening(in_view)
# Before anything is read from the run's files, so that a damaged run can still be deleted.
with header:
    if shown_run.feed:
        st.button("Add notes", on_click=begin, args=(shown_run.name,))
    st.button("New run", on_click=begin)
    offer_deletion(shown_run)
so_far = runs.progress_of(shown_run)
show_progress(shown_run, so_far)
if so_far.screened and not (so_far.job and so_far.job.active):
    show_results(shown_run, so_far.finished)
