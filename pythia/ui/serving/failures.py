"""Errors on screen and in the log, without the messages that could quote a note."""

import logging
from typing import Any

from pythia.errors import PythiaError
from pythia.logs import log_failure
from pythia.ui.text import problem


def show_failure(error: Exception) -> bool:
    """Returns True, which tells Streamlit not to show the error itself."""
    if isinstance(error, PythiaError):
        problem(str(error))
    else:
        log_failure(error)
        problem(
            "Something went wrong on this page. What you had saved is safe. Reload the page; if "
            "it happens again, tell whoever looks after Pythia."
        )
    return True


def keep_error_messages_out_of_logs() -> None:
    """Streamlit and uvicorn log whole exceptions, such as a table cell that would not convert."""
    make_record = logging.getLogRecordFactory()

    def make_safe_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and (error := record.exc_info[1]):
            log_failure(error)
            record.exc_info = None
        # Outside its web server, the values in Streamlit's messages come from our pages.
        if record.name.startswith("streamlit.") and not record.name.startswith("streamlit.web."):
            record.args = None
        return record

    logging.setLogRecordFactory(make_safe_record)
    # All that this one logs goes on to show_failure.
    logging.getLogger("streamlit.error_util").disabled = True
