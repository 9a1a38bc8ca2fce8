"""Which model answers the first question best, and how quickly.

    python -m benchmarks.default_model DATA_FOLDER MODEL [MODEL ...] [--notes 100]

Only design sets are read. The error is cross-validated, of the answer alone with a fitted cut-off.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import SUITES
from benchmarks.studies import Meter, resuming_client
from pythia.optimize.search import Rules, run_search
from pythia.optimize.weighted import Weighted
from pythia.workflows.studies.plan import StudyChoices

_DESIGN_SETS = ("drug-reactions", "headache-posts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--notes", type=int, default=100, help="Of each set.")
    given = parser.parse_args()
    rules = Rules(max_rewrites=0)
    print("| model | set | AUC | error | seconds a note |")
    print("|---|---|---|---|---|")
    for model in given.models:
        for name in _DESIGN_SETS:
            choices = StudyChoices(model=model, rules=rules, prompt_only=True)
            [data] = replace(SUITES[name], notes=2 * given.notes).parts(given.data, choices)
            with resuming_client() as client:
                meter = Meter(client)
                method = Weighted(meter, rules, meter)
                [search] = run_search(method, [data.task(data.plan.seeds[0])])
                result, seconds = search.start.result, meter.seconds.total()
            auc = roc_auc_score(result.truth, [each or 0.0 for each in result.scores])
            print(
                f"| {model} | {name} | {auc:.3f} | {1 - result.counts.weighted_accuracy(0.5):.3f} "
                f"| {seconds / len(result.truth):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
