"""The board report's form and its download."""

import streamlit as st

from pythia.report.wording import counted
from pythia.store.approvals import QUESTIONS
from pythia.ui.exports import download
from pythia.ui.refusals import explaining
from pythia.ui.text import plain
from pythia.workflows.approvals.reporting import board_report
from pythia.workflows.approvals.reviewing import Review
from pythia.workflows.approvals.signing import LONGEST_COMMENT
from pythia.workflows.approvals.stating import save_statement


def board_report_panel(review: Review) -> None:
    study = review.study
    st.caption(
        "One file for the whole study, with no note text or ids in it. "
        "It opens offline in any browser, and prints to PDF from there."
    )
    with st.expander("Add what only people know: intended use, IRB number and more"):
        _form(review)
    if missing := len(QUESTIONS.keys() - review.statement.answers.keys()):
        st.caption(f"{counted(missing, 'answer')} will show as “not provided”.")
    name = f"board-report-{study.id}.html"
    download("Download the board report", name, lambda: board_report(study), study.plan.dataset)


def _form(review: Review) -> None:
    study, stored, concept = review.study, review.statement, review.dossier.result.concept
    share = stored.local_prevalence.get(concept)
    with st.form(f"statement {study.id}", border=False):
        columns = st.columns(2)
        answers = {
            key: columns[place % 2].text_area(
                question.title,
                stored.answers.get(key, ""),
                placeholder=question.hint,
                max_chars=LONGEST_COMMENT,
            )
            for place, (key, question) in enumerate(QUESTIONS.items())
        }
        per_cent = columns[1].number_input(
            plain(f"Local prevalence of {review.dossier.name} (% of notes)"),
            value=share and 100 * share,
            step=1.0,
            placeholder="If it is known",
        )
        if not st.form_submit_button("Save"):
            return
    # An answer that presentation mode withholds must not be replaced by its stand-in.
    edited = {key: text for key, text in answers.items() if text != stored.answers.get(key, "")}
    with explaining():
        save_statement(study, edited, {concept: per_cent and per_cent / 100})
        st.toast("Saved for the board report.")
        st.rerun()
