"""What a note says of something that it mentions."""

from collections.abc import Collection
from enum import StrEnum


class Status(StrEnum):
    AFFIRMED = "affirmed"
    DENIED = "denied"
    PAST = "past"
    OTHER_PERSON = "other_person"
    HYPOTHETICAL = "hypothetical"


# "No family history of fits" denies nothing about the patient; "no history of fits" does.
_PRECEDENCE = (Status.OTHER_PERSON, Status.HYPOTHETICAL, Status.DENIED, Status.PAST)


def foremost(statuses: Collection[Status]) -> Status:
    for status in _PRECEDENCE:
        if status in statuses:
            return status
    return Status.AFFIRMED
