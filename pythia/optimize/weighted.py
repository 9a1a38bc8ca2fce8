"""Our method: the model writes questions for a checklist, and those that earn a place stay."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from pythia.detectors.scorer import Source
from pythia.optimize import edits
from pythia.optimize.halving import halved
from pythia.optimize.improver import compared, contrast_for, mistakes_by_cause
from pythia.optimize.search import Method, Search, halt
from pythia.optimize.shortcuts import score_starts_with_shortcuts
from pythia.optimize.specialist import Task, loss, losses, score_trials
from pythia.optimize.summarizer import written_questions
from pythia.optimize.trial import Action, Critique, Decision, Outcome, Trial
from pythia.stats.evaluation import Evaluation

# Some errors go to the Improver. With fewer than this, the rest could not prove a question's worth.
_FEWEST_ERRORS = 6
_TERM_EDITS, _MISTAKES_FOR_TERMS = 4, 12
# Margins, in standard errors. Cross-validation already charges for a useless feature, so chance
# clears them far more rarely than a normal table says.
_SLIGHT, _CLEAR, _SURE = 0.6, 1.2, 2.0
# The p-value under which a question's own answers plainly follow the labels.
_TELLING = 0.001
# What an edit must save, and a question must go on saving: this share of the loss, and this much.
_LEAST_SHARE, _LEAST_LOSS = 0.02, 0.005
# In M. An edit may cost this much, as calls are noisier than the loss. The probe must gain it.
_CALLS_MARGIN = 0.01


class Weighted(Method):
    def start(self, tasks: Sequence[Task]) -> list[tuple[Task, Trial]]:
        if self.rules.measure_shortcuts:
            return score_starts_with_shortcuts(self.client, tasks, self.progress)
        return super().start(tasks)

    def critique(self, search: Search) -> list[Critique]:
        return self.comparison(search) if _has_errors_to_study(search.base) else []

    def comparison(self, search: Search) -> list[Critique]:
        contrast = contrast_for(self.client, search.task, search.base, search.rounds)
        return compared(self.client, self.writer(search), contrast)

    def written(self, search: Search) -> list[Trial]:
        if not search.critiques:
            return []
        contrast = contrast_for(self.client, search.task, search.base, search.rounds)
        return written_questions(self.client, self.writer(search), search, contrast)

    def propose(self, search: Search) -> list[Trial]:
        task, base = search.task, search.base
        mistakes = mistakes_by_cause(task, base)
        found = [
            *self.written(search),
            edits.remedy(base, mistakes[0]) if search.critiques else None,
            *edits.with_probe(task, base),
        ]
        if Source.TERMS in task.sources:
            some = list(islice(chain(*mistakes), _MISTAKES_FOR_TERMS))
            found += edits.term_edits(self.client, task, base, some)[:_TERM_EDITS]
        tried = {
            each.edit.text
            for each in search.trials
            if each.parent == base.number or each.edit.text.startswith(edits.ADD_QUESTION)
        }
        new = [each for each in found if each and (each.reason or each.edit.text not in tried)]
        return new or [base.refused("No edit", "template", "Nothing new was proposed")]

    def score(self, searches: Sequence[Search]) -> list[list[Trial]]:
        work = [(each.task, self._finalists(each)) for each in searches]
        return score_trials(self.client, work, self.progress.focus)

    def judge(self, search: Search) -> tuple[Sequence[Trial], Decision]:
        if search.trials:
            judged, best = self._accepted(search)
            rejections = search.decision.rejections + 1 if best is search.base else 0
        else:
            judged, best, rejections = list(search.candidates), search.candidates[0], 0
        if not best.result.errors:
            reason = "Stopped: no errors are left on the development notes."
            return judged, halt(reason, best.number)
        if rejections and not _has_errors_to_study(best):
            reason = "Stopped: too few errors are left to learn from."
            return judged, halt(reason, best.number, rejections)
        return judged, self.limit_reached(search, best.number, rejections) or Decision(
            action=Action.BACKTRACK if rejections else Action.CONTINUE,
            reason="No edit earned its place." if rejections else "Errors remain to work on.",
            base=best.number,
            best=best.number,
            rejections=rejections,
        )

    def _finalists(self, search: Search) -> list[Trial]:
        """An edit that asks the model nothing new costs little, and skips the rungs."""
        base, others = search.base, list[Trial]()
        asking: list[Trial] = []
        for each in search.candidates:
            is_halved = self.rules.drop_early and _adds_question(each, base)
            (asking if is_halved else others).append(each)
        return others + halved(self.client, search.task, base, asking, search.rounds)

    def _accepted(self, search: Search) -> tuple[list[Trial], Trial]:
        """The best edit, then the best on top of it, and so on. Their answers are all stored.

        Returns the round's trials, numbered afresh so that a parent comes before its child.
        """
        kept: list[Trial] = []
        best, first = search.base, len(search.trials)
        waiting = [each for each in search.candidates if each.evaluation]
        while best.result.errors and (winner := _winner(search.task, waiting, best)):
            why = "It did better on notes that did not inspire it"
            parent, best = best, winner.but(number=first + len(kept)).ending(Outcome.KEPT, why)
            kept.append(best)
            moved = [edits.rebased(each, parent, best) for each in waiting if each is not winner]
            [waiting] = score_trials(self.client, [(search.task, list(filter(None, moved)))])
        while kept and (shorter := self._pruned(search.task, best)):
            why = "The checklist does as well without it"
            best = shorter.but(number=first + len(kept)).ending(Outcome.KEPT, why)
            kept.append(best)

        why = "No clear gain on the notes that did not inspire it"
        rejected = [each.ending(Outcome.REJECTED, why) for each in waiting]
        trials = [*kept, *rejected, *(each for each in search.candidates if not each.evaluation)]
        numbered = enumerate(trials, first)
        return [each.but(number=n, round=search.rounds) for n, each in numbered], best

    def _pruned(self, task: Task, trial: Trial) -> Trial | None:
        """Without the question that least earns its place, if any no longer does."""
        [shorter] = score_trials(self.client, [(task, edits.without_each_question(trial))])
        best = min(shorter, key=loss, default=None)
        return best if best and not _worthwhile(trial, best) else None


def _winner(task: Task, trials: Sequence[Trial], base: Trial) -> Trial | None:
    """What can be read goes first, so that the probe is kept only for what it adds to that."""
    gains = [(each, gained) for each in trials if (gained := gain(task, each, base))]
    ranked = sorted(gains, key=lambda pair: (_adds_probe(pair[0], base), -pair[1]))
    return ranked[0][0] if ranked else None


def gain(task: Task, new: Trial, old: Trial) -> float:
    """The fall in loss on patients who did not inspire the edit, or 0 if it may be chance."""
    weight, result, shown = old.detector.weight, old.result, new.edit.inspired_by
    clusters = np.array(result.clusters)
    fresh = ~np.isin(clusters, [task.part.cluster_of[name] for name in shown])
    _, patient = np.unique(clusters[fresh], return_inverse=True)
    after = losses(new.result, weight)

    def clear_fall(rival: Evaluation, margin: float) -> float:
        falls = np.bincount(patient, (losses(rival, weight) - after)[fresh])
        is_clear = len(falls) > 1 and falls.sum() > margin * falls.std() * len(falls) ** 0.5
        return float(falls.sum()) if is_clear else 0.0

    # Where the labels have taught nothing, any fit would beat answers taken at their word.
    coin = result.but(scores=(0.5,) * len(clusters))
    if not (_worthwhile(new, old) and clear_fall(coin, _SURE)):
        return 0.0
    if not _adds_question(new, old):
        return clear_fall(result, _CLEAR)
    # It was picked from a dozen, and one of a dozen idle questions will seem to help.
    return clear_fall(result, _SLIGHT if _last_question_tells(new) else _SURE)


def _last_question_tells(trial: Trial) -> bool:
    from scipy.stats import mannwhitneyu  # slow to import

    rows = zip(trial.result.note_ids, trial.result.truth, strict=True)
    asked = [(f.answers[-1] or 0.0, has) for name, has in rows if (f := trial.features[name]).asked]
    sides = [[answer for answer, has in asked if has is side] for side in (True, False)]
    return all(sides) and mannwhitneyu(*sides).pvalue < _TELLING


def _worthwhile(new: Trial, old: Trial) -> bool:
    # Nobody can read the probe, so surer scores are not enough: it must mend calls.
    if new.accuracy - old.accuracy < (_CALLS_MARGIN if _adds_probe(new, old) else -_CALLS_MARGIN):
        return False
    return loss(old) - loss(new) >= max(_LEAST_SHARE * loss(old), _LEAST_LOSS)


def _adds_question(new: Trial, old: Trial) -> bool:
    return not set(new.detector.questions) <= set(old.detector.questions)


def _adds_probe(new: Trial, old: Trial) -> bool:
    return bool(new.detector.probe and not old.detector.probe)


def _has_errors_to_study(trial: Trial) -> bool:
    """No question can mend a note that the prefilter keeps from the model."""
    wrong = (trial.result.note_ids[row] for row in trial.result.errors)
    return sum(trial.features[name].asked for name in wrong) >= _FEWEST_ERRORS
