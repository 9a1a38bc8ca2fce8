"""What a clinician does to a detector after its study: move its cut-off, edit it, sweep the weight.

All of it is worked out on development notes. Only `ValidatePoint` takes a look.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from textwrap import shorten
from typing import NamedTuple, Self

from pydantic import Field

from pythia.detectors.checklist import MOST_QUESTIONS, Checklist, Question
from pythia.detectors.scorer import Source
from pythia.errors import BadInput
from pythia.notes.corpus import Partition
from pythia.optimize.search import run_search
from pythia.optimize.specialist import Task, prepared, refitted
from pythia.optimize.trial import History, Trial
from pythia.report.style import method_names
from pythia.report.wording import constant_warning, outcome_name
from pythia.stats.counts import Counts
from pythia.stats.evaluation import PYTHIA, SEED, Evaluation
from pythia.store import studies, trials, validations
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.store.studies import Study
from pythia.values import Value
from pythia.workflows.approvals.disclosure import Disclosure
from pythia.workflows.jobs import queue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.studies import loop
from pythia.workflows.studies.course import trial_name
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.validation import validate

SWEEP_WEIGHTS = tuple(step / 10 for step in range(11))
USUAL_SWEEP_WEIGHTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_SLIDER_STEPS = 100
_LONGEST_TITLE = 60
_LONGEST_QUESTION = 700


class NotFinished(BadInput):
    """The loop is still numbering its own trials, so nothing can be added to them."""


class Order(queue.Task):
    """A task on one concept of a finished study."""

    concept: str


@dataclass(frozen=True)
class Tuning:
    """It holds no validation result, so nothing built on it can show one or choose by one."""

    study: Study
    data: StudyData
    history: History
    current: Trial
    # By weight.
    swept: dict[float, Trial]
    # By method, each with its evaluation on the development notes.
    comparators: dict[str, tuple[object, Evaluation]]
    names: dict[str, str]
    looks: int

    @classmethod
    def of(cls, study: Study, concept: str) -> Self:
        with transaction():
            look, runs = (
                validations.current_look(study.id, concept),
                trials.histories(study.id, concept),
            )
            if not look and any(j.state is not State.DONE for j in loop.RunStudy.jobs(study.id)):
                raise NotFinished(
                    "This study has not finished yet, so it has no detector to adjust."
                )
            data = StudyData.of(study.plan, concept)
            looks = len(validations.looks(study.plan.dataset, concept))
        history = runs.pop(trials.MAIN)
        current = history.trials[look.trial] if look else history.chosen
        results = look.results.items() if look else ()
        swept = {float(name): each.best for name, each in runs.items() if each.halted}
        return cls(
            study,
            data,
            history,
            current,
            {weight: each for weight, each in sorted(swept.items()) if _is_like(each, current)},
            {m: (r.detector, r.development) for m, r in results if m not in (PYTHIA, SEED)},
            method_names([look] if look else []),
            looks,
        )

    @property
    def concept(self) -> str:
        return self.current.detector.concept.name

    @cached_property
    def task(self) -> Task:
        return self.data.task(self.current.detector)

    @cached_property
    def candidates(self) -> dict[str, Trial]:
        """By detector id, the current one first. A sweep's result would be a child of the start."""
        swept = (
            loop.by_person(self.history.start, each, [f"Optimise at weight {weight:g}"])
            for weight, each in self.swept.items()
        )
        found: dict[str, Trial] = {}
        for each in (self.current, *self.history.scored, *swept):
            if _is_like(each, self.current):
                found.setdefault(each.detector.id, each)
        return found

    @property
    def titles(self) -> dict[str, str]:
        def title(trial: Trial) -> str:
            name = trial_name(trial) if self.is_stored(trial) else "Sweep"
            edit = (
                [shorten(trial.edit.text, _LONGEST_TITLE, placeholder="…")]
                if trial.parent is not None
                else []
            )
            return "Current: " * (trial is self.current) + " · ".join([name, *edit])

        return {name: title(each) for name, each in self.candidates.items()}

    def is_stored(self, trial: Trial) -> bool:
        return any(each is trial for each in self.history.trials)

    def candidate(self, name: str) -> Trial:
        if name not in self.candidates:
            raise BadInput("That detector is not one of this concept's. Reload the page.")
        return self.candidates[name]

    @cached_property
    def can_look(self) -> bool:
        return bool(self.data.labelled(Partition.VALIDATION, self.concept).notes)

    def latest_job(self, kind: type[Order]) -> Job | None:
        return kind.latest(self.study.id, lambda order: order.concept == self.concept)

    def request(self, order: Order) -> None:
        queue.enqueue(order, self.study.id, self.study.plan.dataset)


