"""An operating point in a clinician's words. Everything here is plain text."""

import math
from collections import Counter
from collections.abc import Iterable

from pythia.report.wording import counted
from pythia.stats.counts import Call

OPTIMISTIC = "Development notes, cross-validated: likely optimistic."
_OUTCOMES = {
    (True, True): "found",
    (True, False): "missed",
    (False, True): "false alarm",
    (False, False): "cleared",
}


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


def moves_text(moves: Iterable[tuple[str, str]]) -> str:
    """Such as: 2 notes from missed to found, 1 note from cleared to false alarm."""
    return ", ".join(
        f"{counted(number, 'note')} from {before} to {after}"
        for (before, after), number in Counter(moves).most_common()
    )


def _about(number: float, noun: str) -> str:
    rounded = round(number, 1 if number < 10 else 0)
    return f"about {counted(int(rounded), noun) if rounded.is_integer() else f'{rounded} {noun}s'}"
