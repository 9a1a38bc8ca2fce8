"""Onboarding as a search: a model picks one change a round, and code times it and decides."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from statistics import fmean
from typing import Any, Literal

from pydantic import Field, create_model

from pythia.detectors.checklist import Checklist
from pythia.detectors.features import Features
from pythia.detectors.probe import Probe, probe
from pythia.errors import BadInput, ModelUnavailable
from pythia.models.messages import Message, Model, ModelClient
from pythia.notes.catalogue import readable
from pythia.notes.split import folds
from pythia.optimize.improver import filled, form_request, mistakes_by_cause
from pythia.optimize.onboarding import levers
from pythia.optimize.onboarding.ledger import Goal, Ledger, cost
from pythia.optimize.onboarding.levers import Change
from pythia.optimize.onboarding.meter import Meter
from pythia.optimize.search import Method, Search, halt
from pythia.optimize.specialist import Task, prepared, scored, start_of, with_prefilter
from pythia.optimize.trial import Action, Critique, Decision, Edit, Effect, Outcome, Trial
from pythia.optimize.weighted import Weighted, gain

_FOLDS = 5
# Replies that the Onboarder may waste before code chooses for it.
_TRIES = 2
_STEPS_PER_SEED = 1000
# A candidate is stopped once it is certain to cost this many times the ceiling, and its cost is
# then estimated from at least this many notes.
_FAR_OVER = 1.5
_FEWEST_NOTES = 4
# A small model reads slowly, and loses its way in a long history.
_RECENT_STEPS = 3


def sampled(client: ModelClient, task: Task, count: int) -> Task:
    """Present and absent in turn while both last, so that any first few notes are a fair sample.

    What needs no model is learnt from all the notes, as it will be when the nominee is validated.
    """
    [task] = prepared(client, [task])
    units, truth = random.Random(0).sample(task.units, len(task.units)), task.truth
    kinds = ([unit for unit in units if truth[unit[0]] == kind] for kind in (True, False))
    small = task.on(list(chain(*list(filter(None, chain(*zip_longest(*kinds))))[:count])))
    place = {note.id: at for at, note in enumerate(small.notes)}
    held_out = folds(small.notes, dict(zip(place, small.truth, strict=True)), _FOLDS, 0)
    return replace(small, folds=tuple(tuple(place[name] for name in fold) for fold in held_out))


def probed(
    meter: Meter, start: Model, others: Sequence[Model]
) -> tuple[dict[Model, Probe], list[str]]:
    """The models that can answer, and a line on each that was tried."""
    probes, lookups = {}, []
    for model in {each.name: each for each in [*others, start]}.values():
        try:
            works = probe(meter, model)
            probes[start if model == start else works.model] = works
            found = f"{levers.speed(works):.2g} s for 1,000 characters"
        except (BadInput, ModelUnavailable) as problem:
            if model == start or not meter.server_answers():
                raise
            found = f"left out. {problem}"
        lookups.append(f"Model {model.name}: {found}")
    return probes, lookups


@dataclass
class Onboarding(Method):
    client: Meter
    goal: Goal
    probes: Mapping[Model, Probe]
    lookups: Sequence[str]
    # Among the user's notes. With the prefilter, a note that has the concept costs more.
    prevalence: float
    seed: int = 0

    def start(self, tasks: Sequence[Task]) -> list[tuple[Task, Trial]]:
        [task] = tasks
        return [(task, self._timed(task, start_of(task)).but(remarks=tuple(self.lookups)))]

    def critique(self, search: Search) -> list[Critique]:
        return (
            list(chain(*mistakes_by_cause(search.task, search.base)))
            if search.base.evaluation
            else []
        )

    def propose(self, search: Search) -> list[Trial]:
        offer, setbacks = self._offer(search), list[Trial]()
        for attempt in range(_TRIES if len(offer) > 1 else 0):
            step = self.seed * _STEPS_PER_SEED + len(search.trials) + attempt + 1
            if picked := self.choose(search, offer, step):
                return [*setbacks, _made(*picked)]
            why = "The Onboarder's reply was unreadable, or named no change on offer"
            setbacks.append(search.base.refused("No change", "model", why))
        pulls = Counter(each.edit.lever for each in self._ledger(search).steps[1:])
        change = min(offer, key=lambda each: pulls[each.lever])
        return [*setbacks, _made(change, Edit(text="", author="template"))]

    def choose(
        self, search: Search, offer: Sequence[Change], step: int
    ) -> tuple[Change, Edit] | None:
        """The Onboarder, which is shown no note, picks one change and says why."""
        changes = {each.text: each for each in offer}
        form = create_model(
            "Idea",
            hypothesis=(str, Field(max_length=100)),
            lever=(_one_of([str(each.lever) for each in offer]), ...),
            change=(_one_of(list(changes)), ...),
            expected_effect=(Effect, ...),
        )
        messages = [Message(role="user", content=_briefing(search, self._ledger(search), offer))]
        [[reply]] = self.client.ask(
            [[form_request(self.writer(search), messages, form, 120, step)]]
        )
        idea: Any = filled(form, reply)
        if idea is None:
            return None
        # Small models often name the wrong lever for a sound change, so the change decides.
        why = {"hypothesis": idea.hypothesis.strip(), "expected": idea.expected_effect}
        return changes[idea.change], Edit(text="", author="model", **why)

    def score(self, searches: Sequence[Search]) -> list[list[Trial]]:
        return [[self._tried(search, each) for each in search.candidates] for search in searches]

    def judge(self, search: Search) -> tuple[Sequence[Trial], Decision]:
        *setbacks, new = search.candidates
        if new.outcome is Outcome.PROPOSED:
            kept, reason = self._verdict(search.task, new, search.base)
            new = new.ending(Outcome.KEPT if kept else Outcome.REJECTED, reason)
        base = new if new.outcome is Outcome.KEPT else search.base
        trials = (*search.trials, *setbacks, new)
        best = self._best([each for each in trials if each.evaluation], base).number
        going_on = Decision(action=Action.CONTINUE, reason="", base=base.number, best=best)
        then = Search((*trials[:-1], new.but(decision=going_on)), task=search.task)
        if len(self._ledger(then).steps) > self.goal.iterations:
            return [*setbacks, new], halt("Every iteration was used.", best)
        ended = halt("No change was left worth trying.", best)
        return [*setbacks, new], going_on if self._offer(then) else ended

    def _ledger(self, search: Search) -> Ledger:
        return Ledger(search.trials, goal=self.goal)

    def _offer(self, search: Search) -> list[Change]:
        """Time comes first, and every lever gets its turn before the iterations run out."""
        task, base, steps = search.task, search.base, self._ledger(search).steps
        mistakes = mistakes_by_cause(task, base) if base.evaluation else []
        changes = levers.possible_changes(
            task, base, mistakes, self.probes, lambda: self._written(search)
        )
        tried = [_unfitted(each.detector) for each in steps]
        spent = {each.edit.chosen for each in search.trials if _is_spent(each)}
        new = [
            each
            for each in changes
            if each.lever in self.goal.levers
            and each.text not in spent
            and not (each.detector and _unfitted(each.detector) in tried)
        ]
        # It costs no model time, so no search ends on a slow or poorer detector without trying it.
        is_wanting = not self.goal.is_met_by(base) or base.accuracy < search.start.accuracy
        bare = [each for each in new if each.text == levers.USE_NO_MODEL]
        if bare and is_wanting and len(steps) == self.goal.iterations:
            return bare
        # A lever with nothing to offer yet keeps its step too: a faster detector may need it.
        untried = set(self.goal.levers) - {step.edit.lever for step in steps[1:]}
        owed = [each for each in new if each.lever in untried]
        if owed and len(untried) >= self.goal.iterations + 1 - len(steps):
            new = owed
        if not self.goal.is_met_by(base):
            return [each for each in new if each.saves_time] or owed
        too_slow = [each.detector for each in steps if cost(each) > self.goal.ceiling]
        return [
            each
            for each in new
            if not any(
                each.detector and levers.does_no_less(each.detector, old) for old in too_slow
            )
        ] or owed

    def _written(self, search: Search) -> Trial:
        """By the study's own Improver and Summarizer."""
        agents = Weighted(self.client, self.rules, self.progress)
        written = agents.written(replace(search, critiques=agents.comparison(search)))
        usable = [each for each in written if each.outcome is Outcome.PROPOSED]
        lack = search.base.refused("", "model", "The model wrote no new question")
        return next(iter([*usable, *written]), lack)

    def _tried(self, search: Search, trial: Trial) -> Trial:
        if trial.outcome is not Outcome.PROPOSED:
            return trial
        try:
            timed = self._timed(search.task, trial, stop_above=_FAR_OVER * self.goal.ceiling)
        except ModelUnavailable:
            # Unless the fault is the new model's alone, the job pauses and can be resumed.
            same = trial.detector.model == search.base.detector.model
            if same or not self.client.server_answers():
                raise
            return trial.ending(Outcome.REFUSED, "The model failed to run")
        if timed.evaluation and 2 * timed.result.counts.unanswered >= len(timed.result.calls):
            return trial.ending(Outcome.REFUSED, "The model left most notes unanswered")
        return timed

    def _timed(self, task: Task, trial: Trial, stop_above: float = float("inf")) -> Trial:
        """It is stopped once it would cost too much even if the remaining notes were free."""
        trial, truth = trial.but(detector=with_prefilter(trial.detector, task)), task.truth
        of_kind = {True: self.prevalence, False: 1 - self.prevalence}
        shares = [of_kind[present] / truth.count(present) for present in truth]
        features: list[Features] = []
        seconds: list[float] = []
        for note in task.notes:
            spent = sum(share * took for share, took in zip(shares, seconds, strict=False))
            if spent > stop_above and len(seconds) >= _FEWEST_NOTES:
                break
            self.progress.advance(len(seconds), len(truth))
            read, took = self.client.read(trial.detector, note)
            features.append(read)
            seconds.append(took)
        if len(features) == len(truth):
            trial = scored(task, trial, features)
        mean = fmean(seconds, shares[: len(seconds)])
        return trial.but(notes_read=len(seconds), seconds_per_note=mean)

    def _verdict(self, task: Task, new: Trial, old: Trial) -> tuple[bool, str]:
        fits, faster = self.goal.is_met_by, cost(new) < levers.FASTER * cost(old)
        if not new.detector.questions and new.accuracy < old.accuracy:
            # There would be no way back to a model, so it only stands by as a nominee.
            return False, "Faster, but with more errors"
        if not fits(old):
            if fits(new):
                return True, "Fits the time"
            return (True, "Faster, though still too slow") if faster else (False, "No faster")
        if not fits(new):
            return False, "Too slow"
        if gain(task, new, old) > 0:
            return True, "More accurate"
        if faster and new.accuracy >= old.accuracy:
            return True, "Faster, with no more errors"
        return False, "No better"

    def _best(self, trials: Sequence[Trial], base: Trial) -> Trial:
        """The last one kept, unless no model does better; if neither fits, the fastest."""
        rivals = [base, *(each for each in trials if not each.detector.questions)]
        fitting = list(filter(self.goal.is_met_by, rivals))
        return max(fitting, key=lambda each: each.accuracy) if fitting else min(trials, key=cost)


