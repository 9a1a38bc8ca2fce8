"""An onboarding in words, tables and figures, for the page and the command alike."""

import math
from collections.abc import Callable, Sequence

import pandas as pd
import plotly.graph_objects as go

from pythia.detectors.checklist import Checklist
from pythia.optimize.onboarding.ledger import Ledger, cost, flips
from pythia.optimize.trial import Outcome, Trial
from pythia.progress import duration
from pythia.report.figures import canvas
from pythia.report.figures.canvas import Place, Spec
from pythia.report.style import INK, METHOD_COLOURS, SHADE
from pythia.report.wording import DASH, counted, percent, rate_text
from pythia.stats.evaluation import PYTHIA
from pythia.store.validations import Look

_CALLS = {True: "Present", False: "Absent", None: "Unanswered"}
_MARKERS = {
    "Reverted": {"symbol": "x-thin-open", "size": 8, "color": INK, "line": {"width": 2}},
    "Kept": canvas.marker(PYTHIA, 10, hollow=True),
    "Nominated": {"symbol": "star", "size": 17, "color": METHOD_COLOURS[PYTHIA]},
}
_LINE = canvas.stroke(PYTHIA, 2, 0.45)
_HEIGHT = 220
_MOST_TICKS = 7
_SCORE_HEADING = canvas.heading("<b>Score</b> on the onboarding notes", "x")


def seconds_text(seconds: float) -> str:
    return f"{seconds:,.0f} s" if seconds >= 10 else f"{seconds:.2g} s"


def found_and_cleared(trial: Trial) -> str:
    if trial.evaluation is None:
        return f"was stopped after {trial.notes_read} notes"
    counts = trial.result.counts
    return f"finds {counts.tp} of {counts.positives} and clears {counts.tn} of {counts.negatives}"


def fate(trial: Trial, ledger: Ledger) -> str:
    if trial is ledger.nominee:
        return "Nominated"
    return "Kept" if trial.outcome is Outcome.KEPT else "Reverted"


def chosen_by(trial: Trial) -> str:
    return "onboarder" if trial.edit.author == "model" else "code"


def headline(ledger: Ledger, notes: int) -> str:
    seconds, goal = cost(ledger.best), ledger.goal.seconds_per_note
    takes = f"{seconds_text(seconds)} a note, or about {duration(seconds * notes)} for "
    takes += counted(notes, "note")
    if not ledger.nominee:
        return (
            f"No detector fits {seconds_text(goal)} a note. The nearest takes {takes}. "
            "Allow more time, let more things change, or install a smaller model."
        )
    if seconds > goal:
        over = percent(seconds / goal - 1)
        return f"The best detector near your time takes {takes}: {over} longer than you asked."
    return f"The best detector that fits takes {takes}."


def description(ledger: Ledger, notes: int) -> str:
    """The nominee or the nearest, beside the start."""
    best, start = ledger.best, ledger.start
    told = f"{_reading(best.detector)} On the onboarding notes it {found_and_cleared(best)}."
    if best is start:
        return told
    time = duration(cost(start) * notes)
    return f"{told} The starting detector {found_and_cleared(start)}, and would take about {time}."


def spread(ledgers: Sequence[Ledger]) -> str:
    nominees = [each.nominee for each in ledgers if each.nominee]
    told = f"{len(nominees)} of {len(ledgers)} runs found a detector that fits."
    if len(nominees) < 2:
        return told
    scores, seconds = [each.accuracy for each in nominees], list(map(cost, nominees))
    return (
        f"{told} They score {percent(min(scores))} to {percent(max(scores))}, take "
        f"{seconds_text(min(seconds))} to {seconds_text(max(seconds))} a note, and disagree on "
        f"{len(flips(ledgers))} of {len(nominees[0].result.calls)} onboarding notes."
    )


