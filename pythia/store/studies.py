"""Studies: what was decided before each one ran."""

import datetime

from pythia.detectors.checklist import Checklist
from pythia.detectors.scorer import Source
from pythia.errors import BadInput
from pythia.models.messages import Model
from pythia.notes.concept import Concept
from pythia.optimize.search import Rules
from pythia.store.database import insert, new_id, now, rows
from pythia.store.splits import Split
from pythia.values import Value


class Plan(Value):
    dataset: str
    label_version: int
    split: Split
    rules: Rules
    seeds: tuple[Checklist, ...]
    # What the score is fitted from. None at all: the model's own answer decides.
    sources: tuple[Source, ...]
    # The concepts that were asked for but cannot be studied, with the reason.
    left_out: dict[str, str]

    @property
    def concepts(self) -> list[str]:
        return [seed.concept.name for seed in self.seeds]

    def concept(self, name: str) -> Concept:
        """As the clinician gave it, without any term that the loop has added."""
        return self.seeds[self.concepts.index(name)].concept

    @property
    def model(self) -> Model | None:
        """None only where a fit to hardware nominated a detector that asks none."""
        return self.seeds[0].model


class Study(Value):
    id: str
    plan: Plan
    created_at: datetime.datetime


def add_study(plan: Plan) -> Study:
    study = Study(id=new_id(), plan=plan, created_at=now())
    row = {"id": study.id, "dataset": plan.dataset, "created_at": study.created_at}
    insert("studies", [row | {"plan": plan.model_dump_json()}])
    return study


def all_studies() -> list[Study]:
    """Newest first."""
    return _studies("ORDER BY created_at DESC")


def study(study_id: str) -> Study:
    for found in _studies("WHERE id = ?", study_id):
        return found
    raise BadInput(f"There is no study {study_id!r} here. The Home page lists them all.")


def _studies(clause: str, *parameters: object) -> list[Study]:
    return [
        Study(id=name, plan=Plan.model_validate_json(plan), created_at=created)
        for name, plan, created in rows(
            f"SELECT id, plan, created_at FROM studies {clause}", *parameters
        )
    ]
