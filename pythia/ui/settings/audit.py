"""The audit trail, to read and to download."""

import streamlit as st

from pythia.report.spreadsheet import csv_bytes
from pythia.ui.exports import download
from pythia.workflows.approvals.trail import trail_table


def audit_tab() -> None:
    table = trail_table()
    if table.empty:
        st.caption("Nothing has been recorded yet. The trail starts with the first import.")
        return
    st.caption(
        "Imports, label changes, validation looks, sign-offs and exports, newest first. "
        "Entries are only ever added, and hold no note text."
    )
    actions = st.multiselect("Show only", sorted(set(table["Action"])), placeholder="Every action")
    st.dataframe(table[table["Action"].isin(actions)] if actions else table, hide_index=True)
    download("Download the whole trail", "audit-trail.csv", lambda: csv_bytes(trail_table()), "")
