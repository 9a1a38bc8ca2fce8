"""Validating a received detector on this site's labelled notes, and the counts to send back.

A model is its build; the name is only where a server keeps it. One with the right name and another
build may answer otherwise, so it makes another detector.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pythia.detectors.checklist import Checklist
from pythia.detectors.evaluation import LabelledNotes, evaluate
from pythia.errors import BadInput, ModelUnavailable
from pythia.models import embedder
from pythia.models.messages import Model
from pythia.models.servers import connect
from pythia.notes.catalogue import readable
from pythia.notes.corpus import Labels
from pythia.notes.split import clusters
from pythia.report.board.description import models_of
from pythia.stats.strata import Weights
from pythia.store import audit, datasets, labels, sites
from pythia.store.database import now, transaction
from pythia.store.jobs import Job
from pythia.store.sites import LONGEST_SITE_NAME, Portable, SharedDetector, SiteReport, SiteResult
from pythia.workflows.datasets.split import is_review_sample, stored_sides
from pythia.workflows.jobs import queue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.people import current_person
from pythia.workflows.review import Ledger
from pythia.workflows.sites import files
from pythia.workflows.sites.exchange import THIS_SITE, received_detector, unusable
from pythia.workflows.sites.fingerprint import resembles


class OtherBuild(BadInput):
    """Only another build of the detector's model is installed."""


class ValidateReceived(queue.Task):
    KIND, TITLE = "site validation", "Site validation"

    concept: str
    label_version: int
    # With this site's models.
    detector: Portable

    def labels(self, dataset_id: str) -> Labels:
        return labels.labels(dataset_id, self.label_version, self.concept)[self.concept]

    def run(self, run: JobRun) -> None:
        with transaction():
            shared, dataset = received_detector(run.job.subject), datasets.dataset(run.job.owner)
            part = _representative(dataset.id, self.concept, self.labels(dataset.id))
        _require_runnable(shared)
        run.begin("Validating another site's detector")
        [evaluation] = evaluate(run.client, [(self.detector, part)], run.focus)
        pairs = zip(models_of(self.detector), models_of(shared.detector), strict=True)
        builds = tuple(ours.digest[:12] for ours, theirs in pairs if not ours.same_build(theirs))
        with transaction():
            earlier = sites.site_results(dataset.id, self.concept)
            if run.job.id in earlier:
                return  # the worker was killed just after storing it
            result = SiteResult.of(evaluation, len(earlier) + 1, now(), dataset.synthetic)
            sites.add_site_result(run.job, self.concept, result.but(other_builds=builds))
            detail = f"look {result.look}, imported detector {shared.id}"
            audit.record(current_person(), "site validation look", dataset.id, self.concept, detail)


@dataclass(frozen=True)
class Attempt:
    job: Job
    # None until the job is done.
    result: SiteResult | None
    # The labels have changed since, so its counts are no longer this site's result.
    stale: bool


def matching_concept(shared: SharedDetector, dataset_id: str) -> str | None:
    wanted = readable(shared.detector.concept.name).casefold()
    known = datasets.concepts(dataset_id)
    return next((name for name in known if readable(name).casefold() == wanted), None)


def start_validation(
    shared: SharedDetector, dataset_id: str, concept: str | None, accept_other_build: bool = False
) -> Job:
    """Asking again for the same work gives the same job, resumed if it did not finish."""
    _require_runnable(shared)
    concept = _usable_concept(shared, dataset_id, concept)
    local = _with_local_models(shared.detector, accept_other_build)
    with transaction():
        for each in attempts(shared, dataset_id, concept):
            if not each.stale and ValidateReceived.of(each.job).detector == local:
                if each.job.resumable:
                    queue.resume(each.job.id)
                return queue.job_now(each.job.id)
        version = labels.latest_version(dataset_id)
        task = ValidateReceived(concept=concept, label_version=version, detector=local)
        return queue.job_now(queue.enqueue(task, shared.id, dataset_id))


def attempts(shared: SharedDetector, dataset_id: str, concept: str) -> list[Attempt]:
    """Of one detector against one concept's labels, newest first."""
    with transaction():
        results = sites.site_results(dataset_id, concept)
        today = labels.concept_labels(dataset_id, concept)
        return [
            Attempt(job, results.get(job.id), stale=task.labels(dataset_id) != today)
            for job in reversed(ValidateReceived.jobs(shared.id))
            if job.owner == dataset_id and (task := ValidateReceived.of(job)).concept == concept
        ]


def results_to_send(found: Sequence[Attempt]) -> list[SiteResult]:
    """Those on today's labels: with the detector's own build first."""
    current = [each.result for each in found if each.result and not each.stale]
    return sorted(current, key=lambda result: bool(result.other_builds))


