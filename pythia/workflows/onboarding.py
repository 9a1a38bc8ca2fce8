"""Fit to hardware: search for the best detector that a time budget allows, and validate it.

The search is handed development notes only. Of the validation notes it learns only totals.
"""

import math
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from pythia.errors import BadInput
from pythia.models.servers import connect
from pythia.optimize.onboarding.ledger import Goal, Ledger, best_run, cost, flips
from pythia.optimize.onboarding.meter import Meter
from pythia.optimize.onboarding.method import Onboarding as OnboardingMethod
from pythia.optimize.onboarding.method import probed, sampled
from pythia.optimize.search import Rules, run_search
from pythia.optimize.trial import Lever, Outcome, Trial
from pythia.report.onboarding import chosen_by
from pythia.store import onboarding, studies, trials, validations
from pythia.store.database import transaction
from pythia.store.jobs import Job, State
from pythia.store.onboarding import Brief, Onboarding, TimedAnswers
from pythia.store.studies import Plan, Study
from pythia.store.validations import Look
from pythia.values import Value
from pythia.workflows.datasets.split import fix_partitions
from pythia.workflows.jobs.queue import Task, enqueue, jobs_of, resume
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.models import best_first, model_client, ready_model
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.loop import RunStudy, as_it_runs_here, record
from pythia.workflows.studies.plan import StudyChoices, draft_study
from pythia.workflows.studies.titles import model_title


class OnboardingChoices(Value):
    concept: str
    goal: Goal
    notes_to_screen: int = 200_000
    # Start from this study's detector; otherwise from the first question, on whole notes.
    study: str | None = None
    # These two describe the start where no study does.
    model: str | None = None
    weight: float = 0.5
    onboarder: str | None = None
    onboarding_notes: int = 40
    repeats: int = 1
    seed: int = 0
    # Measure every duration again, as after a change of hardware.
    time_afresh: bool = False


def start_onboarding(dataset_id: str, choices: OnboardingChoices) -> Onboarding:
    """The same choices give the same onboarding, resumed if it had not finished."""
    brief = _brief(dataset_id, choices)
    with transaction():
        earlier = onboarding.onboardings(dataset_id)
        brief = brief.but(timing=max((each.brief.timing for each in earlier), default=0))
        for same in (each for each in earlier if each.brief == brief):
            [job] = jobs_of(same.id)
            if job.active or not choices.time_afresh:
                resume(job.id)
                return same
        fix_partitions(dataset_id, brief.plan.split, brief.plan.concepts)
        new = onboarding.add_onboarding(brief.but(timing=brief.timing + choices.time_afresh))
        enqueue(RunOnboarding(), new.id, dataset_id)
    return new


def starting_points(dataset_id: str, concept: str) -> list[Study]:
    """The studies that have a validated detector for the concept, newest first."""
    with transaction():
        validated = {look.study for look in validations.looks(dataset_id, concept)}
        return [study for study in studies.all_studies() if study.id in validated]


class RunOnboarding(Task):
    KIND, TITLE = "onboarding", "Fit to hardware"
    DISMISSIBLE = False

    def run(self, run: JobRun) -> None:
        brief, owner = onboarding.onboarding(run.job.subject).brief, run.job.owner
        answers = TimedAnswers(run.answers, owner, brief.timing)
        run.client = model_client(
            owner, run.job.subject, answers, lambda *_: run.stop_if_asked(), 1
        )
        run.client.before_request = run.let_quick_work_go_first
        [seed], rules = brief.plan.seeds, brief.plan.rules
        if seed.outdated:
            seed = as_it_runs_here(seed)
        run.begin("Reading the development notes, with no model")
        development = StudyData.of(brief.plan).task(seed)
        task, meter = sampled(run.client, development, brief.onboarding_notes), Meter(run.client)
        run.begin("Timing the installed models")
        probes, lookups = probed(meter, seed.model or brief.onboarder, brief.models)
        known = brief.goal, probes, lookups, fmean(development.truth)
        for number, step in enumerate(brief.seeds):
            run.heading = f"Run {number + 1} of {len(brief.seeds)}" * (len(brief.seeds) > 1)
            method = OnboardingMethod(meter, rules.but(improver=brief.onboarder), run, *known, step)
            run_search(method, [task], partial(record, run, str(number)))


@dataclass(frozen=True)
class OnboardingStatus:
    onboarding: Onboarding
    job: Job
    ledgers: list[Ledger]
    validation_job: Job | None
    look: Look | None

    @property
    def best(self) -> Ledger | None:
        """None until every run has ended."""
        return best_run(self.ledgers) if self.job.state is State.DONE else None


def status_of(onboarding_id: str) -> OnboardingStatus:
    with transaction():
        found = onboarding.onboarding(onboarding_id)
        [job], study, brief = jobs_of(found.id), found.validated_in, found.brief
        runs = trials.histories(found.id, brief.concept).values()
        return OnboardingStatus(
            found,
            job,
            [Ledger(each.trials, goal=brief.goal) for each in runs],
            validation_job=jobs_of(study)[0] if study else None,
            look=validations.current_look(study, brief.concept) if study else None,
        )


