"""Reading a model's reply as a belief between 0 and 1, or as no answer."""

import re

from pythia.detectors.harness import AnswerFormat
from pythia.models.messages import Reply

INSTRUCTIONS: dict[AnswerFormat, str] = {
    "yes_no": "Answer Yes or No.",
    "graded": "Answer with one digit: 1 certainly not, 2 probably not, 3 unsure, "
    "4 probably, 5 certainly.",
}

_WORDS = {"yes": 1.0, "present": 1.0, "true": 1.0, "no": 0.0, "absent": 0.0, "false": 0.0}
_MEANINGS: dict[AnswerFormat, dict[str, float]] = {
    "yes_no": _WORDS | {"1": 1.0, "0": 0.0},
    "graded": _WORDS | {str(grade): (grade - 1) / 4 for grade in range(1, 6)},
}
# Only the opening word counts: "0 (COVID-19 negative)" is a no, and "0.9" is no answer.
_OPENING = re.compile(r"[\W_]*(?:answer\W+)?(\d+(?:\.\d+)?|[a-z]+)(?![a-z]|\s*(?:/|or\b)\s*no\b)")


def belief_of(reply: Reply, answer: AnswerFormat) -> float | None:
    """Above one half means present. None means that the reply is not an answer."""
    opening = _OPENING.match(reply.text.lower())
    stated = _MEANINGS[answer].get(opening[1]) if opening else None
    if stated is None or answer == "graded":
        return stated
    weighed = probability_of_yes(reply)
    return stated if weighed is None else weighed


def probability_of_yes(reply: Reply) -> float | None:
    """Yes against No over all their spellings, where the server reported them."""
    mass = {"yes": 0.0, "no": 0.0}
    for token, probability in reply.alternatives.items():
        if (word := token.strip().lower()) in mass:
            mass[word] += probability
    total = mass["yes"] + mass["no"]
    # With little mass on either word, the first token was not the answer (it was "**", say).
    return mass["yes"] / total if total > 0.2 else None
