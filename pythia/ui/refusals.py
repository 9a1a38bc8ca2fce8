"""A refusal, explained beside the control that met it."""

from collections.abc import Iterator
from contextlib import contextmanager

from pythia.errors import PythiaError
from pythia.ui.text import problem


@contextmanager
def explaining() -> Iterator[None]:
    """The rest of the page is still drawn, so that nothing typed into it is lost."""
    try:
        yield
    except PythiaError as error:
        problem(str(error))
