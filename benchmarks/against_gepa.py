"""The loop against GEPA, with the same model, the same notes and the same model time.

    pip install gepa
    python -m benchmarks.against_gepa DATA_FOLDER SUITE [SUITE ...] [--model M] [--rewrites N]

GEPA starts from the first question, maximises M(0.5), and has the time that Pythia's start and
rounds took. It reads the same passages. Its prompt stands before the note, where the server need
read it only once, and its best prompt gets a cut-off fitted on its validation set. A stored answer
is charged what it first cost, so running it again resumes.
"""

import argparse
import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import gepa

from benchmarks.accuracy import SUITES, Row, apart, show
from benchmarks.studies import Meter, resuming_client, study
from pythia.detectors.checklist import Checklist
from pythia.detectors.detector import Finding
from pythia.detectors.evaluation import LabelledNotes
from pythia.detectors.features import Features, read_without_asking
from pythia.detectors.requests import request_for
from pythia.detectors.scorer import Source, fit_scorer
from pythia.models.answers import belief_of
from pythia.models.messages import Message
from pythia.notes.corpus import Partition
from pythia.optimize.improver import text_request
from pythia.optimize.search import Rules
from pythia.stats.evaluation import PYTHIA, SEED, Evaluation
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.plan import StudyChoices

# GEPA scores each promising prompt on all its validation set, so a small one leaves it more tries.
_VALIDATION_PER_LABEL = 30
_REFLECTION_TOKENS = 400


@dataclass
class Adapter:
    """An example is the position of a note."""

    meter: Meter
    start: Checklist
    part: LabelledNotes
    reflections: int = 0
    propose_new_texts = None

    def __post_init__(self) -> None:
        [readings] = read_without_asking(self.meter, [(self.start, self.part.notes)])
        self.excerpts = [each.excerpt for each in readings]
        self.truth = [self.part.labels[note.id] for note in self.part.notes]

    def balanced_sets(self) -> tuple[list[int], list[int]]:
        """To train and to validate on, with both labels equally often: accuracy is then M(0.5)."""
        places = random.Random(0).sample(range(len(self.truth)), len(self.truth))
        partitions = (
            [at for at in places if self.truth[at] is partition] for partition in (True, False)
        )
        rare, common = sorted(partitions, key=len)
        held = min(_VALIDATION_PER_LABEL, len(rare) * 2 // 3)
        training = [at for pair in zip(cycle(rare[held:]), common[held:]) for at in pair]
        return training, rare[:held] + common[:held]

    def beliefs(self, prompt: str, places) -> list[float | None]:
        model, harness = self.start.chat_model, self.start.harness
        plain = [request_for(model, harness, self.excerpts[at], "") for at in places]
        system = Message(role="system", content=f"{plain[0].messages[0].content}\n\n{prompt}")
        replies = self.meter.ask([[e.but(messages=(system, *e.messages[1:]))] for e in plain])
        return [belief_of(reply, harness.answer) for [reply] in replies]

    def evaluate(self, batch, candidate, capture_traces=False):
        calls = [b if b is None else b > 0.5 for b in self.beliefs(candidate["prompt"], batch)]
        scores = [float(call == self.truth[at]) for at, call in zip(batch, calls, strict=True)]
        return gepa.EvaluationBatch(calls, scores, list(batch) if capture_traces else None)

    def make_reflective_dataset(self, candidate, evaluated, components):
        return {
            "prompt": [
                {
                    "Inputs": self.excerpts[at],
                    "Generated Outputs": "Yes" if call else "No",
                    "Feedback": f"The right answer is {'Yes' if self.truth[at] else 'No'}.",
                }
                for at, call in zip(evaluated.trajectories, evaluated.outputs, strict=True)
            ]
        }

    def reflect(self, prompt: str) -> str:
        self.reflections += 1
        request = text_request(self.start.chat_model, prompt, _REFLECTION_TOKENS)
        return self.meter.ask([[request.but(temperature=0.7, seed=self.reflections)]])[0][0].text

    def features(self, prompt: str, places) -> list[Features]:
        return [Features(answers=(each,)) for each in self.beliefs(prompt, places)]


def by_gepa(meter: Meter, data: StudyData, start: Checklist, seconds: float) -> Evaluation:
    development, held_out = (
        Adapter(meter, start, data.labelled(partition, start.concept.name))
        for partition in (Partition.DEVELOPMENT, Partition.VALIDATION)
    )
    trainset, valset = development.balanced_sets()
    found = gepa.optimize(
        {"prompt": start.wording_of()},
        trainset=trainset,
        valset=valset,
        adapter=development,
        reflection_lm=development.reflect,
        stop_callbacks=lambda state: meter.seconds.total() >= seconds,
        max_metric_calls=5_000,
    )
    prompt = found.best_candidate["prompt"]
    spent = f"{meter.seconds.total():.0f} s of {seconds:.0f}"
    print(f"GEPA, after {development.reflections} rewrites and {spent}: {prompt!r}", flush=True)
    truth = [development.truth[at] for at in valset]
    scorer = fit_scorer(development.features(prompt, valset), truth, {Source.PROMPT}, 1)
    scores = map(scorer.score, held_out.features(prompt, range(len(held_out.truth))))
    findings = [Finding(s if s is None else s > scorer.cutoff(0.5), s) for s in scores]
    return held_out.part.evaluation(start.concept, findings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("suites", choices=SUITES, nargs="+")
    parser.add_argument("--model")
    parser.add_argument("--rewrites", type=int, default=Rules().max_rewrites)
    given = parser.parse_args()
    choices = StudyChoices(model=given.model, rules=Rules(max_rewrites=given.rewrites))
    rows: dict[str, Row] = defaultdict(list)
    for number, name in enumerate(given.suites):
        data = SUITES[name].parts(given.data, choices)[0]
        with resuming_client() as client:
            found = study(meter := Meter(client), data)
            seconds = (meter.seconds["start"] + meter.seconds["rounds"]) / len(found)
            for results in found:
                rival = by_gepa(Meter(client), data, results[SEED].detector, seconds)
                rows[PYTHIA].append(apart(results[PYTHIA].validation, number))
                rows["GEPA"].append(apart(rival, number))
                rows[SEED].append(apart(results[SEED].validation, number))
    show(rows)


if __name__ == "__main__":
    main()