def validate_nominee(onboarding_id: str) -> str:
    """The job of a study that rewrites nothing. A nominee gets one such study, and one look."""
    with transaction():
        now = status_of(onboarding_id)
        if now.validation_job:
            resume(now.validation_job.id)
            return now.validation_job.id
        if not (now.best and now.best.nominee):
            raise BadInput("No detector has been nominated, so there is nothing to validate.")
        plan = now.onboarding.brief.plan
        rules = plan.rules.but(max_rewrites=0, measure_shortcuts=False)
        study = studies.add_study(plan.but(seeds=(now.best.nominee.detector,), rules=rules))
        onboarding.set_validated_in(onboarding_id, study.id)
        return enqueue(RunStudy(), study.id, plan.dataset)


def summary(now: OnboardingStatus) -> dict[str, Any]:
    """What `pythia onboard --json` prints."""
    brief, best, look = now.onboarding.brief, best_run(now.ledgers), now.look

    def run(ledger: Ledger) -> dict[str, Any]:
        start, *changes = (_described(each, ledger, brief) for each in ledger.steps)
        outcome = _described(ledger.best, ledger, brief)
        return {
            "start": start,
            "ledger": changes,
            "setbacks": [
                {"iteration": ledger.step_of(each), "what": f"{each.edit.text}: {each.reason}"}
                for each in ledger.setbacks
            ],
            "lookups": ledger.lookups,
            "ending": ledger.ending,
            "nominated": outcome if ledger.nominee else None,
            "nearest": None if ledger.nominee else outcome,
        }

    return {
        "onboarding": now.onboarding.id,
        "concept": brief.concept,
        "goal": brief.goal.seconds_per_note,
        "ceiling": brief.goal.ceiling,
        "onboarder": model_title(brief.onboarder),
        "onboarding_ids": list(best.start.result.note_ids),
        "model_calls": now.job.model_calls,
        **run(best),
        "repeats": [run(each) for each in now.ledgers] if len(now.ledgers) > 1 else [],
        "flips": list(flips(now.ledgers)),
        "validation": look
        and {"study": look.study, "detector": look.detector.id, "look": look.number}
        | {"exploratory": look.exploratory, **look.validation.counts.cells},
    }


def _described(trial: Trial, ledger: Ledger, brief: Brief) -> dict[str, Any]:
    detector, edit = trial.detector, trial.edit
    proposal = {"lever": edit.lever, "change": edit.text, "chosen_by": chosen_by(trial)}
    proposal |= edit.model_dump(include={"hypothesis", "expected"})
    return {
        "iteration": ledger.step_of(trial),
        **(proposal if trial.number else {}),
        "model": detector.model and detector.model.name,
        "harness": detector.harness.model_dump(),
        "embedder": detector.embedder and detector.embedder.name,
        "prompt": detector.prompt.text,
        "seconds_per_note": cost(trial),
        "projected_seconds": cost(trial) * brief.notes_to_screen,
        "notes_read": trial.notes_read,
        "score": trial.evaluation and trial.accuracy,
        "counts": trial.evaluation and trial.result.counts.cells,
        "kept": trial.outcome is Outcome.KEPT,
        "reason": trial.reason,
    }


def _brief(dataset_id: str, choices: OnboardingChoices) -> Brief:
    goal = choices.goal
    if not 0 < goal.seconds_per_note < math.inf:
        raise BadInput("Give the time for a note as a number of seconds above 0.")
    if not goal.levers:
        raise BadInput("Allow at least one thing to change: the prompt, the model or the harness.")
    plan, server = _plan(dataset_id, choices), connect()
    installed = best_first(server.models()) if Lever.MODEL in goal.levers else []
    return Brief(
        plan=plan,
        goal=goal,
        onboarder=ready_model(choices.onboarder or (plan.model.name if plan.model else None)).model,
        models=tuple(server.model(each.name) for each in installed),
        onboarding_notes=choices.onboarding_notes,
        seeds=tuple(range(choices.seed, choices.seed + choices.repeats)),
        notes_to_screen=choices.notes_to_screen,
    )


def _plan(dataset_id: str, choices: OnboardingChoices) -> Plan:
    if choices.study is None:
        rules = Rules(weight=choices.weight)
        wanted = StudyChoices(
            concepts=(choices.concept,), model=choices.model, rules=rules, shortcuts="off"
        )
        return draft_study(dataset_id, wanted).plan
    plan = studies.study(choices.study).plan
    look = validations.current_look(choices.study, choices.concept)
    if plan.dataset != dataset_id or look is None:
        raise BadInput(
            f"Study {choices.study} has no validated detector for {choices.concept!r} on these "
            "notes. Choose another study, or start from the first question."
        )
    rules = plan.rules.but(weight=look.detector.weight)
    return plan.but(seeds=(as_it_runs_here(look.detector),), rules=rules, left_out={})
