"""Rates, verdicts and changes in a clinician's words. Everything here is plain text."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import Literal

from pythia.stats.comparison import PREVALENCE_FLOOR, ErrorDifference, Group, below_floor
from pythia.stats.counts import Call, Counts
from pythia.stats.evaluation import Unit
from pythia.stats.rates import Estimate, Metric, PerThousand, Rate
from pythia.stats.verdict import MOST_MORE_NOTES, Outcome, Outlook, Targets, Verdict

Change = tuple[Literal["same", "added", "removed"], str]

DASH = "–"
OPTIMISTIC = "Development notes, cross-validated: likely optimistic."
METRIC_NAMES: dict[Metric, str] = {
    "sensitivity": "Sensitivity (cases found)",
    "specificity": "Specificity (others cleared)",
}
PPV_NAME = "PPV (right when flagged)"
OUTCOME_NAMES = {
    Outcome.MEETS: "Meets its targets",
    Outcome.FALLS_SHORT: "Falls short",
    Outcome.NOT_ENOUGH_EVIDENCE: "Not enough evidence",
}
GROUP_NAMES = {
    Group.DOMINANT: "Dominant",
    Group.SPECIFICITY_FIRST: "Specificity-first",
    Group.SENSITIVITY_FIRST: "Sensitivity-first",
    Group.FRONTIER: "Frontier",
}
GROUP_MEANINGS = {
    Group.DOMINANT: "As good or better on both",
    Group.SPECIFICITY_FIRST: "Fewer false alarms, more missed",
    Group.SENSITIVITY_FIRST: "Fewer missed, more false alarms",
    Group.FRONTIER: "Worse, with no gain",
}
_SHORTFALLS = {
    "sensitivity": "misses too many cases",
    "specificity": "gives too many false alarms",
    "ppv": "is wrong too often when it flags",
}
_OUTCOMES = {
    (True, True): "found",
    (True, False): "missed",
    (False, True): "false alarm",
    (False, False): "cleared",
}
_OUTLOOKS = {
    Outlook.WOULD_MEET: (
        "If it keeps performing like this, labelling about {more:,} more {unit}s would show "
        "that it meets its targets."
    ),
    Outlook.WOULD_FALL_SHORT: (
        "So far it is below target, so improve it first: labelling about {more:,} more {unit}s "
        "would probably only confirm that."
    ),
    Outlook.UNLIKELY_TO_SETTLE: (
        "Even {most:,} more labelled {unit}s are unlikely to settle it: the result is "
        "too near its target, or the cases are too rare."
    ),
    Outlook.LARGER_SAMPLE: "It takes a larger sample. The Label page says how much larger.",
    Outlook.NO_POSITIVES: "No validation {unit} has it. Label more {unit}s that are likely to.",
    Outlook.NO_NEGATIVES: "Every validation {unit} has it. Label some {unit}s that do not.",
}
_HINTS = {
    Outlook.WOULD_MEET: "On course: label about {more:,} more {unit}s",
    Outlook.WOULD_FALL_SHORT: "Below target so far: improve it first",
    Outlook.UNLIKELY_TO_SETTLE: "Too near its target, or too rare, to settle",
    Outlook.LARGER_SAMPLE: "Draw a larger sample",
    Outlook.NO_POSITIVES: "No validation {unit} has it",
    Outlook.NO_NEGATIVES: "Every validation {unit} has it",
}


def percent(share: float | None) -> str:
    """Rounding never makes a perfect score, or a zero."""
    if share is None:
        return DASH
    if 0 < share < 0.01:
        return f"{100 * share:.1g} %" if share >= 0.001 else "under 0.1 %"
    if 0.99 < share < 1:
        return f"{math.floor(1000 * share) / 10} %"
    return f"{100 * share:.0f} %"


def prevalence_text(share: float | None) -> str:
    """To three figures, as a few per cent more or less changes what a flag is worth."""
    if share is None:
        return DASH
    return f"{float(f'{100 * share:.3g}'):f}".rstrip("0").rstrip(".") + " %"


def points(change: float | None) -> str:
    """A difference between two rates, in percentage points."""
    if change is None:
        return DASH
    rounded = round(100 * change, 1)
    return f"{rounded:+.1f} points".replace("-", "−") if rounded else "0.0 points"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def counts_text(rate: Rate) -> str:
    return f"{rate.hits:,} of {rate.total:,}" if rate.total else DASH


def range_text(rate: Rate | Estimate) -> str:
    """The 95 % interval, rounded outwards so that 74.6 % never seems to reach 75 %."""
    if rate.low is None or rate.high is None:
        return DASH
    return f"{math.floor(100 * rate.low)}–{math.ceil(100 * rate.high)} %"


def share_text(rate: Rate) -> str:
    """The counts or, where they are of a sample by strata and would mislead, the rate."""
    return f"{percent(rate.value)} (weighted)" if rate.weighted else counts_text(rate)


def rate_text(rate: Rate) -> str:
    """Such as: 3 of 3 (100 %, 95 % CI 29–100 %)."""
    if rate.value is None:
        return DASH
    value = "weighted " * rate.weighted + percent(rate.value)
    return f"{counts_text(rate)} ({value}, 95 % CI {range_text(rate)})"


def estimate_text(estimate: Rate | Estimate | None) -> str:
    """For F1 and a projected PPV, which are not counts of notes."""
    if estimate is None or estimate.value is None:
        return DASH
    return f"{percent(estimate.value)} (95 % CI {range_text(estimate)})"


def p_value_text(p_value: float) -> str:
    return "under 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def per_thousand_text(outcome: PerThousand | None, unit: Unit = "note") -> str:
    if outcome is None:
        return DASH
    return (
        f"Of 1,000 {unit}s: {outcome.found:,} found, {outcome.missed:,} missed, "
        f"{counted(outcome.false_alarms, 'false alarm')}."
    )


def targets_text(targets: Targets) -> str:
    """Such as: sensitivity 75 %, specificity 75 % and PPV 50 % at a prevalence of 2.5 %."""
    goals = [f"sensitivity {percent(targets.sensitivity)}"]
    goals.append(f"specificity {percent(targets.specificity)}")
    if targets.ppv is not None:
        goals.append(f"PPV {percent(targets.ppv)} {where_text(targets)}")
    return f"{', '.join(goals[:-1])} and {goals[-1]}"


def where_text(targets: Targets) -> str:
    """The prevalence at which a verdict's PPV holds."""
    if targets.prevalence is None:
        return "at the validation notes' own prevalence"
    return f"at a prevalence of {prevalence_text(targets.prevalence)}"


