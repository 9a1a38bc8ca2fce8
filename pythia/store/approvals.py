"""Sign-offs, and what people state about a study. Rows are only ever added."""

import datetime
from typing import Literal

from pydantic import Field

from pythia.stats.verdict import Outcome
from pythia.store.database import insert, now, records, rows
from pythia.values import Value

Decision = Literal["approved", "rejected", "retired"]


class SignOff(Value):
    dataset: str
    study: str
    concept: str
    detector: str
    sha256: str
    # The validation that the signer saw, and its verdict.
    look: int
    outcome: Outcome
    state: Decision
    # Counted from 1 for each data set and concept. None until the detector is first approved.
    version: int | None
    name: str
    role: str
    comment: str
    # Why it was approved although the evidence did not support that.
    reason: str
    account: str
    # The account is an address that the department's sign-in vouched for.
    verified: bool
    happened_at: datetime.datetime


class Statement(Value):
    # By the keys of the board's questions. One that was left blank has no entry.
    answers: dict[str, str] = Field(default_factory=dict)
    # The share of local notes that have each concept, where it is known.
    local_prevalence: dict[str, float] = Field(default_factory=dict)


def add_sign_off(sign_off: SignOff) -> None:
    insert("sign_offs", [sign_off.model_dump()])


def sign_offs(dataset_id: str | None = None) -> list[SignOff]:
    """Oldest first."""
    query = "SELECT * FROM sign_offs WHERE $1::TEXT IS NULL OR dataset = $1 ORDER BY happened_at"
    return [SignOff(**row) for row in records(query, dataset_id)]


def add_statement(dataset_id: str, study_id: str, new: Statement, who: str) -> None:
    row = {"dataset": dataset_id, "study": study_id, "who": who, "happened_at": now()}
    insert("statements", [row | {"statement": new.model_dump_json()}])


def statement(study_id: str) -> Statement:
    query = "SELECT arg_max(statement, happened_at) FROM statements WHERE study = ?"
    [(value,)] = rows(query, study_id)
    return Statement.model_validate_json(value) if value else Statement()
