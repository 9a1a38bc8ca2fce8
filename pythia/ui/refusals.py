"""A user's mistake, explained where it was made."""

from collections.abc import Iterator
from contextlib import contextmanager

from pythia.errors import BadInput
from pythia.ui.text import problem


@contextmanager
def explaining() -> Iterator[None]:
    """The rest of the page is still drawn, so that nothing typed into it is lost."""
    try:
        yield
    except BadInput as error:
        problem(str(error))
