"""What `run` and `resume` print."""

from typing import TYPE_CHECKING

from pythia.cli.console import print_json, say

if TYPE_CHECKING:
    from pythia.store.studies import Study


def print_study(study: "Study", as_json: bool) -> None:
    from pythia.report.wording import rate_text, verdict_text
    from pythia.stats.rates import rates_of
    from pythia.stats.results import Method
    from pythia.stats.verdict import verdict_of
    from pythia.workflows.studies.results import study_results
    from pythia.workflows.studies.summary import summary

    totals, found = summary(study), study_results(study)
    if as_json:
        return print_json(totals)
    say(f"Study {study.id} with {totals['model']}: {totals['model_calls']:,} model calls.")
    for result in found.results:
        verdict = verdict_of(result.validation, Method.PYTHIA, study.plan.rules.targets)
        own = totals["concepts"][result.concept]
        say(f"{result.concept}, detector {own['detector']}{' (exploratory)' * own['exploratory']}")
        say(f"  {verdict_text(verdict)}")
        say(" ".join([f"  It rests on {own['rests_on']}.", *own["shortcuts"]]))
        for method in result.methods:
            rates = rates_of(result.validation, method)
            finds, clears = rate_text(rates.sensitivity), rate_text(rates.specificity)
            say(f"  {found.names[method]}: finds {finds}; clears {clears}")
    return None
