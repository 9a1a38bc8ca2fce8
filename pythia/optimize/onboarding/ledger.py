"""What an onboarding aims at, and its trials read against that goal."""

from collections.abc import Sequence
from dataclasses import dataclass

from pythia.optimize.trial import History, Lever, Outcome, Trial
from pythia.stats.counts import Call
from pythia.values import Value


class Goal(Value):
    # The paper's β.
    seconds_per_note: float
    iterations: int = 12
    levers: tuple[Lever, ...] = tuple(Lever)

    @property
    def ceiling(self) -> float:
        """Nothing slower can be nominated."""
        return 1.5 * self.seconds_per_note

    def is_met_by(self, trial: Trial) -> bool:
        return trial.evaluation is not None and cost(trial) <= self.ceiling


@dataclass(frozen=True, kw_only=True)
class Ledger(History):
    goal: Goal

    @property
    def steps(self) -> list[Trial]:
        """The start, and each change that was timed."""
        return [each for each in self.trials if each.outcome is not Outcome.REFUSED]

    @property
    def setbacks(self) -> list[Trial]:
        """Unusable proposals and crashed candidates. None uses up a step."""
        return [each for each in self.trials if each.outcome is Outcome.REFUSED]

    @property
    def lookups(self) -> list[str]:
        return [remark for each in self.trials for remark in each.remarks]

    @property
    def ending(self) -> str:
        return self.decision.reason if self.halted else ""

    @property
    def nominee(self) -> Trial | None:
        """None if nothing fits; `best` is then the nearest."""
        return self.best if self.halted and self.goal.is_met_by(self.best) else None

    def step_of(self, trial: Trial) -> int:
        return sum(each.number < trial.number for each in self.steps)


def cost(trial: Trial) -> float:
    return trial.seconds_per_note or 0.0


def best_run(ledgers: Sequence[Ledger]) -> Ledger:
    """Of ended runs, that with the best nominee or, if none has one, the nearest to it."""
    return max(
        ledgers,
        key=lambda e: (bool(e.nominee), e.nominee and e.best.accuracy, -cost(e.best)),
    )


def flips(ledgers: Sequence[Ledger]) -> dict[str, tuple[Call, ...]]:
    """The onboarding notes on which the nominees differ, with each nominee's call."""
    calls = [each.nominee.result.calls for each in ledgers if each.nominee]
    by_note = zip(ledgers[0].start.result.note_ids, zip(*calls, strict=True), strict=False)
    return {note: said for note, said in by_note if len(set(said)) > 1}