def totals_text(look: Look) -> str:
    rates, which = look.validation.rates, f"look {look.number}{', exploratory' * look.exploratory}"
    return (
        f"On the validation notes ({which}), detector {look.detector.id} finds "
        f"{rate_text(rates.sensitivity)} and clears {rate_text(rates.specificity)}."
    )


def ledger_table(ledger: Ledger) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Step": step,
            "Outcome": fate(each, ledger),
            "Lever": each.edit.lever.capitalize() if step else DASH,
            "Change": each.edit.text,
            "Chosen by": chosen_by(each).capitalize() if step else DASH,
            **_measures(each),
            "Why": each.reason + f" ({found_and_cleared(each)})" * (each.evaluation is None),
            "Hypothesis": each.edit.hypothesis or DASH,
            "Expected": each.edit.expected or DASH,
        }
        for step, each in enumerate(ledger.steps)
    )


def errors_table(trial: Trial) -> pd.DataFrame:
    result = trial.result
    return pd.DataFrame(
        {"Note": result.note_ids[row], "Error": "Missed" if result.truth[row] else "False alarm"}
        for row in result.errors
    )


def repeats_table(ledgers: Sequence[Ledger]) -> pd.DataFrame:
    return pd.DataFrame(
        {"Run": number, "Fits": "Yes" if each.nominee else "No", "Model": each.best.detector.title}
        | _measures(each.best)
        for number, each in enumerate(ledgers, 1)
    )


def flips_table(ledgers: Sequence[Ledger]) -> pd.DataFrame:
    runs = [f"Run {number}" for number, each in enumerate(ledgers, 1) if each.nominee]
    return pd.DataFrame(
        {"Note": note} | {run: _CALLS[call] for run, call in zip(runs, calls, strict=True)}
        for note, calls in flips(ledgers).items()
    )


