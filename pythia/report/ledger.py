"""An onboarding's ledger as tables of plain text."""

from collections.abc import Sequence

import pandas as pd

from pythia.optimize.onboarding.ledger import Entry, Ledger
from pythia.optimize.onboarding.repeats import flips, outcome
from pythia.report.wording import DASH, percent

_CALLS = {True: "Present", False: "Absent", None: "Unanswered"}


def seconds_text(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def found_and_cleared(entry: Entry) -> str:
    if entry.score is None:
        return f"was stopped after {entry.notes_read} notes"
    counts = entry.score.counts
    return f"finds {counts.tp} of {counts.positives} and clears {counts.tn} of {counts.negatives}"


def fate(entry: Entry, ledger: Ledger) -> str:
    if entry.number == ledger.nominated:
        return "Nominated"
    return "Kept" if entry.kept else "Reverted"


def change_text(entry: Entry) -> str:
    return entry.proposal.change if entry.proposal else "The starting detector"


def ledger_table(ledger: Ledger) -> pd.DataFrame:
    return pd.DataFrame([_row(entry, ledger) for entry in ledger.entries])


def feedback_table(entry: Entry) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Note": each.note_id,
            "Error": "Missed" if each.missed else "False alarm",
            "How the note words it": str(each.cause).capitalize(),
        }
        for each in (entry.score.feedback if entry.score else ())
    )


def repeats_table(ledgers: Sequence[Ledger]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Run": number,
            "Fits": "Yes" if ledger.nominee else "No",
            "Model": outcome(ledger).detector.model.name,
            **_measures(outcome(ledger)),
        }
        for number, ledger in enumerate(ledgers, 1)
    )


def flips_table(ledgers: Sequence[Ledger]) -> pd.DataFrame:
    runs = [f"Run {number}" for number, each in enumerate(ledgers, 1) if each.nominee]
    return pd.DataFrame(
        {"Note": note} | {run: _CALLS[call] for run, call in zip(runs, calls, strict=True)}
        for note, calls in flips(ledgers).items()
    )


def _row(entry: Entry, ledger: Ledger) -> dict[str, object]:
    proposal = entry.proposal
    return {
        "Step": entry.number,
        "Outcome": fate(entry, ledger),
        "Lever": proposal.lever.capitalize() if proposal else DASH,
        "Change": change_text(entry),
        "Chosen by": proposal.chosen_by.capitalize() if proposal else DASH,
        **_measures(entry),
        "Why": entry.reason + f" ({found_and_cleared(entry)})" * (entry.score is None),
        "Hypothesis": (proposal and proposal.hypothesis) or DASH,
        "Expected": (proposal and proposal.expected) or DASH,
    }


def _measures(entry: Entry) -> dict[str, str]:
    time = seconds_text(entry.seconds_per_note)
    if entry.score is None:
        unscored = dict.fromkeys(("Score", "Found", "Cleared"), DASH)
        return {"Time a note": f"about {time}", **unscored}
    counts = entry.score.counts
    return {
        "Time a note": time,
        "Score": percent(entry.score.merit),
        "Found": f"{counts.tp} of {counts.positives}",
        "Cleared": f"{counts.tn} of {counts.negatives}",
    }
