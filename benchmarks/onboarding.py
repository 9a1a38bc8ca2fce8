"""Fit to hardware with every installed model, beside a random search of the same budget.

    python -m benchmarks.onboarding PATH/notes.csv CONCEPT [--model M]

The ceiling is a third of the start's time. Both searches have the same notes, changes on offer,
rules and iterations; the random one picks blindly. Nominees are scored as they stand, on validation
notes. Timed answers are stored under PYTHIA_HOME and shared by all runs, so running it again
resumes. Leave the machine otherwise idle.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import fmean

import typer

from benchmarks.studies import corpus_in, material_for, resuming_client
from pythia.detectors.evaluation import evaluate
from pythia.notes.corpus import Partition
from pythia.optimize.onboarding.ledger import Goal, Ledger, cost
from pythia.optimize.onboarding.levers import Change
from pythia.optimize.onboarding.meter import Meter
from pythia.optimize.onboarding.method import Onboarding, probed, sampled
from pythia.optimize.search import Search, run_search
from pythia.optimize.trial import Edit
from pythia.progress import Progress
from pythia.stats.comparison import error_difference
from pythia.workflows.studies.plan import StudyChoices

_TIMES_CHEAPER = 3


class RandomSearch(Onboarding):
    def choose(self, search: Search, offer: Sequence[Change], step: int) -> tuple[Change, Edit]:
        return random.Random(step).choice(offer), Edit(text="", author="template")


def main(
    file: Path,
    concept: str,
    model: str | None = None,
    notes: int = 40,
    held_out: int = 50,
    iterations: int = 6,
    seeds: int = 3,
) -> None:
    """`held_out` is the most validation notes of each label."""
    choices = StudyChoices(concepts=(concept,), model=model, shortcuts="off")
    data = material_for(corpus_in(file), choices)
    [seed], rules = data.plan.seeds, data.plan.rules
    development, part = data.task(seed), data.labelled(Partition.VALIDATION, concept)
    of_label = ([n for n in part.notes if part.labels[n.id] is side] for side in (True, False))
    part = replace(part, notes=tuple(note for some in of_label for note in some[:held_out]))

    with resuming_client() as client:
        client.slots.settled = True
        task, meter = sampled(client, development, notes), Meter(client)
        probes, lookups = probed(meter, seed.chat_model, client.server.models())
        print(*lookups, sep="\n", flush=True)

        def searched(method: type[Onboarding], goal: Goal, number: int) -> Ledger:
            known = goal, probes, lookups, fmean(development.truth), number
            [search] = run_search(method(meter, rules, Progress(), *known), [task])
            return Ledger(search.trials, goal=goal)

        start = searched(RandomSearch, Goal(seconds_per_note=1, iterations=0), 0).start
        seconds = cost(start) / _TIMES_CHEAPER / Goal(seconds_per_note=1).ceiling
        results = {"Start": start}
        for number, method in product(range(seeds), (Onboarding, RandomSearch)):
            ledger = searched(method, Goal(seconds_per_note=seconds, iterations=iterations), number)
            results[name := f"{method.__name__}, seed {number}"] = ledger.best
            print(f"\n{name}")
            for each in ledger.trials:
                told = f"{cost(each):.3f} s, M {each.accuracy:.3f}: {each.reason}"
                print(f"  {each.edit.text}: {told}", flush=True)
        scored = evaluate(client, [(each.detector, part) for each in results.values()])

    print(f"\n| On {len(part.notes)} notes | Detector | Seconds | M | Minus the start's (95 %) |")
    for (name, trial), result in zip(results.items(), scored, strict=True):
        # A difference in error is the opposite difference in M.
        gap = error_difference([(scored[0], result)])
        figures = f"{cost(trial):.3f} | {result.counts.weighted_accuracy(0.5):.3f}"
        against = f"{gap.value:+.3f} ({gap.low:+.3f} to {gap.high:+.3f})"
        print(f"| {name} | {trial.detector.title} | {figures} | {against} |")


if __name__ == "__main__":
    typer.run(main)
