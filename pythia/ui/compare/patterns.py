"""How results vary with prevalence, from rewrite to rewrite, and from study to study."""

import streamlit as st

from pythia.report import tables
from pythia.report.figures.prevalence import sensitivity_by_prevalence
from pythia.report.figures.trajectory import trajectory
from pythia.report.figures.transfer import transfer
from pythia.stats.results import RIVALS
from pythia.ui.compare.showing import figure, short_table
from pythia.ui.exports import show_figure
from pythia.ui.links import next_step
from pythia.ui.selection import choose_concept
from pythia.ui.text import plain
from pythia.workflows.studies.comparing import (
    Comparison,
    comparable_studies,
    settings_title,
    side_by_side,
)

_STUDIES_AT_FIRST = 3


def show_rarity(comparison: Comparison) -> None:
    results, names = comparison.of(RIVALS), comparison.found.names
    st.subheader("Are rare concepts found less often?")
    figure(comparison, sensitivity_by_prevalence(results, names), "sensitivity-by-prevalence")
    st.subheader("Did development results hold on validation notes?")
    figure(comparison, transfer(results, names=names), "transfer")
    st.subheader("Means by prevalence")
    short_table(comparison, tables.strata_table(results, names), "prevalence-strata")


def show_trajectory(comparison: Comparison) -> None:
    concept = choose_concept(list(comparison.found.validations), st.columns(3)[0])
    drawn = trajectory(comparison.trajectory(concept), comparison.targets)
    show_figure(drawn, f"trajectory-{comparison.study.id}")
    st.caption("On development notes. The selected prompt is the one that was validated.")


def show_studies(comparison: Comparison) -> None:
    study = comparison.study
    others = {other.id: other for other in comparable_studies(study)}
    if not others:
        st.info("To compare models or settings, run another study of these notes and concepts.")
        next_step("Start another study", "new_study")
        return
    ids = st.multiselect(
        "Beside this study",
        list(others),
        list(others)[:_STUDIES_AT_FIRST],
        format_func=lambda each: settings_title(others[each]),
    )
    chosen = [study, *(others[each] for each in ids)]
    short_table(comparison, tables.studies_table(side_by_side(chosen)), "studies")
    st.caption(
        "Pythia's means over the concepts that these studies share. Choose by the development "
        "columns: choosing by validation would flatter the winner."
    )
    footing = study.plan.split, study.plan.label_version
    if unlike := [s.id for s in chosen if (s.plan.split, s.plan.label_version) != footing]:
        st.warning(plain(f"Not like for like, with other labels or split: {', '.join(unlike)}."))