def _is_like(trial: Trial, current: Trial) -> bool:
    """One made with a model or with rules that have since been replaced is no longer of use."""
    one, other = trial.detector, current.detector
    return (one.model, one.embedder, one.revision) == (other.model, other.embedder, other.revision)


class Move(NamedTuple):
    """A development note that changes sides."""

    note_id: str
    before: str
    after: str
    score: float | None
    evidence: str


def moves(tuning: Tuning, before: Trial, after: Trial) -> list[Move]:
    evidence = {
        n.id: n.text[slice(*at)] for n in tuning.task.notes if (at := after.features[n.id].evidence)
    }
    old, new = before.result, after.result
    rows = zip(new.note_ids, new.truth, old.calls, new.calls, new.scores, strict=True)
    return [
        Move(note, outcome_name(has, was), outcome_name(has, now), score, evidence.get(note, ""))
        for note, has, was, now, score in rows
        if was != now
    ]


@dataclass(frozen=True)
class Slider:
    """One candidate at every weight. It fits once, so that a move only compares numbers."""

    tuning: Tuning
    candidate: Trial
    prompt_only: bool
    without_probe: bool = False

    @cached_property
    def trial(self) -> Trial:
        own, task = self.candidate, self.tuning.task
        drops_probe = self.without_probe and own.detector.probe
        if len(task.sources) > 1 and (self.prompt_only != is_prompt_only(own) or drops_probe):
            keeps_probe = [Source.PROBE] if own.detector.probe and not drops_probe else []
            sources = {Source.PROMPT} if self.prompt_only else task.sources.union(keeps_probe)
            return refitted(task, own, sources)
        return own

    @cached_property
    def curve(self) -> dict[float, Counts]:
        return curve_of(self.trial)

    def comparators(self, weight: float) -> dict[str, Counts]:
        """Those that have a cut-off move with the slider."""
        return {
            method: evaluation.above(detector.scorer.cutoff(weight)).counts
            if isinstance(detector, Checklist) and detector.scorer
            else evaluation.counts
            for method, (detector, evaluation) in self.tuning.comparators.items()
        }

    def is_current(self, weight: float) -> bool:
        """Then a look could tell nothing new."""
        same = self.trial.at(weight).detector == self.tuning.current.detector
        is_settled = bool(self.tuning.comparators) or not self.tuning.can_look
        return same and is_settled and not self.trial.detector.outdated

    def objection(self, weight: float) -> str | None:
        """Why the point is not worth a look at the validation notes."""
        return constant_warning(self.trial.at(weight).result.calls)

    def request_look(self, weight: float) -> None:
        if objection := self.objection(weight):
            raise BadInput(objection)
        self.tuning.request(
            ValidatePoint(
                concept=self.tuning.concept,
                candidate=self.candidate.detector.id,
                prompt_only=self.prompt_only,
                without_probe=self.without_probe,
                weight=weight,
            )
        )


def is_prompt_only(trial: Trial) -> bool:
    return trial.detector.sources == (Source.PROMPT,)


