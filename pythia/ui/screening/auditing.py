"""Drawing an audit sample, and what its labels show."""

import streamlit as st

from pythia.report.wording import counted, counts_text, percent, range_text
from pythia.stats.rates import Estimate, Rate
from pythia.store.screening import Screening
from pythia.ui.links import go_to
from pythia.ui.selection import select
from pythia.workflows.monitoring.auditing import Audit, audit_of, draw_audit

_USUAL_SIZES = 50, 150
_LARGEST = 2000


def show_audit(run: Screening, detector: str) -> None:
    audit = audit_of(run, detector)
    if audit is None:
        st.write(
            "Only reading notes shows whether the detector is still right. Draw some at random, "
            "flagged and unflagged; they are mixed, and labelled without the detector's answer."
        )
        _draw_form(run, detector, "Draw the sample", _USUAL_SIZES)
        return
    if audit.labelled:
        _show_estimates(audit)
    if left := audit.drawn - audit.labelled:
        caveat = " Until then the figures are provisional." if audit.labelled else ""
        st.info(f"Still to label: {left:,} of {counted(audit.drawn, 'note')}.{caveat}")
    if st.button("Label the sample", type="primary" if left else "secondary"):
        select(dataset=audit.sample.dataset, concept=run.detectors[detector])
        go_to("label")
    with st.expander("Enlarge the sample"):
        sizes = len(audit.sample.flagged.drawn), len(audit.sample.unflagged.drawn)
        _draw_form(run, detector, "Draw up to these totals", sizes)


def _show_estimates(audit: Audit) -> None:
    flagged, unflagged = audit.flagged, audit.unflagged
    left, right = st.columns(2)
    with left.container(border=True, height="stretch"):
        _figure("Flags that are right (PPV)", flagged.rate.measured)
        st.caption(f"Present in {_among(flagged.rate)} flagged notes that were read.")
    with right.container(border=True, height="stretch"):
        _figure("Cases found (sensitivity)", audit.sensitivity)
        st.caption(
            f"Missed in {_among(unflagged.rate)} unflagged notes that were read. Weighted back to "
            f"{flagged.size:,} flagged and {unflagged.size:,} unflagged notes."
        )


def _figure(name: str, estimate: Estimate | None) -> None:
    st.metric(name, percent(estimate.value if estimate else None))
    st.markdown(f"Likely {range_text(estimate)}" if estimate else "Label more notes to see this.")


def _among(rate: Rate) -> str:
    return counts_text(rate) if rate.total else "0 of 0"


def _draw_form(run: Screening, detector: str, label: str, sizes: tuple[int, int]) -> None:
    with st.form(f"draw {run.id} {detector}", border=False):
        left, middle, right = st.columns(3, vertical_alignment="bottom")
        flagged = left.number_input("Flagged notes", 1, _LARGEST, max(sizes[0], 1))
        unflagged = middle.number_input(
            "Unflagged notes",
            1,
            _LARGEST,
            max(sizes[1], 1),
            help="Missed cases are rare among them, so it takes many to measure sensitivity.",
        )
        if right.form_submit_button(label):
            with st.spinner("Drawing"):
                draw_audit(run, detector, flagged, unflagged)
            st.rerun()
