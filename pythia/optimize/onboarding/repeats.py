"""Several runs on the same notes: the best of their nominees, and where they disagree."""

from collections.abc import Sequence

from pythia.optimize.onboarding.ledger import Entry, Ledger
from pythia.stats.counts import Call


def best_run(ledgers: Sequence[Ledger]) -> Ledger:
    """Of ended runs, that with the best nominee or, if none has one, the nearest to it."""
    return max(ledgers, key=_standing)


def outcome(ledger: Ledger) -> Entry:
    """An ended run's nominee, or else its nearest."""
    return ledger.nominee or ledger.entries[ledger.nearest or 0]


def flips(ledgers: Sequence[Ledger]) -> dict[str, tuple[Call, ...]]:
    """The onboarding notes on which the nominees differ, with each nominee's call."""
    calls = [each.nominee.score.calls for each in ledgers if each.nominee and each.nominee.score]
    by_note = zip(ledgers[0].note_ids, zip(*calls, strict=True), strict=False)
    return {note: said for note, said in by_note if len(set(said)) > 1}


def _standing(ledger: Ledger) -> tuple[float, ...]:
    entry = outcome(ledger)
    if ledger.nominee and entry.score:
        return 1, entry.score.merit, entry.score.soft, -entry.seconds_per_note
    return 0, -entry.seconds_per_note