def _made(change: Change, why: Edit) -> Trial:
    trial = change.makes if isinstance(change.makes, Trial) else change.makes()
    said = why.model_dump(include={"author", "hypothesis", "expected"})
    text = trial.edit.text or change.text
    return trial.but(edit=trial.edit.but(**said, text=text, lever=change.lever, chosen=change.text))


def _is_spent(trial: Trial) -> bool:
    """Each prompt edit is offered until it has been tried, and nothing that crashed is again."""
    return trial.edit.lever == "prompt" or trial.outcome is Outcome.REFUSED


def _unfitted(detector: Checklist) -> Checklist:
    harness = detector.harness.skipping(denials=False, statements=False)
    return detector.unfitted(harness=harness, similarity_floor=0.0, probe=None)


def _briefing(search: Search, ledger: Ledger, offer: Sequence[Change]) -> str:
    def result(trial: Trial) -> str:
        return f"{cost(trial):.2g} s" + f", score {trial.accuracy:.2f}" * bool(trial.evaluation)

    kinds = Counter((each.missed, each.cause) for each in search.critiques).most_common(2)
    return "\n".join(
        [
            f"Tune a detector of {readable(search.task.concept)} in clinical notes: as accurate as "
            f"possible in {ledger.goal.seconds_per_note:.2g} s a note.",
            f"Now: {search.base.detector.title}, {result(search.base)}.",
            *search.base.detector.harness.shortcuts,
            *(
                f"{'Missed' if miss else 'False alarms'}: {n} ({cause})."
                for (miss, cause), n in kinds
            ),
            *(
                f"Tried: {each.edit.text} -> {result(each)}, "
                f"{'kept' if each.outcome is Outcome.KEPT else 'reverted'}."
                for each in ledger.steps[1:][-_RECENT_STEPS:]
            ),
            "Choose one change:",
            *(f"- {each.lever}: {each.text}{' (faster)' * each.saves_time}" for each in offer),
            'Reply in JSON with "hypothesis" (at most 10 words), "lever", "change" and '
            '"expected_effect" (faster, more accurate or both).',
        ]
    )


def _one_of(words: list[str]) -> Any:
    return Literal[tuple(dict.fromkeys(words))]
