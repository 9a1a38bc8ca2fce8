"""Who is acting, for the audit trail."""

import getpass
from contextvars import ContextVar

_person: ContextVar[str | None] = ContextVar("person", default=None)


def act_as(person: str | None) -> None:
    """Name the signed-in person, or whoever queued a job, for the rest of this thread's work."""
    _person.set(person)


def current_person() -> str:
    return _person.get() or getpass.getuser()
