"""Fewer labels for a rare concept: a draft finds development cases, and strata validate it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

from pythia.detectors.checklist import Checklist, draft
from pythia.detectors.detector import Finding, Focus, unwatched
from pythia.detectors.evaluation import LabelledNotes, evaluate
from pythia.errors import BadInput, ModelUnavailable
from pythia.notes.corpus import Partition
from pythia.optimize.specialist import prepared
from pythia.stats import strata
from pythia.stats.strata import Stratum
from pythia.stats.verdict import verdict_of, would_settle
from pythia.store import audit, datasets, detectors, labels, splits, studies, trials, validations
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.store.reviews import Stage
from pythia.store.splits import ValidationSample
from pythia.store.studies import Study
from pythia.store.validations import Look
from pythia.workflows.datasets.split import current_split, fix_current_sides
from pythia.workflows.jobs.queue import Task, enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.models import ready_model
from pythia.workflows.people import current_person
from pythia.workflows.review import Ledger, prospects
from pythia.workflows.studies import loop
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.validation import Entry, validate

# The draft's scores are stored this many at a time, so that labelling need not wait for them all.
_BATCH = 40
_MOST_UNANSWERED = 0.2


class _ForConcept(Task):
    concept: str

    def queue(self, subject: str, dataset_id: str) -> None:
        enqueue(self, subject, dataset_id)

    @classmethod
    def job(cls, subject: str, concept: str) -> Job | None:
        return cls.latest(subject, lambda task: task.concept == concept)


class RankByDraft(_ForConcept):
    """The model answers the clinician's question on the development notes, likely ones first."""

    KIND, TITLE = "ranking", "Finding likely cases"

    def run(self, run: JobRun) -> None:
        dataset, ready = datasets.dataset(run.job.owner), ready_model(None)
        fix_current_sides(dataset.id, self.concept)  # or a validation note might be read
        ledger = Ledger.of(dataset.id, self.concept)
        detector = draft(ledger.concept, ready.model, ready.probe.harness)
        waiting = ledger.waiting(Stage.DEVELOPMENT)
        promise = prospects(dataset, ledger).promise(waiting, ledger.labels, {})
        charts = [waiting[place] for place in (-promise).argsort(kind="stable")]
        run.begin("Reading the development notes")
        for start in range(0, len(charts), _BATCH):
            run.focus(start / len(charts), min((start + _BATCH) / len(charts), 1))
            found = _findings(run, detector, ledger, charts[start : start + _BATCH], unwatched)
            scores = {chart: each.score for chart, each in found.items() if each.score is not None}
            labels.add_draft_scores(dataset.id, self.concept, scores)
            run.give_way_if_others_wait()


class DrawSample(_ForConcept):
    """The study's detector scores every validation note. It sees no label, so this is no look."""

    KIND, TITLE = "sample", "Validation sample"

    def run(self, run: JobRun) -> None:
        study = studies.study(run.job.subject)
        dataset, split = study.plan.dataset, study.plan.split
        if split != current_split(dataset):
            raise BadInput("The notes have been split anew since this study. Start another.")
        now = Evidence(study, Ledger.of(dataset, self.concept))
        if not now.can_draw:
            return  # a second tab asked for the same
        run.begin("Scoring the validation notes")
        found = _findings(
            run, now.detector, now.ledger, now.ledger.on(Partition.VALIDATION), run.focus
        )
        if sum(each.call is None for each in found.values()) > _MOST_UNANSWERED * len(found):
            raise ModelUnavailable("The model left too many notes unanswered. Check it and resume.")
        with transaction():
            ledger = Ledger.of(dataset, self.concept)
            whole = _stratified(ledger, found, f"{dataset} {self.concept} {now.detector.id}")
            goals = strata.first_goals(whole, ledger.labels)
            detectors.add_detectors([now.detector])
            sample = ValidationSample(
                split=split,
                detector=now.detector.id,
                strata=whole,
                goals=goals,
                unit=ledger.concept.unit,
            )
            _store(dataset, self.concept, sample)


class ValidateLabelled(_ForConcept):
    """A look at the study's detector, with the validation labels given since the study began."""

    KIND, TITLE = "late look", "Validation"

    def run(self, run: JobRun) -> None:
        study = studies.study(run.job.subject)
        data = StudyData.of(study.plan, self.concept)
        look = validations.current_look(study.id, self.concept)
        if not (given := data.labelled(Partition.VALIDATION, self.concept).labels):
            raise BadInput("Too few validation notes are labelled. Label more, then resume.")
        if look and given.keys() == data.judged_in(look).labels.keys():
            return  # it would spend a look on the same notes
        if look:
            methods = {
                method: (each.detector, each.development)
                for method, each in look.results.items()
                if each.detector and not each.detector.obstacle
            }
            entry = Entry(look.trial, methods)
        else:
            history = trials.history(study.id, self.concept)
            [task] = prepared(run.client, [data.task(history.chosen.detector)])
            entry = loop.entry(task, history.chosen, history.start)
        validate(run, study, data, [entry])