def curve_of(trial: Trial) -> dict[float, Counts]:
    """The result at each step of the slider."""
    weights = (step / _SLIDER_STEPS for step in range(_SLIDER_STEPS + 1))
    return {weight: trial.at(weight).result.counts for weight in weights}


class ValidatePoint(Order):
    """Make a chosen point the study's detector, at the price of a look if there are labels."""

    KIND, TITLE = "look", "Validation"

    candidate: str
    prompt_only: bool
    weight: float = Field(ge=0, le=1)
    without_probe: bool = False

    def yields_to(self, later: Job) -> bool:
        if later.kind == self.KIND:
            return self.of(later).concept == self.concept
        look = validations.current_look(later.subject, self.concept)
        return look is not None and look.job == later.id

    def run(self, run: JobRun) -> None:
        tuning = Tuning.of(studies.study(run.job.subject), self.concept)
        study, candidate = tuning.study, tuning.candidate(self.candidate)
        slider = Slider(tuning, candidate, self.prompt_only, self.without_probe)
        # A second tab may have asked for the same point, and that must not cost a look.
        if slider.is_current(self.weight):
            return
        point, old = slider.trial.at(self.weight), candidate.detector
        changes = [f"Rest the decision on {point.detector.basis}"] * (
            point.detector.scorer != old.scorer
        )
        changes += [f"Move the weight to {self.weight:g}"] * (point.detector.weight != old.weight)
        parent = loop.kept(study, candidate)
        point = loop.kept(study, loop.by_person(parent, point, changes))
        run.begin("Getting the detector ready")
        if loop.needs_renewal(point.detector):
            task, point = loop.renewed(run, tuning.data, point)
        else:
            [task] = prepared(run.client, [tuning.data.task(point.detector)])
        point = loop.kept(study, point)
        if tuning.can_look:
            validate(run, study, tuning.data, [loop.entry(task, point)])
        elif tuning.comparators:
            raise BadInput("Finish labelling the validation sample, then resume.")
        else:
            trials.prefer(study.plan.dataset, study.id, point)


class Wording(Value):
    """All that a clinician can write of a detector."""

    questions: tuple[Question, ...]
    terms: tuple[str, ...]

    @classmethod
    def of(cls, detector: Checklist) -> Self:
        return cls(questions=detector.questions, terms=detector.concept.terms)

    @classmethod
    def typed(cls, old: Checklist, questions: Sequence[str], terms: str) -> Self:
        """An emptied question is struck, and one that is untouched keeps its author."""
        known = {_lines(each.wording): each for each in reversed(old.questions)}
        same = [_lines(each.wording) for each in old.questions]
        kept = [
            old.questions[at]
            if lines in same[at : at + 1]
            else known.get(lines) or Question(text=lines[-1], rules=lines[:-1], author="person")
            for at, lines in enumerate(map(_lines, questions))
            if lines
        ]
        return cls(questions=tuple(dict.fromkeys(kept)), terms=_lines(terms))

    def applied_to(self, detector: Checklist) -> Checklist:
        if self == self.of(detector):
            return detector
        concept = detector.concept.but(terms=self.terms)
        return detector.unfitted(questions=self.questions, concept=concept)

    def changes_from(self, old: Self, disclosure: Disclosure) -> list[str]:
        """A question may be struck just because it holds patient text, so that is not repeated."""
        ours, theirs = ([each.wording for each in partition.questions] for partition in (self, old))
        differences = [
            ("Add the question", ours, theirs),
            ("Strike the question", theirs, ours),
            ("Add the term", self.terms, old.terms),
            ("Drop the term", old.terms, self.terms),
        ]
        return [
            f"{kind}: {disclosure.stated(text)}"
            for kind, these, those in differences
            for text in these
            if text not in those
        ] or ["Reorder the questions"]


