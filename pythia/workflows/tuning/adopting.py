"""Making a chosen point the study's detector, at the price of another look."""

from pydantic import Field

from pythia.errors import BadInput
from pythia.store import studies
from pythia.workflows.jobs.queue import enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.studies.material import Material
from pythia.workflows.studies.validating import Selection, validate
from pythia.workflows.tuning.candidates import Order, tuning_of
from pythia.workflows.tuning.points import Dial, Point

KIND = "look"


class Choice(Order):
    candidate: str
    prompt_only: bool
    weight: float = Field(ge=0, le=1)


def request_look(dial: Dial, weight: float) -> None:
    if objection := dial.at(weight).objection:
        raise BadInput(objection)
    study = dial.tuning.study
    choice = Choice(
        concept=dial.tuning.task.concept,
        candidate=dial.candidate.id,
        prompt_only=dial.prompt_only,
        weight=weight,
    )
    enqueue(KIND, study.id, study.plan.dataset, choice)


def run_look(run: JobRun) -> None:
    choice, study = Choice.model_validate_json(run.job.payload), studies.study(run.job.subject)
    tuning = tuning_of(study, choice.concept)
    point = Dial(tuning, tuning.candidate(choice.candidate), choice.prompt_only).at(choice.weight)
    # A second tab may have asked for the same point, and that must not cost a look.
    if not point.is_current:
        validate(run, study, Material.of(study.plan), [_selection(point)])


def _selection(point: Point) -> Selection:
    return Selection(point.tuning.task, point.candidate.iteration, point.assessment, point.changes)