def steps_figure(ledger: Ledger) -> go.Figure:
    """Score and cost, step by step."""
    goal, (shortest, longest) = ledger.goal, _time_range(ledger)
    left, right = -0.6, goal.iterations + 0.6

    def course(trials: Sequence[Trial], height: Callable[[Trial], float]) -> list[Spec]:
        places = [(ledger.step_of(each), height(each)) for each in trials]
        kept = [at for at, t in zip(places, trials, strict=True) if t.outcome is Outcome.KEPT]
        return [canvas.segments([kept], _LINE), _points(trials, places, ledger)]

    timing = [
        canvas.boxes([((left, goal.ceiling), (right, longest))], SHADE),
        canvas.segments([[(x, goal.seconds_per_note) for x in (left, right)]], canvas.TARGET_LINE),
        *course(ledger.steps, lambda each: max(cost(each), shortest)),
    ]
    traces = course(ledger.scored, lambda each: each.accuracy) + [
        t | {"xaxis": "x2", "yaxis": "y2"} for t in timing
    ]
    ticks = list(range(0, goal.iterations + 1, 1 + goal.iterations // 13))
    steps = canvas.axis("Step", range=[left, right], tickvals=ticks, showgrid=False)
    first, second = canvas.columns(2, gap=0.1)
    return canvas.figure(
        traces + _keys(),
        _HEIGHT,
        xaxis=steps | {"domain": first},
        xaxis2=steps | {"domain": second, "anchor": "y2"},
        yaxis=canvas.rate_axis(lowest=min(each.accuracy for each in ledger.scored)),
        yaxis2=_time_axis("", ledger) | {"anchor": "x2"},
        annotations=[_SCORE_HEADING, canvas.heading("<b>Time</b> for a note", "x2", "y2")],
    )


def trade_off_figure(ledger: Ledger) -> go.Figure:
    """Score against cost, with a line through each trial that scores above every faster one."""
    goal, (shortest, longest) = ledger.goal, _time_range(ledger)
    places = [(max(cost(each), shortest), each.accuracy) for each in ledger.scored]
    unbeaten: list[Place] = []
    for seconds, score in sorted(places, key=lambda at: (at[0], -at[1])):
        if not unbeaten or score > unbeaten[-1][1]:
            unbeaten.append((seconds, score))
    traces = [
        canvas.boxes([((goal.ceiling, -1), (longest, 2))], SHADE),
        canvas.segments([[(goal.seconds_per_note, y) for y in (-1, 2)]], canvas.TARGET_LINE),
        canvas.segments([unbeaten], _LINE | {"shape": "hv"}),
        _points(ledger.scored, places, ledger),
        *_keys(),
        canvas.key("Best score for the time", line=_LINE),
    ]
    return canvas.figure(
        traces,
        _HEIGHT,
        xaxis=_time_axis("Time for a note", ledger),
        yaxis=canvas.rate_axis(lowest=min(each.accuracy for each in ledger.scored)),
        annotations=[_SCORE_HEADING],
    )


def _reading(detector: Checklist) -> str:
    if not detector.models:
        return f"It asks no model, and rests on {detector.basis}."
    harness = detector.harness
    likely = "holds a term" + " or is like the concept" * (detector.embedder is not None)
    skips = harness.prefilter and detector.similarity_floor > -1
    part = counted(harness.passages, "sentence") if harness.passages else "the whole"
    notes = f"each note that {likely}" if skips else "every note"
    notes += " (but for the plainest)" * (harness.skips_denials or harness.skips_statements)
    unaided = ", without the definition" * (not harness.with_definition)
    asks = counted(len(detector.questions), "question")
    return f"It has {detector.title} read {part} of {notes}{unaided}, and asks {asks}."


def _measures(trial: Trial) -> dict[str, str]:
    time = seconds_text(cost(trial))
    if trial.evaluation is None:
        return {
            "Time a note": f"about {time}",
            **dict.fromkeys(("Score", "Found", "Cleared"), DASH),
        }
    counts = trial.result.counts
    return {
        "Time a note": time,
        "Score": percent(trial.accuracy),
        "Found": f"{counts.tp} of {counts.positives}",
        "Cleared": f"{counts.tn} of {counts.negatives}",
    }


def _points(trials: Sequence[Trial], places: Sequence[Place], ledger: Ledger) -> Spec:
    def hover(trial: Trial) -> str:
        return canvas.hover(
            f"{ledger.step_of(trial)}. {trial.edit.text}",
            f"{fate(trial, ledger)}; {found_and_cleared(trial)}",
            f"{seconds_text(cost(trial))} a note",
        )

    looks = [_MARKERS[fate(each, ledger)] for each in trials]
    marker = {name: [look[name] for look in looks] for name in ("symbol", "size", "color")}
    dots = [canvas.Dot(*at, "", hover(each)) for each, at in zip(trials, places, strict=True)]
    return canvas.dots(dots, marker=marker | {"opacity": 1, "line": {"width": 1.5}})


def _keys() -> list[Spec]:
    return [
        *(canvas.key(name, marker=marker) for name, marker in _MARKERS.items()),
        canvas.key("Your time", line=canvas.TARGET_LINE),
        canvas.key("Too slow to nominate", line={"color": SHADE, "width": 14}),
    ]


def _time_range(ledger: Ledger) -> tuple[float, float]:
    times = [ledger.goal.seconds_per_note, ledger.goal.ceiling, *map(cost, ledger.steps)]
    return min(filter(None, times)) / 1.6, max(times) * 1.6


def _time_axis(title: str, ledger: Ledger) -> Spec:
    low, high = map(math.log10, _time_range(ledger))
    digits = (1, 2, 5) if 3 * (high - low) <= _MOST_TICKS else (1,)
    powers = range(math.floor(low), math.ceil(high))
    ticks = [digit * 10.0**power for power in powers for digit in digits]
    labels = list(map(seconds_text, ticks))
    return canvas.axis(title, type="log", range=[low, high], tickvals=ticks, ticktext=labels)
