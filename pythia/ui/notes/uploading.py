"""Uploading files, and settling with the user how to read them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pythia.errors import BadInput
from pythia.notes.reading.formats import SUFFIXES
from pythia.notes.reading.limits import MAX_BYTES, stated_limits
from pythia.notes.reading.reader import Choices, Question, Reading, Source, read_corpus, template
from pythia.ui.exports import download
from pythia.ui.notes.columns import ColumnEditor, show_preview
from pythia.ui.text import plain, presenting, problem

_ROUND, _ATTEMPT = "upload round", "upload attempt"


@dataclass
class _Attempt:
    """Kept between redraws, so that files are read again only when a choice changes."""

    files: list[str]
    choices: Choices = field(default_factory=Choices)
    outcome: Reading | BadInput | None = None

    def choose(self, choices: Choices) -> None:
        self.choices, self.outcome = choices, None


def upload_box() -> list[UploadedFile]:
    if presenting():
        st.info("Uploading is off in presentation mode, because the preview shows notes.")
        return []
    uploads = st.file_uploader(
        "A table of notes, or a zip of text files. Add any separate table of labels too.",
        type=list(SUFFIXES),
        accept_multiple_files=True,
        max_upload_size=MAX_BYTES // 10**6,
        key=f"upload {st.session_state.get(_ROUND, 0)}",
        help="CSV, Excel, Parquet, JSON Lines, text files, brat, Label Studio, REDCap or FHIR. "
        "Once read, the files can also be added to a data set you have.",
    )
    st.caption(stated_limits())
    if not uploads:
        st.session_state.pop(_ATTEMPT, None)
    return uploads


def clear_uploads() -> None:
    st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1


def template_button() -> None:
    download("Download a template", "notes-template.csv", template, "", width="stretch")


def read_uploads(uploads: Sequence[UploadedFile]) -> Reading | None:
    """Shows the guess for correction. Returns nothing while a question or a fault is open."""
    attempt = _attempt(uploads)
    outcome = attempt.outcome
    with st.container():
        if isinstance(outcome, Question):
            _ask(outcome, attempt)
        elif isinstance(outcome, BadInput):
            problem(str(outcome))
    if isinstance(outcome, Reading | Question) and outcome.columns.names:
        st.subheader("Check the columns")
        editor = ColumnEditor(outcome.columns, attempt.choices, attempt.choose)
        editor.main_columns()
        show_preview(outcome.preview, outcome.columns)
        editor.further_choices()
    if attempt.choices != Choices():
        st.button(
            "Forget my answers and guess again",
            type="tertiary",
            on_click=attempt.choose,
            args=(Choices(),),
        )
    return outcome if isinstance(outcome, Reading) else None


def _attempt(uploads: Sequence[UploadedFile]) -> _Attempt:
    files = [upload.file_id for upload in uploads]
    attempt: _Attempt | None = st.session_state.get(_ATTEMPT)
    if attempt is None or attempt.files != files:
        attempt = st.session_state[_ATTEMPT] = _Attempt(files)
    if attempt.outcome is None:
        sources = [Source(upload.name, upload.getvalue()) for upload in uploads]
        with st.spinner("Reading"):
            try:
                attempt.outcome = read_corpus(sources, attempt.choices)
            except BadInput as error:
                attempt.outcome = error
    return attempt


def _ask(question: Question, attempt: _Attempt) -> None:
    st.warning(plain(question.doubt))
    with st.container(horizontal=True):
        for option in question.options:
            st.button(
                plain(option.label),
                key=f"answer {option.fingerprint()}",
                on_click=attempt.choose,
                args=(option.choices,),
            )
    if not question.options and (typed := st.text_input("Type your answer, then press Enter")):
        answered = attempt.choices.but(**{question.field: typed})
        if answered != attempt.choices:
            attempt.choose(answered)
            st.rerun()
