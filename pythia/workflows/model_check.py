"""Checking a model with each kind of request that a study makes, on the synthetic notes alone."""

import random
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from pythia.detectors.probe import Probe, Way, ways
from pythia.detectors.requests import context_of, request_for
from pythia.errors import ModelUnavailable
from pythia.models import embedder
from pythia.models.answers import INVENTED_NOTES, belief_of
from pythia.models.messages import MemoryAnswers, Reply, Request
from pythia.models.slots import SlotSearch
from pythia.notes.catalogue import concept_for, readable
from pythia.optimize.improver import Explanation, explanation_request, filled, text_request
from pythia.optimize.summarizer import MOST_TOKENS, by_example, questions_in
from pythia.paths import home, whole_file
from pythia.stats.counts import Counts
from pythia.values import Value
from pythia.workflows.example import example_corpus
from pythia.workflows.jobs.queue import Task, enqueue
from pythia.workflows.jobs.run import JobRun
from pythia.workflows.models import ready_model

# Each way of answering gets this many notes or, on a slow computer, this many seconds.
_NOTES, _SECONDS = 48, 60
_WAYS: dict[Way, str] = {
    "direct": "Answering at once",
    "begun": "Answering without thinking, when its answer is begun for it",
    "thinking": "Answering after thinking",
}
_FORMATS = {"probability": "with probabilities", "graded": "from 1 to 5", "yes_no": "Yes or No"}


class Result(Value):
    what: str
    worked: bool
    detail: str
    # For a way of answering.
    counts: Counts | None = None
    seconds_per_note: float | None = None


class ModelCheck(Value):
    model: str
    server: str
    results: tuple[Result, ...]
    parallel_requests: int

    @property
    def usable(self) -> bool:
        """The least that a study needs. Whatever else failed makes it slower or weaker."""
        return any(result.worked and result.counts for result in self.results)


class CheckModel(Task):
    KIND, TITLE = "check", "Checking a model"

    def run(self, run: JobRun) -> None:
        checked = _Checker(run).check()
        with whole_file(_file()) as file:
            file.write(checked.model_dump_json().encode())


def start_check(name: str | None) -> str:
    return enqueue(CheckModel(), name or "", "")


def latest_check() -> ModelCheck | None:
    return ModelCheck.model_validate_json(_file().read_bytes()) if _file().exists() else None