def ppv_text(verdict: Verdict) -> str:
    return f"{estimate_text(verdict.ppv)} {where_text(verdict.targets)}" if verdict.ppv else DASH


def verdict_reason(verdict: Verdict) -> str:
    """How sure the verdict is, and what would settle an open one."""
    if verdict.outlook:
        return _OUTLOOKS[verdict.outlook].format(
            more=verdict.more_notes, most=MOST_MORE_NOTES, unit=verdict.unit
        )
    if verdict.outcome is Outcome.MEETS:
        return "Even at the low end of its 95 % CI, each rate reaches its target."
    shortfalls = " and ".join(_SHORTFALLS[metric] for metric in verdict.concerns)
    return f"Even allowing for chance, it {shortfalls}."


def verdict_text(verdict: Verdict) -> str:
    return f"{OUTCOME_NAMES[verdict.outcome]}. {verdict_reason(verdict)}"


def verdict_hint(verdict: Verdict) -> str:
    """The reason in a few words, for a row of a table."""
    if verdict.outlook:
        return _HINTS[verdict.outlook].format(more=verdict.more_notes, unit=verdict.unit)
    if verdict.outcome is Outcome.MEETS:
        return "Even allowing for chance"
    return " and ".join(_SHORTFALLS[metric] for metric in verdict.concerns).capitalize()