class ScoreEdit(Order):
    KIND, TITLE = "edit", "Trial of an edit"

    parent: str
    wording: Wording

    def run(self, run: JobRun) -> None:
        tuning = Tuning.of(studies.study(run.job.subject), self.concept)
        study = tuning.study
        parent = loop.kept(study, tuning.candidate(self.parent))
        changes = self.wording.changes_from(
            Wording.of(parent.detector), Disclosure(study.plan.dataset)
        )
        run.begin("Reading the development notes with your edit")
        edited = self.wording.applied_to(parent.detector)
        _, trial = loop.fitted_afresh(run, tuning.data, parent, edited, changes)
        with run.answers.flushing():
            loop.kept(study, trial)


def request_scoring(tuning: Tuning, parent: Trial, wording: Wording) -> None:
    """The check comes before the queue, so that a refused text is never stored."""
    old = Wording.of(parent.detector)
    if not wording.questions:
        raise BadInput("Every question is empty. Write what the model is to be asked.")
    if wording.questions == old.questions and set(wording.terms) == set(old.terms):
        raise BadInput("Nothing has changed yet. Edit a question or a term first.")
    if objection := _objection(tuning, old, wording):
        raise BadInput(f"This edit cannot be scored: {objection}. Reword it, then try again.")
    tuning.request(ScoreEdit(concept=tuning.concept, parent=parent.detector.id, wording=wording))


def last_scored(tuning: Tuning) -> tuple[Trial, Trial] | None:
    """The parent and the result of the latest edit, once it has been scored."""
    job = tuning.latest_job(ScoreEdit)
    if job is None or (order := ScoreEdit.of(job)).parent not in tuning.candidates:
        return None
    same = [each for each in tuning.history.scored if Wording.of(each.detector) == order.wording]
    return (tuning.candidates[order.parent], same[-1]) if same else None


def _objection(tuning: Tuning, old: Wording, new: Wording) -> str | None:
    most = MOST_QUESTIONS + 1 if tuning.task.sources else 1
    if len(new.questions) > most:
        return f"this detector can have {most} question{'s' * (most > 1)} at most"
    written = [each.wording for each in new.questions if each not in old.questions]
    if any(len(each) > _LONGEST_QUESTION for each in written):
        return f"a question is longer than {_LONGEST_QUESTION} characters"
    # Every note counts, labelled or not and in either partition: a clinician may have read any.
    check = Disclosure(tuning.study.plan.dataset).identifier_in
    texts = ["\n".join(written), *(term for term in new.terms if term not in old.terms)]
    return next((f"it holds {found}" for found in map(check, texts) if found), None)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


class Sweep(Order):
    """The whole search again at several weights. Its rounds are no part of the study's history."""

    KIND, TITLE = "sweep", "Weight sweep"

    weights: tuple[float, ...]

    def run(self, run: JobRun) -> None:
        tuning = Tuning.of(studies.study(run.job.subject), self.concept)
        now, start = tuning.current.detector, tuning.history.start.detector
        if loop.needs_renewal(now):
            raise BadInput("This detector no longer runs here as it is. Validate it again first.")
        # The model may have been replaced since the start, whose shortcuts were measured already.
        seed = start.but(model=now.model, harness=now.harness, embedder=now.embedder)
        for number, weight in enumerate(self.weights, start=1):
            if weight not in tuning.swept:
                run.heading = f"Weight {weight:g} ({number} of {len(self.weights)})"
                rules = tuning.study.plan.rules.but(weight=weight, measure_shortcuts=False)
                task = tuning.data.task(seed.but(weight=weight))
                record = partial(loop.record, run, f"{weight:g}")
                run_search(loop.method_for(run, rules), [task], record)
                run.give_way_if_others_wait()


def request_sweep(tuning: Tuning, weights: Collection[float]) -> None:
    if not weights or not all(0 <= weight <= 1 for weight in weights):
        raise BadInput("Choose at least one weight, from 0 to 1.")
    tuning.request(Sweep(concept=tuning.concept, weights=tuple(sorted(set(weights)))))
