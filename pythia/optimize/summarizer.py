"""The Summarizer: the model writes general questions, which code then checks."""

import re
from collections.abc import Sequence

from pythia.detectors.checklist import Question
from pythia.models.messages import Model, ModelClient, Reply
from pythia.notes.catalogue import readable
from pythia.optimize.edits import ADD_QUESTION, with_question
from pythia.optimize.improver import Contrast, text_request
from pythia.optimize.search import Search
from pythia.optimize.specialist import Task
from pythia.optimize.trial import Critique, Edit, Trial

# With the notes in sight a small model is exact, and after two questions turns to their details.
_FROM_NOTES = (
    "Write 2 short, general yes-or-no questions about a note that tell the two groups apart. Each "
    "must suit any note, name no detail of one example, and have under 12 words. "
    "Write only the questions, one a line."
)
# Shown good questions, it splits a concept into parts and look-alikes. Told to, it does not.
_EXAMPLES = (
    "Does the note say that a person fell to the ground?",
    "Does the note name a specific injury caused by a fall?",
    "Does the note say that someone is unsteady or hurt?",
    "Is the note only general advice about falls?",
)
_BY_EXAMPLE = (
    'To find notes on "falls", one might ask:\n{examples}\n\n'
    '{given}Write 4 such questions to find notes on "{name}". Each asks one thing, in at most 12 '
    "words. Write only the questions."
)
_REWORD = (
    "{given}Write 2 yes-or-no questions that ask the same as this one, in other, plain words:\n"
    "{question}\n\n"
    'Each has at most 12 words, and begins with "Does the note" or "Is the note". '
    "Write only the questions."
)
_MOST_QUESTIONS, MOST_TOKENS, _MOST_WORDS = 4, 90, 20
# Without its number, bullet or heading. A line that was cut off has no question mark.
_QUESTION = re.compile(r"^\W*(?:\w{1,3}[.)]|(?:\w+ ?){1,2}:)?[\W\d]*(\w[^\n?]*\?)", re.MULTILINE)
_ABOUT_THE_TASK = re.compile(
    r"\b(Yes|No)\W{1,2}notes?\b|\b([Ll]abell?ed|(first|second) group|notes? (that )?counts?)\b"
)
_FRAME = {"a", "an", "any", "are", "does", "in", "is", "note", "of", "the", "there", "this"}
# Two questions are one if they share this much of their words, each taken by its first letters.
_ALIKE, _STEM = 0.75, 5


def written_questions(
    client: ModelClient, writer: Model, search: Search, contrast: Contrast
) -> list[Trial]:
    """A child for each new question that the model wrote, refused if code objects to it."""
    parent = search.base
    prompts = _prompts(parent, contrast, search.critiques)
    requests = [text_request(writer, each, MOST_TOKENS, search.rounds - 1) for each in prompts]
    [replies] = client.ask([requests])
    written = [
        (text, edit)
        for reply, edit in zip(replies, prompts.values(), strict=True)
        for text in questions_in(reply)
    ]
    if not written:
        return [parent.refused(ADD_QUESTION, "model", "The model's reply held no question")]

    children: list[Trial | None] = []
    asked = (each.text for trial in search.trials for each in trial.detector.questions)
    known = list(map(_stems, {*asked, *_EXAMPLES}))
    for text, edit in written:
        stems = _stems(text)
        if any(len(stems & other) >= _ALIKE * len(stems | other) for other in known):
            continue
        known.append(stems)
        if objection := _objection(search.task, text):
            children.append(parent.refused(ADD_QUESTION, "model", objection))
        else:
            children.append(with_question(parent, Question(text=text, author="model"), edit))
    return list(filter(None, children))


def by_example(name: str, given: str = "") -> str:
    return _BY_EXAMPLE.format(examples="\n".join(_EXAMPLES), given=given, name=name)


def questions_in(reply: Reply) -> list[str]:
    found = _QUESTION.findall(reply.text.replace("*", ""))
    return [" ".join(each.split()) for each in found[:_MOST_QUESTIONS]]


def _prompts(parent: Trial, contrast: Contrast, critiques: Sequence[Critique]) -> dict[str, Edit]:
    """Each with what its writer sees. A critique may mislead, so two are written without it."""
    concept, blind = parent.detector.concept, Edit(text="", author="model")
    informed = blind.but(critiques=tuple(critiques), shown=contrast.shown)
    name, meaning = readable(concept.name), f"{concept.question} {concept.definition}".strip()
    reviewed = f'A reviewer of notes on "{name}" found: {critiques[0].explanation}\n\n'
    defined = f'What "{name}" means here: {meaning}\n\n' if meaning else ""
    heaviest, _ = max(parent.detector.weighed_questions, key=lambda pair: abs(pair[1]))
    return {
        contrast.briefing + _FROM_NOTES: informed,
        by_example(name, reviewed): informed,
        by_example(name, defined): blind,
        _REWORD.format(given=defined, question=heaviest.text): blind,
    }


def _objection(task: Task, text: str) -> str | None:
    if len(text.split()) > _MOST_WORDS:
        return "It is not one short question"
    if _ABOUT_THE_TASK.search(text):
        return "It asks about the labels, not about the note"
    found = task.patient_text_in(text)
    return found and f"It holds {found}"


def _stems(question: str) -> set[str]:
    return {word[:_STEM] for word in re.findall(r"\w+", question.casefold()) if word not in _FRAME}
