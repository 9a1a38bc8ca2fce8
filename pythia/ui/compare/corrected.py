"""A study's results after its labels were corrected, beside the originals."""

from collections.abc import Iterator

import pandas as pd
import streamlit as st

from pythia.notes.catalogue import readable
from pythia.report.spreadsheet import csv_bytes
from pythia.report.wording import METRIC_NAMES, counted, rate_text
from pythia.stats.rates import rates_of
from pythia.stats.results import RIVALS, Method
from pythia.ui.exports import download
from pythia.workflows.labelling.corrections import (
    CorrectedSample,
    corrected_samples,
)
from pythia.workflows.studies.results import StudyResults


def show_corrected_results(found: StudyResults) -> None:
    if not (samples := corrected_samples(found)):
        return
    st.subheader("After label corrections (unblinded)")
    st.caption(
        f"{counted(sum(each.changed for each in samples), 'label')} changed after this study "
        "ran. Labels tend to be checked only where a detector disagreed with them, which flatters "
        "it, so the original figures remain the study's result."
    )
    table = pd.DataFrame(
        row
        for each in samples
        for method in RIVALS
        if method in each.original.calls
        for row in _rows(each, method, found.names[method])
    )
    st.dataframe(table, hide_index=True)
    download(
        "Download these figures",
        f"corrected-unblinded-{found.study.id}.csv",
        lambda: csv_bytes(table),
        found.study.plan.dataset,
    )


def _rows(change: CorrectedSample, method: Method, name: str) -> Iterator[dict[str, str]]:
    versions = {
        "Original": change.original,
        f"Unblinded, {change.changed:,} changed": change.corrected,
    }
    for version, sample in versions.items():
        rates = rates_of(sample, method)
        yield {
            "Concept": readable(change.concept),
            "Notes": change.side.capitalize(),
            "Method": name,
            "Labels": version,
            **{heading: rate_text(rates[metric]) for metric, heading in METRIC_NAMES.items()},
        }
