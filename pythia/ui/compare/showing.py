"""How the Compare page shows a table or a figure."""

from collections.abc import Callable, Sequence

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pythia.report.spreadsheet import csv_bytes
from pythia.stats.results import Method
from pythia.ui.exports import download, show_figure
from pythia.ui.links import go_to
from pythia.ui.selection import select
from pythia.ui.text import plain
from pythia.workflows.studies.comparing import Comparison


def table(comparison: Comparison, frame: pd.DataFrame, name: str) -> None:
    pinned = {frame.columns[0]: st.column_config.Column(pinned=True)}
    st.dataframe(frame, hide_index=True, column_config=pinned, placeholder="–")
    offer(comparison, "Download this table", name, lambda: frame)


def short_table(
    comparison: Comparison, frame: pd.DataFrame, name: str, not_shown: Sequence[str] = ()
) -> None:
    """For a few rows under long headings, which this kind of table wraps."""
    cells = frame.drop(columns=list(not_shown)).astype(str).map(plain).rename(columns=plain)
    st.table(cells, border="horizontal", hide_index=True)
    offer(comparison, "Download this table", name, lambda: frame)


def offer(comparison: Comparison, label: str, name: str, make: Callable[[], pd.DataFrame]) -> None:
    study = comparison.study
    download(label, f"{name}-{study.id}.csv", lambda: csv_bytes(make()), study.plan.dataset)


def figure(comparison: Comparison, drawn: go.Figure, name: str) -> None:
    """A click on a concept opens its development errors."""
    study = comparison.study
    event = show_figure(drawn, f"{name}-{study.id}", on_select="rerun", selection_mode="points")
    for point in event.selection.points:
        for title in point.get("customdata") or ():
            if concept := comparison.concept_titled.get(title):
                select(study=study.id, concept=concept)
                go_to("errors")


def choose_comparator(comparison: Comparison) -> Method:
    if len(choices := comparison.comparators) == 1:
        return choices[0]
    names = comparison.found.names
    return st.radio(
        "Compare Pythia with",
        choices,
        format_func=lambda method: plain(names[method]),
        horizontal=True,
        key="comparator",
    )