class _Checker:
    def __init__(self, run: JobRun) -> None:
        run.begin("Finding the ways in which the model answers")
        self._run, self._client = run, run.client
        self._probe = ready_model(run.job.subject).probe
        self._model = self._probe.model
        # Nothing is replayed, and a number of requests that is set is measured all the same.
        self._client.store, self._client.slots = MemoryAnswers(), SlotSearch(None)

    def check(self) -> ModelCheck:
        results = [self._accuracy(probe) for probe in ways(self._client, self._model).values()]
        for what, step in {
            "A further question about the same note": self._further_question,
            "Writing questions": self._questions,
            "Writing in a set form": self._form,
            "Refusing a text that is too long": self._too_long,
            "Similarity": self._similarity,
        }.items():
            self._run.begin(what)
            try:
                worked, detail = step()
            except ModelUnavailable as problem:
                worked, detail = False, str(problem)
            results.append(Result(what=what, worked=worked, detail=detail))
        return ModelCheck(
            model=self._model.name,
            server=self._client.server.title,
            results=tuple(results),
            parallel_requests=self._client.slots.best,
        )

    def _accuracy(self, probe: Probe) -> Result:
        self._run.begin(_WAYS[probe.way])
        cases, slots, started = _cases(), self._client.slots, time.monotonic()
        affordable = max(2, round(_SECONDS / max(probe.seconds_per_request, 0.001)))
        truth: list[bool] = []
        beliefs: list[float | None] = []
        while time.monotonic() - started < _SECONDS and not (
            slots.settled and len(truth) >= _NOTES
        ):
            if not (batch := list(islice(cases, min(slots.enough, affordable)))):
                break
            requests = [request_for(probe.model, probe.harness, *asked) for *asked, _ in batch]
            beliefs += [belief_of(reply, probe.harness.answer) for reply in self._ask(*requests)]
            truth += [present for *_, present in batch]
        counts = Counts.of(truth, (None if each is None else each > 0.5 for each in beliefs))
        seconds = (time.monotonic() - started) / len(truth)
        return Result(
            what=f"{_WAYS[probe.way]}, {_FORMATS[probe.harness.expects]}",
            worked=bool(counts.tp + counts.fp and counts.tn + counts.fn)
            and counts.errors < counts.total / 2,
            detail=f"Found {counts.tp} of {counts.positives} cases and cleared {counts.tn} of "
            f"{counts.negatives} others, with {counts.unanswered} unanswered; "
            f"{seconds:.2g} s a note.",
            counts=counts,
            seconds_per_note=seconds,
        )

    def _further_question(self) -> tuple[bool, str]:
        note, harness = f"Visit {time.time():.0f}. {INVENTED_NOTES[2]}", self._probe.harness
        first, further = (
            self._ask(request_for(self._model, harness, note, _question(name)))[0]
            for name in ("fever", "nausea")
        )
        answered = "unanswered" not in (first.outcome, further.outcome)
        return answered, f"{further.seconds:.2g} s, after {first.seconds:.2g} s for the first."

    def _questions(self) -> tuple[bool, str]:
        # Sampled, as in every round after the first.
        [reply] = self._ask(text_request(self._model, by_example("cough"), MOST_TOKENS, step=1))
        count, pace = len(questions_in(reply)), reply.output_tokens / max(reply.seconds, 0.001)
        return count > 0, f"It wrote {count} of 4; {pace:.0f} tokens a second."

    def _form(self) -> tuple[bool, str]:
        note, asked = INVENTED_NOTES[0], _question("cough")
        [reply] = self._ask(explanation_request(self._model, note, asked, "cough", missed=True))
        readable = filled(Explanation, reply) is not None
        return readable, f"Its critique could {'' if readable else 'not '}be read."

    def _too_long(self) -> tuple[bool, str]:
        text = "word " * (self._model.context_limit + 100)
        [reply] = self._ask(request_for(self._model, self._probe.harness, text, _question("cough")))
        if reply.outcome == "too_long":
            return True, f"A note beyond {context_of(self._model):,} tokens is read in parts."
        return False, "The server may cut a long note without saying so: give it a larger context."

    def _similarity(self) -> tuple[bool, str]:
        if (model := embedder.available()) is None:
            return False, "The sentence model is not installed, so studies go without it."
        texts = ["short of breath", "gets short of breath on stairs", "broken ankle"]
        [(breathless, alike, unlike)] = self._client.embed(model, [texts])
        return bool(
            breathless @ alike > breathless @ unlike
        ), f"{model.name} runs in Pythia itself."

    def _ask(self, *requests: Request) -> list[Reply]:
        """A failure here is a finding, and no reason to pause."""
        return list(chain(*self._client.ask([[each.but(probing=True)] for each in requests])))


def _cases() -> Iterator[tuple[str, str, bool]]:
    """Notes, each with a question and its answer: a case and another note in turn."""
    corpus, chance = example_corpus(), random.Random(0)
    symptoms = {
        name: given for name, given in corpus.labels.items() if concept_for(name).definition
    }
    present = True
    for note in chance.sample(corpus.notes, len(corpus.notes)):
        if fitting := [name for name, given in symptoms.items() if given.get(note.id) == present]:
            yield note.text, _question(chance.choice(fitting)), present
            present = not present


def _question(symptom: str) -> str:
    return f"Is the patient showing signs of {readable(symptom)}?"


def _file() -> Path:
    return home() / "check.json"
