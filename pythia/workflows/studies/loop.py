"""A study's job: the search on development notes, then one look. And later looks at its trials."""

from collections.abc import Mapping, Sequence
from functools import partial

from pythia.detectors.checklist import Checklist
from pythia.detectors.scorer import Source
from pythia.models import embedder
from pythia.optimize.published import Published
from pythia.optimize.search import Method, Rules, Search, run_search
from pythia.optimize.specialist import Task, refitted, score_starts, variants
from pythia.optimize.trial import Edit, Outcome, Trial
from pythia.optimize.weighted import Weighted
from pythia.stats.evaluation import PYTHIA, SEED
from pythia.store import studies, trials, validations
from pythia.store.database import transaction
from pythia.store.studies import Study
from pythia.workflows.jobs import queue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.models import stand_in
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.validation import Entry, validate

_METHODS: Mapping[str, type[Method]] = {"weighted": Weighted, "published": Published}


class RunStudy(queue.Task):
    KIND, TITLE = "study", "Study"
    DISMISSIBLE = False

    def run(self, run: JobRun) -> None:
        study = studies.study(run.job.subject)
        if validations.current_looks(study.id):
            return  # the worker was killed just after storing them
        data = StudyData.of(study.plan)
        tasks = [data.task(_with_our_embedder(seed)) for seed in study.plan.seeds]
        ended = run_search(
            method_for(run, study.plan.rules), tasks, partial(record, run, trials.MAIN)
        )
        validate(run, study, data, [entry(each.task, each.base, each.start) for each in ended])


def method_for(run: JobRun, rules: Rules) -> Method:
    return _METHODS[rules.method](run.client, rules, run)


def record(run: JobRun, name: str, searches: Sequence[Search]) -> None:
    """With its answers: a stored round must never rest on answers that a kill could lose."""
    with run.answers.flushing():
        for each in searches:
            latest = [trial for trial in each.trials if trial.round == each.rounds - 1]
            trials.save(run.job.owner, run.job.subject, latest, name)


def entry(task: Task, trial: Trial, start: Trial | None = None) -> Entry:
    """A trial as it goes to validation, with its variants and, the first time, the start."""
    methods = {PYTHIA: trial, **variants(task, trial), **({SEED: start} if start else {})}
    return Entry(trial.number, {name: (t.detector, t.result) for name, t in methods.items()})


def as_it_runs_here(detector: Checklist) -> Checklist:
    """With this computer's sentence model, and another chat model if its own is not installed."""
    detector = _with_our_embedder(detector)
    if detector.model and (other := stand_in(detector.model)):
        harness = detector.harness.answering_as(other.probe.harness)
        questions = tuple(each.but(thinking=None) for each in detector.questions)
        return detector.but(model=other.model, harness=harness, questions=questions)
    return detector


def needs_renewal(detector: Checklist) -> bool:
    return detector.outdated or as_it_runs_here(detector) != detector


def fitted_afresh(
    run: JobRun, data: StudyData, parent: Trial, detector: Checklist, changes: Sequence[str]
) -> tuple[Task, Trial]:
    """A person's trial: the detector reads the development notes again, as it would run here."""
    here, changes = as_it_runs_here(detector), list(changes)
    if here.model != detector.model:
        changes.append(f"Use the model {here.chat_model.name}, as installed here")
    if detector.outdated:
        changes.append("Read the notes by this release's rules")
    [(task, fresh)] = score_starts(run.client, [data.task(here)], run.focus)
    return task, by_person(parent, fresh, changes)


def renewed(run: JobRun, data: StudyData, trial: Trial) -> tuple[Task, Trial]:
    """The wording, the weight and the choice of the prompt alone stay. The score is refitted."""
    task, fresh = fitted_afresh(run, data, trial, trial.detector, ())
    if task.sources and trial.detector.sources == (Source.PROMPT,):
        fresh = refitted(task, fresh, {Source.PROMPT})
    return task, fresh


def by_person(parent: Trial, trial: Trial, changes: Sequence[str]) -> Trial:
    edit = Edit(text=" · ".join(changes) or "Fit the score again", author="person")
    blank = {"round": None, "decision": None, "reason": "", "remarks": (), "preference": 0}
    return trial.but(parent=parent.number, edit=edit, outcome=Outcome.SCORED, **blank)


def kept(study: Study, trial: Trial) -> Trial:
    """A person's trial takes its place after the loop's own. No detector is stored twice."""
    with transaction():
        history = trials.history(study.id, trial.detector.concept.name)
        for earlier in history.scored:
            if earlier.detector == trial.detector:
                return earlier
        trial = trial.but(number=len(history.trials))
        trials.save(study.plan.dataset, study.id, [trial])
    return trial


def _with_our_embedder(detector: Checklist) -> Checklist:
    if detector.embedder is None or detector.embedder == (ours := embedder.available()):
        return detector
    return detector.but(embedder=ours, probe=None)
