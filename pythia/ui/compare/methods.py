"""Method against method, on the same validation notes."""

import streamlit as st

from pythia.report import tables
from pythia.report.comparison import detectors_table, projection_table
from pythia.report.figures.displacement import displacement
from pythia.report.figures.forest import forest
from pythia.report.figures.recovered import specificity_recovered
from pythia.report.wording import difference_text
from pythia.stats.results import RIVALS, VARIANTS, Method, methods_in
from pythia.ui.compare.showing import choose_comparator, figure, offer, short_table, table
from pythia.ui.text import plain
from pythia.workflows.studies.comparing import Comparison


def show_arrows(comparison: Comparison) -> None:
    results, names = comparison.of(RIVALS), comparison.found.names
    st.subheader("What Pythia changes")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        comparator = choose_comparator(comparison)
        intervals = st.toggle("Show likely ranges")
    _say_difference(comparison, comparator)
    figure(comparison, displacement(results, comparator, names, intervals), "displacement")
    st.caption(
        "Up is fewer missed; right is fewer false alarms. Click a concept for its development "
        "errors. The camera in a figure's corner saves it."
    )
    groups = st.expander("The four groups, as a table", key="groups", on_change="rerun")
    if groups.open:
        with groups:
            frame = tables.groups_table(results, comparator, names)
            short_table(comparison, frame, "groups", not_shown=["Group", "Which"])


def show_counts(comparison: Comparison) -> None:
    results, targets, names = comparison.results, comparison.targets, comparison.found.names
    st.caption(
        "Every method on the same validation notes. Likely ranges are exact 95 % intervals, "
        "widened where a patient has several notes. An unanswered note counts as wrong."
    )
    table(comparison, tables.rates_table(results, targets, names), "counts")
    offer(
        comparison,
        "Download as numbers, with the paper's bootstrap intervals",
        "intervals",
        lambda: tables.paper_intervals_table(results, names),
    )
    figure(comparison, forest(comparison.of(RIVALS), targets, names), "rates")


def show_differences(comparison: Comparison) -> None:
    results, names = comparison.results, comparison.found.names
    comparator = choose_comparator(comparison)
    _say_difference(comparison, comparator)
    st.caption(
        "Could the difference on one concept be chance? Only notes on which the two methods "
        "disagree count. Among many rows, up to 1 in 20 can look real by chance alone."
    )
    table(comparison, tables.mcnemar_table(results, comparator, names), "mcnemar")
    st.subheader("False alarms removed or added")
    figure(comparison, specificity_recovered(results, comparator, names), "specificity-recovered")


def show_basis(comparison: Comparison) -> None:
    st.caption(
        "What each of Pythia's decisions rests on: the model's answer (prompt), the concept's "
        "terms in context, and the similarity of sentences. A look is one use of the validation "
        "notes for that concept."
    )
    table(comparison, detectors_table(comparison.validations), "detectors")
    results = comparison.of(VARIANTS)
    _, *parts = methods_in(results)
    if not parts:
        st.info("In this study the model's answer decides alone, so there is nothing to take away.")
        return
    st.subheader("What the model adds")
    for part in parts:
        _say_difference(comparison, part)
    figure(comparison, forest(results, comparison.targets, comparison.found.names), "parts")


def show_projection(comparison: Comparison) -> None:
    st.caption(
        "The rarer a concept is, the more of its flags are false alarms. This takes the "
        "validation rates to hold for your patients too."
    )
    share = st.number_input(
        "Notes that have the concept, in % (prevalence)", 0.01, 99.0, 5.0, 1.0, "%g", width=320
    )
    frame = projection_table(comparison.of(RIVALS), share / 100, comparison.found.names)
    table(comparison, frame, f"ppv-at-{share:g}-percent")


def _say_difference(comparison: Comparison, other: Method) -> None:
    names = comparison.found.names
    if difference := comparison.difference(other):
        st.markdown(plain(difference_text(difference, names[Method.PYTHIA], names[other])))
