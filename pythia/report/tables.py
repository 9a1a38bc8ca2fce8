"""A study's results as tables to show or download. Cells are plain text or numbers."""

from collections.abc import Mapping, Sequence

import pandas as pd

from pythia.report import wording
from pythia.report.style import Names, method_name
from pythia.report.wording import DASH, METRIC_NAMES, percent, points, rate_text
from pythia.stats.bootstrap import paper_intervals
from pythia.stats.displacement import by_group, displacements, mean_shift
from pythia.stats.mcnemar import mcnemar
from pythia.stats.means import mean_of, mean_rates
from pythia.stats.prevalence import strata
from pythia.stats.rates import METRICS, rates_of
from pythia.stats.recommendation import recommended_method
from pythia.stats.results import ConceptResult, Method, Sample, Targets, methods_in
from pythia.stats.transfer import transfer_gap
from pythia.stats.verdict import verdict_of

Results = Sequence[ConceptResult]
Row = dict[str, object]
_NOTES_COMPARED = {None: "All", True: "With the concept", False: "Without it"}


def summary_table(results: Results, targets: Targets, names: Names = None) -> pd.DataFrame:
    """Per concept: the method chosen on development notes, and its verdict on validation notes."""

    def row(result: ConceptResult) -> Row:
        method = recommended_method(result)
        verdict = verdict_of(result.validation, method, targets)
        return {
            "Concept": result.concept,
            "Best choice": method_name(method, names),
            "Verdict": wording.OUTCOME_NAMES[verdict.outcome],
            METRIC_NAMES["sensitivity"]: rate_text(verdict.sensitivity),
            METRIC_NAMES["specificity"]: rate_text(verdict.specificity),
            "How sure": wording.verdict_reason(verdict),
            "Caution": wording.floor_warning(result.prevalence) or "",
        }

    return pd.DataFrame(map(row, results))


def rates_table(results: Results, targets: Targets, names: Names = None) -> pd.DataFrame:
    """Counts, every rate and the verdict of each method, on validation notes."""

    def row(result: ConceptResult, method: Method) -> Row:
        rates = rates_of(result.validation, method)
        verdict = verdict_of(result.validation, method, targets)
        return {
            "Concept": result.concept,
            "Method": method_name(method, names),
            "Verdict": wording.OUTCOME_NAMES[verdict.outcome],
            "Found": rates.counts.tp,
            "Missed": rates.counts.fn,
            "False alarms": rates.counts.fp,
            "Cleared": rates.counts.tn,
            "Unanswered": rates.counts.unanswered,
            METRIC_NAMES["sensitivity"]: rate_text(verdict.sensitivity),
            METRIC_NAMES["specificity"]: rate_text(verdict.specificity),
            "Right when flagged (PPV)": rate_text(rates.ppv),
            "Right when cleared (NPV)": rate_text(rates.npv),
            "Right overall (accuracy)": rate_text(rates.accuracy),
            "F1": wording.estimate_text(rates.f1),
        }

    return pd.DataFrame(row(result, method) for result in results for method in result.methods)


def mcnemar_table(results: Results, comparator: Method, names: Names = None) -> pd.DataFrame:
    """Pythia against the comparator. The p-values are not corrected for the number of rows."""
    ours, theirs = method_name(Method.PYTHIA, names), method_name(comparator, names)

    def row(result: ConceptResult, among: bool | None) -> Row:
        test = mcnemar(result.validation, Method.PYTHIA, comparator, among)
        better = ours if test.only_first_right > test.only_second_right else theirs
        return {
            "Concept": result.concept,
            "Notes": _NOTES_COMPARED[among],
            f"Only {ours} right": test.only_first_right,
            f"Only {theirs} right": test.only_second_right,
            "Reading": f"{better} is right more often" if test.significant else "Could be chance",
            "p (exact McNemar)": wording.p_value_text(test.p_value),
        }

    compared = [result for result in results if comparator in result.methods]
    return pd.DataFrame(row(result, among) for result in compared for among in _NOTES_COMPARED)


def groups_table(results: Results, comparator: Method, names: Names = None) -> pd.DataFrame:
    """The paper's Table 2: each group's means, and the change from the comparator to Pythia."""
    rows = []
    for group, moves in by_group(displacements(results, comparator)).items():
        shift = mean_shift(moves) if moves else None
        row: Row = {
            "Result": wording.GROUP_MEANINGS[group],
            "Group": wording.GROUP_NAMES[group],
            "Concepts": len(moves),
            "Exact ties": sum(move.tie for move in moves),
            "Change in sensitivity": points(shift.sensitivity_change if shift else None),
            "Change in specificity": points(shift.specificity_change if shift else None),
        }
        samples = [move.result.validation for move in moves]
        for method in methods_in(results):
            row |= _means(method_name(method, names), samples, method)
        rows.append(row | {"Which": ", ".join(move.concept for move in moves) or DASH})
    return pd.DataFrame(rows)


def strata_table(results: Results, names: Names = None) -> pd.DataFrame:
    """Mean validation rates by prevalence, and how far Pythia's development rates were above."""
    rows = []
    for stratum in strata(results):
        samples = [result.validation for result in stratum.results]
        row: Row = {
            "Prevalence": wording.stratum_name(stratum),
            "Concepts": len(samples),
            "Validation cases": sum(sum(sample.truth) for sample in samples),
        }
        for method in methods_in(results):
            row |= _means(method_name(method, names), samples, method)
        for metric in METRICS:
            gaps = (transfer_gap(result, Method.PYTHIA, metric) for result in stratum.results)
            heading = f"{method_name(Method.PYTHIA, names)}: {metric}, development minus validation"
            row[heading] = points(mean_of(gaps))
        rows.append(row)
    return pd.DataFrame(rows)


def studies_table(studies: Mapping[str, Results]) -> pd.DataFrame:
    """Pythia in several studies, on the concepts that all share. Choose by development."""
    concepts = [{result.concept for result in results} for results in studies.values()]

    def row(study: str, results: Results) -> Row:
        shared = [result for result in results if all(result.concept in c for c in concepts)]
        development = [result.development for result in shared]
        return {
            "Study": study,
            "Concepts in common": len(shared),
            **_means("Development", development, Method.PYTHIA),
            "Development: mean F1": percent(mean_rates(development, Method.PYTHIA).f1),
            **_means("Validation", [result.validation for result in shared], Method.PYTHIA),
        }

    return pd.DataFrame(row(study, results) for study, results in studies.items())


def paper_intervals_table(results: Results, names: Names = None) -> pd.DataFrame:
    """For export, as numbers: the paper's bootstrap intervals beside those shown elsewhere."""

    def rows(result: ConceptResult, method: Method) -> list[Row]:
        rates = rates_of(result.validation, method)
        return [
            {
                "concept": result.concept,
                "method": method_name(method, names),
                "measure": measure,
                **getattr(rates, measure).model_dump(exclude={"effective_total"}),
                "bootstrap_low": interval[0] if interval else None,
                "bootstrap_high": interval[1] if interval else None,
            }
            for measure, interval in vars(paper_intervals(rates.counts)).items()
        ]

    return pd.DataFrame(
        row for result in results for method in result.methods for row in rows(result, method)
    )


def _means(heading: str, samples: Sequence[Sample], method: Method) -> Row:
    means = mean_rates(samples, method)
    return {f"{heading}: mean {metric}": percent(getattr(means, metric)) for metric in METRICS}
