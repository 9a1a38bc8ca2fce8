"""Choosing a period or a site to validate on."""

import datetime

import streamlit as st

from pythia.store.datasets import Dataset
from pythia.ui.drafts import Draft
from pythia.workflows.datasets.split import current_split, parts_to_hold_out


def choose_held_out(dataset: Dataset) -> str | None:
    """A kind of split that holds out a period or a site; None for a random one."""
    form = Draft("held out", dataset.id)
    split, (first, last, groups) = current_split(dataset.id), parts_to_hold_out(dataset.id)
    column, _, value = ("", "", "") if split.is_random else split.kind.partition("=")
    titles = {"": "A random quarter"} | ({"from": "A later period"} if first != last else {})
    titles |= {name: f"One value of {name}" for name in groups}
    if len(titles) == 1:
        return None
    with st.container(horizontal=True):
        chosen = st.selectbox(
            "Validate on",
            list(titles),
            format_func=titles.__getitem__,
            help="Another period or site shows whether the detector will hold up in use.",
            **form.field("held out", column),
        )
        if chosen == "from":
            usual = datetime.date.fromisoformat(value) if column == chosen else last
            return f"from={st.date_input('From', min_value=first, **form.field('from', usual))}"
        if chosen:
            field = form.field(
                f"held out {chosen}", value if column == chosen else groups[chosen][-1]
            )
            return f"{chosen}={st.selectbox('Held out', groups[chosen], **field)}"
    return None
