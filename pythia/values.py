"""Frozen values that survive a round trip through JSON."""

import hashlib
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The field, as a dotted path, and what is wrong with it."""
    problem = error.errors()[0]
    return ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
