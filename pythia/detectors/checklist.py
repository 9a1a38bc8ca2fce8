"""Pythia's own detector: a few yes-or-no questions, weighed beside terms and similarity."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from pythia.detectors import first_format
from pythia.detectors.detector import Detector, Finding, Focus, unwatched
from pythia.detectors.features import SHORT_NOTE, Features, Reading, read
from pythia.detectors.harness import Harness
from pythia.detectors.requests import request_for
from pythia.detectors.scorer import TERMS_AS_THEY_ARE, Scorer, Source, VectorProbe
from pythia.models.messages import Model, ModelClient, Request
from pythia.notes.catalogue import is_known, readable
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note
from pythia.values import Value

# Of all the code from a note's text to its call. tests/detectors/test_golden.py holds it to that.
REVISION = 2
MOST_QUESTIONS = 5

Author = Literal["model", "template", "person"]


class Question(Value):
    text: str
    # Lines that stand before it, such as "Answer No if it was only in the past."
    rules: tuple[str, ...] = ()
    author: Author = "template"
    # Set where the model thinks before it answers. That is slow, so such a question comes last.
    thinking: Harness | None = None

    @property
    def wording(self) -> str:
        return "\n".join((*self.rules, self.text))


class Checklist(Detector):
    REVISION = REVISION

    kind: Literal["prompt"] = "prompt"
    revision: int = REVISION
    # The first asks for the concept itself. The others may count for it or against it.
    questions: tuple[Question, ...] = ()
    model: Model | None = None
    harness: Harness = Harness()
    embedder: Model | None = None
    # With the prefilter, a note that has no term reaches the model only above this similarity.
    similarity_floor: float = 0.0
    # Without a scorer the model's own answer to the first question decides, as in the paper.
    scorer: Scorer | None = None
    weight: float = Field(default=0.5, ge=0, le=1)
    probe: VectorProbe | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_any_format(cls, fields: Any) -> Any:
        return first_format.upgraded(fields) if first_format.is_in(fields) else fields

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.questions and self.model is None:
            raise ValueError("it has questions, but no model to answer them")
        if len(self.scorer.answers) != len(self.questions) if self.scorer else not self.questions:
            raise ValueError("its weights do not match its questions")
        return self

    def hashed_fields(self) -> dict[str, Any]:
        fields = super().hashed_fields()
        return first_format.downgraded(fields) if self.revision == 1 else fields

    @property
    def prompt(self) -> Question:
        """All the questions as one text."""
        return Question(text="\n".join(each.wording for each in self.questions))

    @property
    def weighed_questions(self) -> list[tuple[Question, float]]:
        """Each with the most by which Yes, in place of No, moves a note's log-odds."""
        if self.scorer is None:
            return [(each, float(not number)) for number, each in enumerate(self.questions)]
        scales = zip(self.questions, self.scorer.answers, strict=True)
        return [(each, round(scale.swing, 2)) for each, scale in scales]

    @property
    def sources(self) -> tuple[Source, ...]:
        return self.scorer.sources if self.scorer else (Source.PROMPT,)

    @property
    def basis(self) -> str:
        """What the decision rests on, such as "prompt + terms + similarity"."""
        return " + ".join(self.sources)

    @property
    def cutoff(self) -> float:
        return self.scorer.cutoff(self.weight) if self.scorer else 0.5

    @property
    def models(self) -> tuple[Model, ...]:
        return (self.chat_model,) if Source.PROMPT in self.sources else ()

    @property
    def chat_model(self) -> Model:
        assert self.model is not None, "a checklist with questions has a model"
        return self.model

    @property
    def title(self) -> str:
        return self.chat_model.name if self.models else f"{self.basis}, no model"

    def unfitted(self, **changes: object) -> Self:
        changed = self.but(**changes)
        return changed.but(scorer=None if changed.questions else TERMS_AS_THEY_ARE)

    def harness_of(self, number: int) -> Harness:
        return self.questions[number].thinking or self.harness

    def wording_of(self, number: int = 0) -> str:
        """As the model reads it. The definition goes with the question about the concept itself."""
        question = self.questions[number]
        defined = self.harness.with_definition and (not number or question.thinking)
        return f"{self.concept.definition if defined else ''}\n{question.wording}".lstrip()

    def request(self, excerpt: str, number: int = 0) -> Request:
        harness = self.harness_of(number)
        return request_for(self.chat_model, harness, excerpt, self.wording_of(number))

    def decide(self, features: Features) -> Finding:
        score = self.scorer.score(features) if self.scorer else features.answers[0]
        return Finding(None if score is None else score > self.cutoff, score, features.evidence)

    def predict(self, client: ModelClient, notes: Sequence[Note]) -> list[Finding]:
        return self.predict_together(client, [(self, notes)], unwatched)[0]

    @classmethod
    def predict_together(
        cls, client: ModelClient, work: Sequence[tuple[Self, Sequence[Note]]], focus: Focus
    ) -> list[list[Finding]]:
        return read(client, work, _worth_asking, lambda r: r.detector.decide(r.features), focus)


def draft(concept: Concept, model: Model | None, harness: Harness | None = None) -> Checklist:
    """A detector that has seen no label: the model's answer decides or, with none, the terms."""
    if model is None:
        return Checklist(concept=concept, scorer=TERMS_AS_THEY_ARE)
    questions = (first_question(concept),)
    return Checklist(
        concept=concept, questions=questions, model=model, harness=harness or Harness()
    )


def first_question(concept: Concept) -> Question:
    if concept.question:
        return Question(text=concept.question, author="person")
    name = readable(concept.name)
    if is_known(concept.name):
        return Question(text=f"Is the patient showing signs of {name}?")
    return Question(text=f"Does the note describe {name}?")


def _worth_asking(reading: Reading) -> list[int]:
    """The next questions whose answers could change the call, which is the same as with all."""
    detector, scorer = reading.detector, reading.detector.scorer
    if scorer is None:
        return [number for number in reading.unasked if not number]
    low, high = scorer.bounds(reading.found, reading.answers)
    if None in reading.answers.values() or not low <= detector.cutoff < high:
        return []
    waiting = [number for number in reading.unasked if scorer.answers[number].weight]
    quick = [number for number in waiting if not detector.questions[number].thinking]
    swings = {number: abs(scorer.answers[number].swing) for number in quick}
    deciding = [number for number in quick if 2 * swings[number] > sum(swings.values())]
    # Coming back means reading the text again, which pays only if it is short and seldom needed.
    is_first_of_short = not reading.answers and len(reading.excerpt) <= SHORT_NOTE
    return (is_first_of_short and deciding) or quick or waiting