def result_of(job: Job) -> SiteResult:
    """Of a job that is done."""
    return sites.site_results(job.owner, ValidateReceived.of(job).concept)[job.id]


def site_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= LONGEST_SITE_NAME or not name.isprintable():
        raise BadInput(f"Name this site in plain text of up to {LONGEST_SITE_NAME} characters.")
    if name.casefold() == THIS_SITE.casefold():
        raise BadInput("Give this site a name by which the other sites know it.")
    return name


def counts_file(shared: SharedDetector, result: SiteResult, site: str) -> bytes:
    concept = shared.detector.concept.name
    return files.written(
        SiteReport(site=site_name(site), detector=shared.id, concept=concept, result=result)
    )


def _representative(dataset_id: str, name: str, given: Labels) -> LabelledNotes:
    given, weights = _labels_that_count(dataset_id, name, given)
    notes = datasets.notes(dataset_id, only=given)
    return LabelledNotes(tuple(notes), given, clusters(notes), weights)


def _labels_that_count(dataset_id: str, name: str, given: Labels) -> tuple[Labels, Weights | None]:
    """All of them or, where labels were drawn by score, that sample with its weights."""
    if is_review_sample(stored_sides(dataset_id)):
        raise BadInput(
            "These notes are a review sample, chosen by a detector's calls, so they would give "
            "wrong rates. Monitor weighs them. Choose other notes."
        )
    ledger = Ledger.of(dataset_id, name)
    rows, weights = [chart for chart in ledger.charts if chart in given], None
    if ledger.sample and len(rows) < len(ledger.charts):
        if not (rows := ledger.sample.counting(rows)):
            raise BadInput("Finish labelling the validation sample of these notes first.")
        weights = Weights.of(ledger.sample.drawn, rows, own=False)
    return {note: given[chart] for chart in rows for note in ledger.charts[chart]}, weights


def _require_runnable(shared: SharedDetector) -> None:
    if shared.detector.outdated:
        raise BadInput(f"Detector {shared.id} cannot be validated. {unusable(shared)}")


def _usable_concept(shared: SharedDetector, dataset_id: str, concept: str | None) -> str:
    with transaction():
        known, given = datasets.concepts(dataset_id), labels.labels(dataset_id)
        chosen = concept or matching_concept(shared, dataset_id)
        notes = datasets.notes(dataset_id, only=given[chosen or ""])
    if chosen is None or not notes:
        labelled = ", ".join(name for name in known if given[name])
        advice = f"Choose a concept from: {labelled}" if labelled else "Add some on the Label page"
        wanted = chosen or shared.detector.concept.name
        raise BadInput(f"These notes have no labels for {wanted!r}. {advice}.")
    if dataset_id == shared.built_on or resembles(shared.notes_fingerprint, notes):
        raise BadInput(
            "The detector was built on these very notes, or on many of them. Choose other notes."
        )
    if (ours := known[chosen].unit) != (theirs := shared.detector.concept.unit):
        raise BadInput(
            f"The detector is judged by {theirs}, but your labels for {chosen!r} are by {ours}. "
            f"Choose labels by {theirs}."
        )
    _labels_that_count(dataset_id, chosen, given[chosen])  # refused now, and not by the worker
    return chosen


def _with_local_models(detector: Portable, accept_other_build: bool) -> Portable:
    """No language model is ever downloaded on a file's say-so."""
    if not isinstance(detector, Checklist):
        return detector
    for wanted in detector.models:
        server = connect()
        # A server that gives no digests tells a model's build only when asked for it by name.
        installed = [server.model(m.name) if m.name == wanted.name else m for m in server.models()]
        detector = detector.but(model=_local(wanted, installed, accept_other_build))
    if detector.embedder:
        installed = list(filter(None, [embedder.available()]))
        detector = detector.but(embedder=_local(detector.embedder, installed, accept_other_build))
    return detector


def _local(wanted: Model, installed: list[Model], accept_other_build: bool) -> Model:
    namesakes = [model for model in installed if model.name == wanted.name]
    for model in namesakes + installed:
        if wanted.same_build(model):
            return wanted.but(name=model.name)
    if not namesakes:
        raise ModelUnavailable(
            f"This detector needs the model {wanted.name} (build {wanted.digest[:12]}), which is "
            "not installed here: install it, then try again."
        )
    if not accept_other_build:
        raise OtherBuild(
            f"The {wanted.name} here is build {namesakes[0].digest[:12]}, but the detector was "
            f"validated with build {wanted.digest[:12]}, and their answers may differ. "
            "Ask the other site for a copy of its model."
        )
    return namesakes[0]
