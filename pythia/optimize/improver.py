"""The Improver: the model says why a detector got one note wrong, or what its errors share."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from pythia.detectors.checklist import Checklist
from pythia.detectors.context import Status, find_mentions
from pythia.detectors.detector import Extent
from pythia.detectors.features import (
    SHORT_NOTE,
    Reading,
    parts_of,
    read_without_asking,
    room_for_text,
)
from pythia.detectors.requests import context_of
from pythia.models.answers import about_note
from pythia.models.messages import Message, Model, ModelClient, Reply, Request
from pythia.notes.catalogue import readable
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note
from pythia.optimize.specialist import Task
from pythia.optimize.trial import Cause, Critique, Trial

Form = TypeVar("Form", bound=BaseModel)
_Item = TypeVar("_Item")

# In order of precedence: one plain statement outweighs any number of denials.
_CAUSES = {
    Status.AFFIRMED: Cause.STATED,
    Status.UNCLEAR: Cause.UNCLEAR,
    Status.PAST: Cause.PAST,
    Status.OTHER_PERSON: Cause.OTHER_PERSON,
    Status.HYPOTHETICAL: Cause.HYPOTHETICAL,
    Status.DENIED: Cause.DENIED,
}

# Of each label. At most a third of them are shown, so that the rest can judge what comes of it.
_MOST_SHOWN, _MOST_ERRORS, _SHARE_SHOWN = 6, 2, 3
_SENTENCES_SHOWN, _CHARACTERS_SHOWN = 2, 300
# Asked about one note, a small model names its details. Asked about two groups, it generalises.
_COMPARE = (
    "Compare the two groups as wholes: their kind and what they state. Give no examples. Complete "
    "these two lines, in under 15 words each:\n"
    "Most notes that count ...\nMost of the other notes instead ..."
)


@dataclass(frozen=True)
class Contrast:
    """Some errors, beside notes that were called rightly: some like them, and some at random."""

    mistakes: tuple[Critique, ...]
    shown: tuple[str, ...]
    briefing: str


class Explanation(BaseModel):
    quote: str = Field(max_length=120)
    reason: str = Field(max_length=200)


def cause_of(note: Note, concept: Concept) -> Cause:
    statuses = {mention.status for mention in find_mentions(note.text, concept.terms)}
    return next((_CAUSES[each] for each in _CAUSES if each in statuses), Cause.OTHER_WORDING)


def mistakes_by_cause(task: Task, trial: Trial) -> list[list[Critique]]:
    """Not yet explained. Grouped by direction and cause, with the costliest group first."""
    result, weight = trial.result, trial.detector.weight
    notes, counts = {note.id: note for note in task.notes}, result.counts
    cost_of = {True: weight / counts.positives, False: (1 - weight) / counts.negatives}
    groups: dict[tuple[bool, Cause], list[Critique]] = defaultdict(list)
    for row in result.errors:
        note, missed = notes[result.note_ids[row]], result.truth[row]
        cause = cause_of(note, trial.detector.concept)
        groups[missed, cause].append(Critique(note_id=note.id, missed=missed, cause=cause))
    return sorted(groups.values(), key=lambda group: -cost_of[group[0].missed] * len(group))


def contrast_for(client: ModelClient, task: Task, trial: Trial, seed: int) -> Contrast:
    """The errors are drawn at random, for the very worst are often wrong labels."""
    result, notes = trial.result, {note.id: note for note in task.notes}
    label = dict(zip(result.note_ids, result.truth, strict=True))
    [found] = read_without_asking(client, [(trial.detector, [notes[name] for name in label])])
    readings, draw = dict(zip(label, found, strict=True)), random.Random(seed)
    errors = list(chain(*mistakes_by_cause(task, trial)))
    right = sorted(label.keys() - {each.note_id for each in errors})
    draw.shuffle(errors)
    draw.shuffle(right)

    def some(items: Sequence[_Item], most: int) -> Sequence[_Item]:
        return items[: min(-(-len(items) // _SHARE_SHOWN), most)]

    def likeness(name: str) -> float:
        vector = readings[name].vector
        others = (readings[e.note_id].vector for e in mistakes if e.missed != label[name])
        return max((float(vector @ v) for v in others if len(v) == len(vector)), default=0.0)

    errors = [each for each in errors if readings[each.note_id].found.asked]
    of_label = ([each for each in errors if each.missed is side] for side in (True, False))
    mistakes = [each for its in of_label for each in some(its, _MOST_ERRORS)]
    # Errors and their neighbours alone are so unusual that a small model gets the labels backwards.
    alike = sorted(right, key=likeness, reverse=True)
    in_turns = dict.fromkeys(chain(*zip(right, alike, strict=True)))
    names = [*(each.note_id for each in mistakes), *in_turns]
    yes, no = (some([n for n in names if label[n] is side], _MOST_SHOWN) for side in (True, False))
    listed = ("".join(f"\n- {_in_one_line(readings[n])}" for n in its) for its in (yes, no))
    briefing = 'An expert labelled notes for "{}".\n\nThese count:{}\n\nThese do not:{}\n\n'
    return Contrast(tuple(mistakes), (*yes, *no), briefing.format(readable(task.concept), *listed))


def compared(client: ModelClient, writer: Model, contrast: Contrast) -> list[Critique]:
    """One request, whose finding stands for all the contrast's mistakes."""
    [[reply]] = client.ask([[text_request(writer, contrast.briefing + _COMPARE, 70)]])
    finding = " ".join(reply.text.split())
    if reply.outcome == "cut_off":
        finding = finding[: finding.rfind(".") + 1] or finding
    return [each.but(explanation=finding) for each in contrast.mistakes]


