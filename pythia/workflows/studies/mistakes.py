"""A trial's misses and false alarms, and a critique of one on request. Development notes only."""

from dataclasses import dataclass

from pythia.detectors.detector import Extent
from pythia.detectors.features import Features
from pythia.detectors.terms import find_terms
from pythia.notes.corpus import Note
from pythia.optimize.improver import cause_of, explained
from pythia.optimize.trial import Cause, Critique, History, Trial
from pythia.store import datasets, studies, trials
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.store.studies import Study
from pythia.workflows.jobs.queue import Task, enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.models import ready_model, stand_in
from pythia.workflows.studies.loop import as_it_runs_here

MISSED, FALSE_ALARM, UNANSWERED = "Missed", "False alarm", "Unanswered"


@dataclass(frozen=True)
class Mistake:
    trial: Trial
    row: int
    note: Note
    cause: Cause
    critique: Critique | None
    # A person has worked through it.
    done: bool

    @property
    def kind(self) -> str:
        if self.score is None:
            return UNANSWERED
        return MISSED if self.trial.result.truth[self.row] else FALSE_ALARM

    @property
    def score(self) -> float | None:
        return self.trial.result.scores[self.row]

    @property
    def by_patient(self) -> bool:
        return self.trial.result.unit == "patient" and bool(self.note.patient)

    @property
    def features(self) -> Features:
        return self.trial.features[self.note.id]

    @property
    def evidence(self) -> str:
        """The sentence that matters most or, if none stands out, nothing."""
        return self.note.text[slice(*self.features.evidence)] if self.features.evidence else ""

    @property
    def marks(self) -> list[Extent]:
        found = find_terms(self.note.text, self.trial.detector.concept.terms)
        return found or list(filter(None, [self.features.evidence]))

    @property
    def quote(self) -> str | None:
        """Cut from the note itself, so an invented quote cannot appear."""
        extent = self.critique.quote if self.critique else None
        return self.note.text[slice(*extent)] if extent else None


def mistakes_of(study: Study, history: History, trial: Trial) -> list[Mistake]:
    """Misses first, and then by cause."""
    concept, result = trial.detector.concept, trial.result
    rows = {result.note_ids[row]: row for row in result.errors}
    children = (each for each in history.trials if each.parent == trial.number)
    critiques = {c.note_id: c for each in children for c in each.edit.critiques if c.explanation}
    with transaction():
        critiques |= trials.critiques(study.id, concept.name, trial.number)
        done, notes = (
            trials.errors_done(study.id, concept.name),
            datasets.notes(study.plan.dataset, only=rows),
        )
    found = (
        Mistake(trial, rows[n.id], n, cause_of(n, concept), critiques.get(n.id), n.id in done)
        for n in notes
    )
    order = (MISSED, FALSE_ALARM, UNANSWERED)
    return sorted(found, key=lambda each: (order.index(each.kind), each.cause, each.note.id))


def other_notes(study: Study, mistake: Mistake) -> list[tuple[Note, list[Extent]]]:
    """Those of the same patient that the study read, each with its terms."""
    dataset, terms = study.plan.dataset, mistake.trial.detector.concept.terms
    theirs = {n for n, who in datasets.patients(dataset).items() if who == mistake.note.patient}
    notes = datasets.notes(dataset, only=theirs & mistake.trial.features.keys() - {mistake.note.id})
    return [(note, find_terms(note.text, terms)) for note in notes]


class CritiqueError(Task):
    KIND, TITLE = "critique", "Critique"

    concept: str
    # The trial's number.
    iteration: int
    note_id: str
    # How often it has been asked for before: asking again must be able to get another answer.
    attempt: int = 0

    def run(self, run: JobRun) -> None:
        study = studies.study(run.job.subject)
        trial = trials.history(study.id, self.concept).trials[self.iteration]
        [note] = datasets.notes(run.job.owner, only=[self.note_id])
        missed = trial.result.truth[trial.result.note_ids.index(note.id)]
        mistake = Critique(
            note_id=note.id, missed=missed, cause=cause_of(note, trial.detector.concept)
        )
        run.begin("Explaining an error")
        wanted = study.plan.rules.improver or study.plan.model
        other = stand_in(wanted) if wanted else ready_model(None)
        writer = other.model if other else wanted
        assert writer is not None
        run.client.attempt = self.attempt
        [critique] = explained(
            run.client, writer, as_it_runs_here(trial.detector), [note], [mistake]
        )
        trials.save_critique(study.id, self.concept, trial.number, critique.but(by=writer.name))


def request_critique(study: Study, mistake: Mistake) -> None:
    before = sum(job.state is State.DONE for job in _critique_jobs(study, mistake))
    wanted = _order(mistake).but(attempt=before + bool(mistake.critique))
    enqueue(wanted, study.id, study.plan.dataset, quick=True)


def unfinished_critique(study: Study, mistake: Mistake) -> Job | None:
    latest = _critique_jobs(study, mistake)[-1:]
    return next((job for job in latest if job.state is not State.DONE), None)


def _critique_jobs(study: Study, mistake: Mistake) -> list[Job]:
    wanted, jobs = _order(mistake), CritiqueError.jobs(study.id)
    return [job for job in jobs if CritiqueError.of(job).but(attempt=0) == wanted]


def _order(mistake: Mistake) -> CritiqueError:
    concept = mistake.trial.detector.concept.name
    return CritiqueError(concept=concept, iteration=mistake.trial.number, note_id=mistake.note.id)
