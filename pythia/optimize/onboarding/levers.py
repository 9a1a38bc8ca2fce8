"""Every single change that can be made to a detector. No model writes a harness."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import get_args

from pythia.detectors.checklist import Checklist
from pythia.detectors.harness import Harness
from pythia.detectors.layout import sentence_extents
from pythia.detectors.probe import Probe
from pythia.detectors.terms import find_terms
from pythia.models.messages import Effort, Model
from pythia.notes.catalogue import concept_for, readable
from pythia.optimize import edits
from pythia.optimize.specialist import Task, without_model
from pythia.optimize.trial import Critique, Edit, Lever, Trial

WRITE_A_QUESTION = "Write a question from the errors"
USE_NO_MODEL = "Use no model"
_PASSAGES = {2: "2 sentences", 1: "1 sentence", 5: "5 sentences", None: "the whole note"}
_EFFORTS: dict[str, tuple[Effort, ...]] = {
    "never": (),
    "optional": ("off", "low"),
    "always": ("low", "medium", "high"),
}
# Smaller savings are within the noise of timing.
FASTER = 0.9
_MOST_REMEDIES = 2
_MOST_WORDS = 4


@dataclass(frozen=True)
class Change:
    lever: Lever
    text: str
    # A function, where the words are found only once the change has been chosen.
    makes: Trial | Callable[[], Trial]
    saves_time: bool = False

    @property
    def detector(self) -> Checklist | None:
        return self.makes.detector if isinstance(self.makes, Trial) else None


def possible_changes(
    task: Task,
    parent: Trial,
    mistakes: Sequence[Sequence[Critique]],
    probes: Mapping[Model, Probe],
    write_question: Callable[[], Trial],
) -> Iterator[Change]:
    detector = parent.detector

    def change(lever: Lever, text: str, new: Checklist, faster: bool | None = None) -> Change:
        trial = parent.child(Edit(text=text, author="template"), new.unfitted())
        return Change(
            lever, text, trial, not does_no_less(new, detector) if faster is None else faster
        )

    if detector.model is None:
        if detector.embedder:
            yield change(
                Lever.HARNESS, "Use the terms alone", detector.but(embedder=None, probe=None)
            )
        return
    for text, new in _harnesses(task, detector, probes[detector.model].harness):
        yield change(Lever.HARNESS, text, new)
    for model in sorted(probes.keys() - {detector.model}, key=lambda each: speed(probes[each])):
        new = detector.but(
            model=model, harness=detector.harness.answering_as(probes[model].harness)
        )
        faster = speed(probes[model]) < FASTER * speed(probes[detector.model])
        if not any(question.thinking for question in detector.questions):
            yield change(Lever.MODEL, f"Use {model.name}", new, faster)
    if len(task.sources) > 1:
        bare = without_model(detector).but(embedder=task.seed.embedder, probe=task.probe)
        yield change(Lever.MODEL, USE_NO_MODEL, bare, faster=True)
    for trial in edits.without_each_question(parent):
        yield Change(Lever.PROMPT, trial.edit.text, trial, saves_time=True)
    if task.sources and mistakes:
        for trial in filter(None, (edits.remedy(parent, g) for g in mistakes[:_MOST_REMEDIES])):
            yield Change(Lever.PROMPT, trial.edit.text, trial)
        yield Change(Lever.PROMPT, WRITE_A_QUESTION, write_question)
    if rule := _other_words(task):
        first, *further = detector.questions
        if rule not in first.rules:
            new = detector.but(questions=(first.but(rules=(*first.rules, rule)), *further))
            yield change(Lever.PROMPT, f"Add the rule: {rule}", new, faster=False)


def speed(probe: Probe) -> float:
    """Seconds for a text of 1,000 characters."""
    return probe.seconds_per_request + 1000 * probe.seconds_per_character


def does_no_less(one: Checklist, other: Checklist) -> bool:
    """Whether `one` puts at least as much work to the same model, and so cannot be faster."""
    pairs = zip(_work(one), _work(other), strict=True)
    return one.model == other.model and all(mine >= theirs for mine, theirs in pairs)


def _work(detector: Checklist) -> tuple[float, ...]:
    harness = detector.harness
    return (
        len(detector.questions),
        harness.passages or float("inf"),
        not harness.prefilter,
        harness.with_definition,
        detector.embedder is not None,
        harness.answer_tokens,
        get_args(Effort).index(harness.effort),
    )


def _harnesses(task: Task, detector: Checklist, probed: Harness) -> Iterator[tuple[str, Checklist]]:
    now, embedder = detector.harness, task.seed.embedder
    yes_no_tokens = (probed if probed.answer == "yes_no" else Harness()).answer_tokens
    efforts = _EFFORTS[detector.chat_model.thinking]
    sentences = median(len(sentence_extents(note.text)) for note in task.notes)
    passages = {count: words for count, words in _PASSAGES.items() if (count or 0) < sentences}
    harnesses = {
        **{f"Read {words}": now.but(passages=count) for count, words in passages.items()},
        "Answer Yes or No": now.but(answer="yes_no", answer_tokens=yes_no_tokens),
        "Answer from 1 to 5": now.but(answer="graded", answer_tokens=Harness().answer_tokens),
        **{f"Thinking: {each}": now.but(effort=each, begun=False) for each in efforts},
    }
    if definition := detector.concept.definition:
        harnesses["Show the definition"] = now.but(with_definition=True)
        # A clinician's own words always reach the model.
        if definition == concept_for(detector.concept.name).definition:
            harnesses["Leave out the definition"] = now.but(with_definition=False)
    yield from ((text, detector.but(harness=new)) for text, new in harnesses.items() if new != now)
    # Embedding a long note can cost more than asking about a sentence of it.
    prefilters = {
        (True, embedder): "Skip unlikely notes",
        (True, None): "Skip notes that have no term",
        (False, embedder): "Ask about every note",
    }
    for (prefilter, using), text in prefilters.items():
        if (prefilter, using) != (now.prefilter, detector.embedder):
            harness, probe = now.but(prefilter=prefilter), using and detector.probe
            yield text, detector.but(harness=harness, embedder=using, probe=probe)


def _other_words(task: Task) -> str:
    """A rule with the catalogue's words for the concept that these notes use most."""
    name = readable(task.concept)
    uses = {
        term: sum(bool(find_terms(note.text, (term,))) for note in task.notes)
        for term in concept_for(task.concept).terms
        if term.casefold() != name.casefold()
    }
    words = sorted(filter(uses.get, uses), key=lambda term: -uses[term])[:_MOST_WORDS]
    return f"Other words for {name}: {'; '.join(words)}." if words else ""