def difference_text(difference: ErrorDifference, theirs: float, name: str) -> str:
    """Another method's mean error beside Pythia's."""
    ours = _error(theirs + difference.value)
    return f"{name}: error {_error(theirs)}, against Pythia's {ours}{_doubt(difference)}."


def gain_text(difference: ErrorDifference, before: float, who: str = "The loop") -> str:
    """What the loop did to the mean error."""
    if abs(difference.value) < 1e-9:
        return f"{who} left the error where it began, at {_error(before)}."
    moved, after = "cut" if difference.value < 0 else "raised", _error(before + difference.value)
    return f"{who} {moved} the error from {_error(before)} to {after}{_doubt(difference)}."


def constant_warning(development_calls: Iterable[Call]) -> str | None:
    if len(set(development_calls) - {None}) < 2:
        return "It gives every development note the same answer, so it detects nothing."
    return None


def floor_warning(prevalence: float, unit: Unit = "note") -> str | None:
    if not below_floor(prevalence):
        return None
    return (
        f"In under {percent(PREVALENCE_FLOOR)} of {unit}s: development results may overstate "
        "how many cases are found."
    )


def counts_sentence(counts: Counts, unit: Unit = "note") -> str:
    unanswered = f", and leaves {counts.unanswered:,} unanswered" if counts.unanswered else ""
    return (
        f"Finds {counts.tp:,} of {counted(counts.positives, 'case')}, with "
        f"{counted(counts.fp, 'false alarm')} in {counted(counts.negatives, f'other {unit}')}"
        f"{unanswered}."
    )


def exchange_text(false_alarms_per_miss: float) -> str:
    if false_alarms_per_miss == 0:
        return "Only false alarms count here, yet the clearest cases are still flagged."
    if math.isinf(false_alarms_per_miss):
        return "Only missed cases count here, yet the least likely notes are still cleared."
    if false_alarms_per_miss < 1 / 1.05:
        misses = _about(1 / false_alarms_per_miss, "missed case")
        return f"One false alarm is worth {misses} here."
    return f"One missed case is worth {_about(false_alarms_per_miss, 'false alarm')} here."


def outcome_name(present: bool, call: Call) -> str:
    return "unanswered" if call is None else _OUTCOMES[present, call]


def moves_text(moves: Iterable[tuple[str, str]], unit: Unit = "note") -> str:
    """Such as: 2 notes from missed to found, 1 note from cleared to false alarm."""
    return ", ".join(
        f"{counted(number, unit)} from {before} to {after}"
        for (before, after), number in Counter(moves).most_common()
    )


def word_changes(old: str, new: str) -> list[Change]:
    before, after = _words(old), _words(new)
    matcher = SequenceMatcher(a=[w.strip() for w in before], b=[w.strip() for w in after])
    changes: list[Change] = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        written = "".join(after[new_start:new_end])
        if kind == "equal":
            changes.append(("same", written))
        else:
            changes += [("removed", "".join(before[old_start:old_end])), ("added", written)]
    return [change for change in changes if change[1]]


def _error(share: float) -> str:
    return f"{abs(100 * share):.1f} %"


def _doubt(difference: ErrorDifference) -> str:
    if not difference.significant:
        return ", which could be chance"
    if math.isclose(difference.low, difference.high):  # Resampling saw only one kind of note.
        return ", which is unlikely to be chance"
    least, most = sorted(100 * abs(bound) for bound in (difference.low, difference.high))
    return f" (95 % CI of the difference: {least:.1f}–{most:.1f} points)"


def _words(text: str) -> list[str]:
    """Each with the white space that follows it."""
    return re.findall(r"\S+\s*", text)


def _about(number: float, noun: str) -> str:
    rounded = round(number, 1 if number < 10 else 0)
    return f"about {counted(int(rounded), noun) if rounded.is_integer() else f'{rounded} {noun}s'}"
