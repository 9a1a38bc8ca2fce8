"""What a screening run found: by note, over time and by patient."""

from collections import Counter
from collections.abc import Hashable, Mapping
from functools import lru_cache
from pathlib import Path

import pandas as pd
import streamlit as st

from pythia.errors import BadInput
from pythia.notes.catalogue import readable
from pythia.report.drift import flagged_text
from pythia.report.figures.flag_rates import MOST_LINES, flag_rates
from pythia.report.wording import counted
from pythia.stats.phenotype import Phenotype
from pythia.store.screening import Screening
from pythia.ui.exports import download, show_figure
from pythia.ui.text import presenting, problem
from pythia.workflows.screening import patients
from pythia.workflows.screening.output import as_bytes, first_flagged, result_rows
from pythia.workflows.screening.summary import Summary

_SPREADSHEET_ROWS = 1_048_575
_HIDDEN = "Notes and downloads are hidden in presentation mode."


def show_notes(run: Screening, summary: Summary, titles: Mapping[str, str], finished: bool) -> None:
    counts = [
        {"Detector": title, "Flagged": flagged_text(found), "Unanswered": found.unanswered}
        for name, title in titles.items()
        for found in [summary.whole[name]]
    ]
    st.dataframe(pd.DataFrame(counts), hide_index=True, height=min(len(counts), 6) * 35 + 38)
    if presenting():
        st.caption(_HIDDEN)
        return
    rows = sum(each.notes for each in summary.whole.values())
    flagged = sum(each.flagged for each in summary.whole.values())
    # A file is read away from the page, so its name must say that notes are missing.
    results, mark = ("All results", "") if finished else ("Results so far", "unfinished-")
    with st.container(horizontal=True):
        _download(run, f"{results} (CSV)", f"{mark}results.csv", rows, flagged_only=False)
        _download(run, "Flagged only (CSV)", f"{mark}flagged.csv", flagged, flagged_only=True)
        _download(run, f"{results} (Parquet)", f"{mark}results.parquet", 0, flagged_only=False)
    if flagged:
        # Only when opened: where flags are rare, finding the first few reads the whole run.
        first = st.expander("The first flagged notes", key="first flagged", on_change="rerun")
        if first.open:
            first.dataframe(first_flagged(run), hide_index=True)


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


def show_patients(run: Screening, summary: Summary) -> None:
    if obstacle := patients.obstacle_to_patients(run):
        st.info(obstacle)
        return
    concepts = patients.concepts_of(run)
    with st.form(f"phenotype {run.id}", border=False):
        number, which, days = st.columns([1, 3, 1])
        at_least = number.number_input("At least", 1, len(concepts), min(2, len(concepts)))
        chosen = which.multiselect("of these", concepts, concepts, readable)
        within = days.number_input("within days", 0, 36_500, 90, help="Between the notes' dates.")
        any_time = st.checkbox("At any time, however far apart")
        if st.form_submit_button("Find the patients"):
            st.session_state[f"rule {run.id}"] = chosen, at_least, None if any_time else within
    if not (asked := st.session_state.get(f"rule {run.id}")):
        return
    try:
        rule = patients.phenotype(*asked)
    except BadInput as error:
        problem(str(error))
        return
    with st.spinner("Rolling up to patients"):
        found = _outcomes(run.model_dump_json(), rule.model_dump_json(), summary.state)
    st.markdown(f"**{found['met']:,} of {counted(found.total(), 'patient')}** meet the rule.")
    if found["undetermined"]:
        st.caption(
            f"For {found['undetermined']:,} more, it depends on an unanswered or undated note."
        )
    if without := next(iter(summary.whole.values())).notes - summary.notes_with_patient:
        st.caption(f"Left out for having no patient id: {counted(without, 'note')}.")
    if not presenting():
        download(
            "Patients (CSV)",
            f"screening-{run.id}-patients.csv",
            lambda: as_bytes(patients.patient_rows(run, rule), ".csv"),
            run.id,
        )


@lru_cache(maxsize=16)
def _outcomes(run: str, rule: str, state_of_results: Hashable) -> Counter[str]:
    return patients.outcomes(
        Screening.model_validate_json(run), Phenotype.model_validate_json(rule)
    )


def _download(run: Screening, label: str, name: str, rows: int, flagged_only: bool) -> None:
    too_many = rows > _SPREADSHEET_ROWS
    download(
        label,
        f"screening-{run.id}-{name}",
        lambda: as_bytes(result_rows(run, flagged_only), Path(name).suffix),
        run.id,
        disabled=too_many,
        help="Too many rows for a spreadsheet: take the Parquet file." if too_many else None,
    )
