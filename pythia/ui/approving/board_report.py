"""The board report's form and its download."""

import streamlit as st

from pythia.report.board.questions import QUESTIONS
from pythia.report.wording import counted
from pythia.ui.exports import download
from pythia.ui.refusals import save_button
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
    form = f"statement {study.id} {concept}"
    box = {name: f"{form} {stored.fingerprint()} {name}" for name in (*QUESTIONS, "prevalence")}

    def save() -> None:
        typed = {name: st.session_state[key] for name, key in box.items()}
        per_cent = typed.pop("prevalence")
        # An answer that presentation mode withholds must not be replaced by its stand-in.
        edited = {
            name: text for name, text in typed.items() if text != stored.answers.get(name, "")
        }
        save_statement(study, edited, {concept: per_cent and per_cent / 100})

    with st.form(form, border=False):
        columns = st.columns(2)
        for place, (name, question) in enumerate(QUESTIONS.items()):
            columns[place % 2].text_area(
                question.title,
                stored.answers.get(name, ""),
                key=box[name],
                placeholder=question.hint,
                max_chars=LONGEST_COMMENT,
            )
        columns[1].number_input(
            plain(f"Local prevalence of {review.dossier.name} (% of notes)"),
            value=share and 100 * share,
            step=1.0,
            key=box["prevalence"],
            placeholder="If it is known",
        )
        save_button(form, save)
