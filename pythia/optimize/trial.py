"""A trial: one edit of a detector, and what came of it. A search's history is a list of them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from pydantic import Field

from pythia.detectors.checklist import Author, Checklist
from pythia.detectors.detector import Extent
from pythia.detectors.features import Features
from pythia.stats.evaluation import Evaluation
from pythia.values import Value

Effect = Literal["faster", "more accurate", "both"]


class Cause(StrEnum):
    """How the rules take a note to word the concept. They can be wrong."""

    DENIED = "denied"
    PAST = "past"
    OTHER_PERSON = "another person"
    HYPOTHETICAL = "hypothetical"
    UNCLEAR = "unclear"
    STATED = "plainly stated"
    OTHER_WORDING = "other wording"


class Critique(Value):
    note_id: str
    missed: bool
    cause: Cause
    # Empty if the model gave nothing readable.
    explanation: str = Field(default="", repr=False)
    # Where the model's quote stands in the note. None: it gave none, or invented it.
    quote: Extent | None = None
    # The model that wrote it on request. The loop's own are the Improver's.
    by: str = ""


class Lever(StrEnum):
    PROMPT = "prompt"
    MODEL = "model"
    HARNESS = "harness"


class Edit(Value):
    text: str
    author: Author
    lever: Lever = Lever.PROMPT
    # The mistakes that prompted it, and the other notes that its author was shown.
    critiques: tuple[Critique, ...] = ()
    shown: tuple[str, ...] = ()
    # In onboarding: the change as it was offered, and why the Onboarder picked it.
    chosen: str = ""
    hypothesis: str = ""
    expected: Effect | None = None

    @property
    def inspired_by(self) -> set[str]:
        """A gain on these notes does not count."""
        return {*self.shown, *(each.note_id for each in self.critiques)}


class Outcome(StrEnum):
    PROPOSED = "proposed"
    # Code would not have it scored, or it could not be.
    REFUSED = "refused"
    REJECTED = "rejected"
    KEPT = "kept"
    # A person's edit is scored, and the person decides.
    SCORED = "scored"


class Action(StrEnum):
    CONTINUE = "continue"
    BACKTRACK = "backtrack"
    RESET = "reset"
    HALT = "halt"


class Decision(Value):
    action: Action
    reason: str
    # The trial that the next edits start from or, on a halt, the selected one.
    base: int
    best: int
    # Rounds in a row that kept nothing.
    rejections: int = 0


class Trial(Value):
    number: int = 0
    # The start is round 0. A person's edit belongs to no round.
    round: int | None = 0
    parent: int | None = None
    edit: Edit
    detector: Checklist
    # On development notes. None: it never got as far as reading them all.
    evaluation: Evaluation | None = None
    # By note id, in the task's order.
    features: dict[str, Features] = Field(default_factory=dict)
    notes_read: int = 0
    # Known where the search is timed.
    seconds_per_note: float | None = None
    outcome: Outcome = Outcome.PROPOSED
    reason: str = ""
    # What was measured or looked up on the way.
    remarks: tuple[str, ...] = ()
    # Until there is a look: the later that a person chose it, the higher. 0: never.
    preference: int = 0
    # The controller's word, on the last trial of each round.
    decision: Decision | None = None

    @property
    def result(self) -> Evaluation:
        assert self.evaluation is not None, "only a scored trial is built on, or shown"
        return self.evaluation

    @property
    def accuracy(self) -> float:
        """M at its own weight; 0 if it was never scored."""
        return self.result.counts.weighted_accuracy(self.detector.weight) if self.evaluation else 0

    def child(self, edit: Edit, detector: Checklist) -> "Trial":
        return Trial(parent=self.number, edit=edit, detector=detector)

    def refused(self, what: str, author: Author, why: str) -> "Trial":
        """The edit's own words are not kept: they may be the very thing that must not be shown."""
        return self.child(Edit(text=what, author=author), self.detector).ending(
            Outcome.REFUSED, why
        )

    def ending(self, outcome: Outcome, reason: str) -> "Trial":
        return self.but(outcome=outcome, reason=reason)

    def at(self, weight: float) -> "Trial":
        """With the slider moved: the same scores against another cut-off."""
        if self.detector.scorer is None or weight == self.detector.weight:
            return self
        detector = self.detector.but(weight=float(weight))
        return self.but(detector=detector, evaluation=self.result.above(detector.cutoff))


@dataclass(frozen=True)
class History:
    """One search's trials, by number."""

    trials: tuple[Trial, ...] = ()

    @property
    def decisions(self) -> list[Decision]:
        return [each.decision for each in self.rounds_ended if each.decision]

    @property
    def rounds_ended(self) -> list[Trial]:
        return sorted((each for each in self.trials if each.decision), key=lambda t: t.round or 0)

    @property
    def decision(self) -> Decision:
        return self.decisions[-1]

    @property
    def rounds(self) -> int:
        """Those that have ended, the start's included."""
        return len(self.decisions)

    @property
    def halted(self) -> bool:
        return bool(self.trials) and self.decision.action is Action.HALT

    @property
    def start(self) -> Trial:
        return self.trials[0]

    @property
    def base(self) -> Trial:
        return self.trials[self.decision.base]

    @property
    def best(self) -> Trial:
        return self.trials[self.decision.best]

    @property
    def chosen(self) -> Trial:
        """The one for the first look: a person's latest choice, or else the loop's."""
        return max((self.best, *self.trials), key=lambda each: each.preference)

    @property
    def scored(self) -> list[Trial]:
        return [each for each in self.trials if each.evaluation]

    def lineage(self, trial: Trial) -> list[Trial]:
        """From the start to this trial."""
        return (
            [trial] if trial.parent is None else [*self.lineage(self.trials[trial.parent]), trial]
        )
