"""Every search's trials, and what people have asked or noted about a study's errors."""

from collections import defaultdict
from collections.abc import Sequence

from pythia.optimize.trial import Critique, Decision, History, Trial
from pythia.store.database import insert, rows, transaction

# A study's own search. Its sweeps, and an onboarding's runs, have names.
MAIN = ""
_ONE_SEARCH = "subject = ? AND concept = ? AND run = ?"


def save(dataset_id: str, subject: str, new: Sequence[Trial], run: str = MAIN) -> None:
    """Of one study or onboarding. They replace any from their first number on, as in a replay."""
    concept = new[0].detector.concept.name
    key = {"dataset": dataset_id, "subject": subject, "concept": concept, "run": run}
    with transaction():
        later = f"DELETE FROM trials WHERE {_ONE_SEARCH} AND number >= ?"
        rows(later, subject, concept, run, new[0].number)
        insert("trials", [key | {"number": t.number, "trial": t.model_dump_json()} for t in new])


def prefer(dataset_id: str, subject: str, trial: Trial) -> None:
    """Make it the history's `chosen`."""
    with transaction():
        known = history(subject, trial.detector.concept.name)
        chosen = trial.but(preference=known.chosen.preference + 1)
        save(dataset_id, subject, [chosen, *known.trials[trial.number + 1 :]])


def history(subject: str, concept: str) -> History:
    return histories(subject, concept, only=MAIN).get(MAIN, History())


def histories(subject: str, concept: str, only: str | None = None) -> dict[str, History]:
    """By run."""
    query = """
        SELECT run, trial FROM trials
        WHERE subject = $1 AND concept = $2 AND ($3::TEXT IS NULL OR run = $3)
        ORDER BY run, number"""
    found = defaultdict(list)
    for run, trial in rows(query, subject, concept, only):
        found[run].append(Trial.model_validate_json(trial))
    return {run: History(tuple(trials)) for run, trials in found.items()}


def last_decisions(study_id: str) -> dict[str, tuple[int, Decision]]:
    """Each concept's latest round, and the controller's word on it."""
    query = """
        SELECT concept, max(round), arg_max(decision, round) FROM (
            SELECT concept, (trial ->> 'round')::INTEGER AS round, trial ->> 'decision' AS decision
            FROM trials WHERE subject = ? AND run = '')
        WHERE decision IS NOT NULL GROUP BY concept"""
    found = rows(query, study_id)
    return {name: (number, Decision.model_validate_json(each)) for name, number, each in found}


def count(subject: str) -> int:
    [(stored,)] = rows("SELECT count(*) FROM trials WHERE subject = ?", subject)
    return int(stored)


def save_critique(study_id: str, concept: str, trial: int, critique: Critique) -> None:
    query = "INSERT OR REPLACE INTO critiques VALUES (?, ?, ?, ?, ?)"
    rows(query, study_id, concept, trial, critique.note_id, critique.model_dump_json())


def critiques(study_id: str, concept: str, trial: int) -> dict[str, Critique]:
    """Those that a person asked for. The loop's own are with the edits that they prompted."""
    query = "SELECT note, critique FROM critiques WHERE study = ? AND concept = ? AND trial = ?"
    found = rows(query, study_id, concept, trial)
    return {note: Critique.model_validate_json(value) for note, value in found}


def mark_error(study_id: str, concept: str, note_id: str, done: bool) -> None:
    adding = "INSERT OR IGNORE INTO errors_done VALUES (?, ?, ?)"
    removing = "DELETE FROM errors_done WHERE study = ? AND concept = ? AND note = ?"
    rows(adding if done else removing, study_id, concept, note_id)


def errors_done(study_id: str, concept: str) -> set[str]:
    query = "SELECT note FROM errors_done WHERE study = ? AND concept = ?"
    return {note for (note,) in rows(query, study_id, concept)}
