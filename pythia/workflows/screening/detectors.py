"""Which detectors may screen notes, and what they are called."""

from collections.abc import Iterable
from dataclasses import dataclass

from pythia.detectors.checklist import draft
from pythia.detectors.registry import AnyDetector
from pythia.errors import BadInput
from pythia.notes.catalogue import concept_for, readable
from pythia.notes.concept import Concept
from pythia.store import datasets, detectors, studies, validations
from pythia.store.approvals import Status
from pythia.store.database import transaction
from pythia.store.screening import Screening
from pythia.workflows.approvals.status import (
    approved_versions,
    status_of,
    statuses,
    usable_status,
)
from pythia.workflows.models import ready_model


@dataclass(frozen=True)
class Offer:
    # By reference (ID or ID@DATASET), the approved first.
    titles: dict[str, str]
    suggested: list[str]
    # How many more would be offered if they were validated again.
    outdated: int


def draft_detector(
    name: str,
    *,
    question: str | None = None,
    definition: str | None = None,
    terms_only: bool = False,
    model: str | None = None,
) -> AnyDetector:
    """A detector with no study, from the catalogue or the user's words. It is stored."""
    if not name.strip():
        raise BadInput("Name the concept to look for.")
    if terms_only and (question or definition or model):
        raise BadInput("Terms alone use no question, definition or model: choose one or the other.")
    concept = concept_for(name.strip())
    words = {"question": question, "definition": definition}
    concept = concept.but(**{field: text.strip() for field, text in words.items() if text})
    if terms_only:
        made = draft(concept, None)
    else:
        probe = ready_model(model).probe
        made = draft(concept, probe.model, probe.harness)
    detectors.add_detectors([made])
    return made


def own_concepts() -> dict[str, Concept]:
    """Those that someone has put in their own words, for a draft to start from."""
    with transaction():
        stored = [c for d in datasets.all_datasets() for c in datasets.concepts(d.id).values()]
    return {
        each.name: each
        for each in reversed(stored)
        if each.question or each.definition != concept_for(each.name).definition
    }


def usable(references: Iterable[str]) -> tuple[dict[str, AnyDetector], dict[str, Status]]:
    """The detectors and their approval statuses, by id."""
    with transaction():
        approval = {each.detector: each for each in map(usable_status, references)}
        found = {name: detectors.detector(name) for name in approval}
    if not found:
        raise BadInput("Choose at least one detector.")
    for name, detector in found.items():
        if detector.outdated:
            raise BadInput(
                f"Detector {name} was validated when Pythia read notes by other rules, so its "
                'results may not hold. Press "Validate again" on the Approve page, and screen '
                "with the detector that this gives."
            )
        if detector.obstacle:
            raise BadInput(detector.obstacle)
    return found, approval


def references(run: Screening) -> list[str]:
    return [Status(detector=n, dataset=run.datasets.get(n, "")).reference for n in run.detectors]


def approval_statuses(run: Screening) -> dict[str, Status]:
    """As they stand today, or last stood if a data set has been deleted."""
    with transaction():
        return {n: status_of(n, run.datasets.get(n), run.created_at) for n in run.detectors}


def status_text(status: Status) -> str:
    """For a file, where the version has a column of its own."""
    return status.but(version=None).label


def offer(study_id: str | None) -> Offer:
    """Suggests a detector for each concept of a study; by default, of the latest that has some."""
    with transaction():
        stored = detectors.all_detectors()
        validated = [each for each in statuses() if each.detector in stored]
        names = {each.id: each.name for each in datasets.all_datasets()}
        order = sorted(studies.all_studies(), key=lambda study: study.id != study_id)
        suggested = next(filter(None, map(_in_use, order)), [])
    current_ids = {name for name, each in stored.items() if not each.outdated}
    drafts = current_ids - {each.detector for each in validated}
    allowed = [each for each in validated if each.usable] + [Status(detector=n) for n in drafts]
    allowed = [each for each in allowed if not stored[each.detector].obstacle]
    current = sorted(
        (each for each in allowed if each.detector in current_ids),
        key=lambda each: (each.state, stored[each.detector].concept.name, each.reference),
    )
    found = {}
    for each in current:
        # One detector can come of two data sets, and have a status on each.
        twice = sum(other.detector == each.detector for other in current) > 1
        origin = f" · {names.get(each.dataset, 'another site')}" if twice else ""
        found[each.reference] = _title(stored[each.detector], each) + origin
    return Offer(found, [each for each in suggested if each in found], len(allowed) - len(current))


def titles(run: Screening) -> dict[str, str]:
    """By id. A run's detectors may have been deleted with their data set since."""
    with transaction():
        stored, approval = detectors.all_detectors(), approval_statuses(run)
    return {
        name: _title(stored[name], approval[name])
        if name in stored
        else f"{readable(concept)} · {approval[name].label} · since deleted · {name[:6]}"
        for name, concept in run.detectors.items()
    }


def _in_use(study: studies.Study) -> list[str]:
    """For each concept, the approved detector or else the study's latest."""
    dataset, found = study.plan.dataset, []
    for concept, look in validations.current_looks(study.id).items():
        latest = Status(detector=look.detector.id, dataset=dataset)
        found.append(next(iter(approved_versions(dataset, concept)), latest).reference)
    return found


def _title(detector: AnyDetector, status: Status) -> str:
    concept = readable(detector.concept.name)
    return f"{concept} · {status.label} · {detector.title} · {status.detector[:6]}"