@dataclass(frozen=True)
class Evidence:
    """What more a finished study's detector can be given, for one concept."""

    study: Study
    ledger: Ledger

    @classmethod
    def of(cls, dataset_id: str, ledger: Ledger, wanted: str = "") -> Self | None:
        """For the wanted study if it will do, and else the latest on the present split."""
        split, name = current_split(dataset_id), ledger.concept.name
        known = sorted(studies.all_studies(), key=lambda study: study.id != wanted)
        for study in known:
            plan = study.plan
            if (plan.dataset, plan.split) == (dataset_id, split) and name in plan.concepts:
                same_unit = plan.concept(name).unit == ledger.concept.unit
                if same_unit and all(j.state is State.DONE for j in loop.RunStudy.jobs(study.id)):
                    return cls(study, ledger)
        return None

    @cached_property
    def look(self) -> Look | None:
        return validations.current_look(self.study.id, self.ledger.concept.name)

    @cached_property
    def detector(self) -> Checklist:
        history = trials.history(self.study.id, self.ledger.concept.name)
        return (history.trials[self.look.trial] if self.look else history.chosen).detector

    @property
    def job(self) -> Job | None:
        """The draw or the look that is under way, or was cut short."""
        name = self.ledger.concept.name
        found = (kind.job(self.study.id, name) for kind in (DrawSample, ValidateLabelled))
        return next((job for job in found if job and job.state is not State.DONE), None)

    @property
    def can_draw(self) -> bool:
        """Also where notes have been added since the last draw, as they are in no stratum."""
        sample, pool = self.ledger.sample, set(self.ledger.on(Partition.VALIDATION))
        is_own = sample and sample.detector == self.detector.id
        stratified = sum(each.size for each in self._sample.strata) if is_own else 0
        return stratified < len(pool) and not self.ledger.labels.keys() >= pool

    @property
    def can_validate(self) -> bool:
        ledger, tally = self.ledger, self.ledger.tally(Stage.VALIDATION)
        if self.look and tally.present + tally.absent == len(self.look.validation.truth):
            return False
        if ledger.sample:
            return strata.covered(ledger.sample.drawn, ledger.labels)
        return bool(tally.present and tally.absent)

    @cached_property
    def further(self) -> tuple[int, bool]:
        """How many more to draw, and whether there should then be a verdict."""
        goals, settles = self._further_goals
        return sum(goals) - sum(self._sample.goals), settles

    def draw(self) -> None:
        DrawSample(concept=self.ledger.concept.name).queue(self.study.id, self.study.plan.dataset)

    def draw_further(self) -> None:
        dataset, name = self.study.plan.dataset, self.ledger.concept.name
        with transaction():
            if splits.sample(dataset, self.ledger.concept, self._sample.split) == self._sample:
                _store(dataset, name, self._sample.but(goals=self._further_goals[0]))

    def validate(self) -> None:
        task = ValidateLabelled(concept=self.ledger.concept.name)
        task.queue(self.study.id, self.study.plan.dataset)

    @cached_property
    def _further_goals(self) -> tuple[tuple[int, ...], bool]:
        sample, settles = self._sample, partial(would_settle, self.study.plan.rules.targets)
        goals = strata.further_goals(sample.strata, sample.goals, self.ledger.labels, settles)
        return goals or strata.doubled(sample.strata, sample.goals), goals is not None

    @property
    def _sample(self) -> ValidationSample:
        assert self.ledger.sample
        return self.ledger.sample


def short_of_labels(study: Study) -> list[str]:
    """The concepts that have no verdict, or an open one, and validation notes left to label."""
    plan = study.plan
    with transaction():
        looks, counts = validations.current_looks(study.id), labels.label_counts(plan.dataset)
        size, stored = datasets.dataset(plan.dataset).notes, datasets.concepts(plan.dataset)

    def is_short(name: str) -> bool:
        if name not in looks:
            return True
        if name not in stored or counts[name, True] + counts[name, False] == size:
            return False
        verdict = verdict_of(looks[name].validation, plan.rules.targets)
        ledger = Ledger.of(plan.dataset, name)
        return bool(verdict.outlook) and len(looks[name].validation.truth) < len(
            ledger.on(Partition.VALIDATION)
        )

    return list(filter(is_short, plan.concepts))


def _findings(
    run: JobRun, detector: Checklist, ledger: Ledger, charts: Sequence[str], focus: Focus
) -> dict[str, Finding]:
    chart_of = {name: chart for chart in charts for name in ledger.charts[chart]}
    notes = tuple(datasets.notes(run.job.owner, chart_of))
    unlabelled = LabelledNotes(notes, dict.fromkeys(chart_of, False), dict.fromkeys(chart_of, 0))
    [found] = evaluate(run.client, [(detector, unlabelled)], focus)
    rows = zip(found.note_ids, found.calls, found.scores, strict=True)
    return {chart_of[name]: Finding(call, score) for name, call, score in rows}


def _stratified(ledger: Ledger, found: dict[str, Finding], seed: str) -> tuple[Stratum, ...]:
    """A label from a file or an earlier sample was not drawn by this lot, and stands for itself."""
    at_random = set() if ledger.sample else ledger.reviewed(Stage.VALIDATION).keys()
    given = [chart for chart in found if chart in ledger.labels and chart not in at_random]
    by_call = {c: tuple(n for n in given if found[n].call is c) for c in (True, False, None)}
    calls = {chart: found[chart].call for chart in found.keys() - set(given)}
    return (
        *strata.stratify(calls, {chart: found[chart].score for chart in calls}, seed, at_random),
        *(Stratum(size=len(ids), drawn=ids, call=call) for call, ids in by_call.items() if ids),
    )


def _store(dataset_id: str, concept: str, sample: ValidationSample) -> None:
    splits.add_sample(dataset_id, concept, sample)
    sizes = ", ".join(f"{len(each.drawn)} of {each.size}" for each in sample.drawn)
    detail = f"{sizes}, by the scores of detector {sample.detector}"
    audit.record(current_person(), "validation sample", dataset_id, concept, detail)
