"""The errors that a user may see."""


class PythiaError(Exception):
    """A problem told in a plain sentence that says what to change.

    The message is shown and logged, so it never holds note text.
    """


class BadInput(PythiaError):
    """A file or a choice that cannot be used as it is."""


class ModelUnavailable(PythiaError):
    """Ollama or a model cannot be used for now. A job pauses and can be resumed."""


class Stopped(PythiaError):
    """The user asked a job to stop."""


def system_problem(error: OSError) -> str:
    """Such as a full disk, in the system's own words."""
    where = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror or type(error).__name__}{where}."
