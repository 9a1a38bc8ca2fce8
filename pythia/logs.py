"""Logging that cannot carry note text."""

import logging
import traceback


def log_failure(error: BaseException) -> None:
    """Log where an error arose, but not its message, which may quote a note."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("pythia").error("%s raised at:\n%s", type(error).__name__, frames)