def explained(
    client: ModelClient,
    writer: Model,
    detector: Checklist,
    notes: Sequence[Note],
    mistakes: Sequence[Critique],
) -> list[Critique]:
    """One request for each mistake. `notes` includes those that the mistakes name."""
    by_id = {note.id: note for note in notes}
    [readings] = read_without_asking(client, [(detector, [by_id[m.note_id] for m in mistakes])])
    pairs = list(zip(mistakes, readings, strict=True))
    replies = client.ask([[critique_request(writer, each, m.missed)] for m, each in pairs])
    return [
        mistake.but(explanation=form.reason.strip(), quote=locate(form.quote, reading.note.text))
        if (form := filled(Explanation, reply))
        else mistake
        for (mistake, reading), [reply] in zip(pairs, replies, strict=True)
    ]


def critique_request(writer: Model, reading: Reading, missed: bool) -> Request:
    detector, name = reading.detector, readable(reading.detector.concept.name)
    asked = detector.wording_of() if detector.questions else f"Does the note show {name}?"
    excerpt = _excerpt(reading, missed, room_for_text(writer))
    return explanation_request(writer, excerpt, asked, name, missed)


def explanation_request(
    writer: Model, excerpt: str, asked: str, name: str, missed: bool
) -> Request:
    right, shows, do = ("Yes", "show", "do") if missed else ("No", "suggest", "do not")
    question = (
        f'{asked}\nThe right answer is {right}. Give JSON with "quote": the 2 to 6 words of the '
        f'note that {shows} {name}, and "reason": one sentence of at most 20 words on why they '
        f"{do} count as {name}."
    )
    return form_request(writer, about_note(excerpt, question), Explanation, max_tokens=130)


def locate(quote: str, text: str) -> Extent | None:
    """Where a quote stands in a note, give or take letter case and white space."""
    words = quote.strip(" \n.,;\"'“”…").split()
    found = re.search(r"\s+".join(map(re.escape, words)), text, re.IGNORECASE) if words else None
    return found.span() if found else None


def text_request(model: Model, prompt: str, max_tokens: int, step: int = 0) -> Request:
    """`step` seeds the sampling, so a later round gets a new idea and a replay the same one."""
    return Request(
        model=model,
        messages=(Message(role="user", content=prompt),),
        context=context_of(model),
        max_tokens=max_tokens,
        effort="low" if model.thinking == "always" else "off",
        temperature=0.7 if step else 0.0,
        seed=step,
    )


def form_request(
    model: Model, messages: Sequence[Message], form: type[BaseModel], max_tokens: int, step: int = 0
) -> Request:
    request = text_request(model, "", max_tokens, step)
    return request.but(messages=tuple(messages), json_schema=form.model_json_schema())


def filled(form: type[Form], reply: Reply) -> Form | None:
    # Thinking models are not always held to the schema, and may wrap it in other text.
    text = reply.text[reply.text.find("{") : reply.text.rfind("}") + 1]
    try:
        return form.model_validate_json(text)
    except ValidationError:
        return None


def was_cut_off(text: str, longest: int) -> bool:
    """A schema's limit ends the text in mid-word, and the reply still looks complete."""
    return len(text) >= longest - 1


def _in_one_line(reading: Reading) -> str:
    long = len(reading.note.text) > _CHARACTERS_SHOWN
    return " ".join(reading.passage(_SENTENCES_SHOWN if long else None).split())[:_CHARACTERS_SHOWN]


def _excerpt(reading: Reading, missed: bool, room: int) -> str:
    text, passages = reading.note.text, reading.detector.harness.passages
    if passages and not (missed and len(text) <= SHORT_NOTE):
        # A miss may lie just outside what the detector read.
        text = reading.passage(passages + missed)
    elif len(text) > room:
        text = reading.passage(len(reading.relevant))
    return parts_of(text, room)[0]
