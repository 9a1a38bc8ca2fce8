"""Made-up study results, seeded, for tests and for looking at figures."""

import random
from itertools import product

from pythia.stats.results import ConceptResult, Method, Sample

THREE_METHODS = (Method.PYTHIA, Method.LEXICON, Method.BERT)
_SITES = ["abdominal", "chest", "joint", "lower back", "neck", "leg", "facial", "shoulder", "hand"]
_SIGNS = ["pain", "swelling", "numbness", "weakness", "stiffness", "rash", "tingling", "tenderness"]
_NAMES = [f"{site} {sign}" for sign, site in product(_SIGNS, _SITES)]
_LETTERS = {"1": True, "0": False, "?": None}


def spelt_sample(truth, clusters=None, **calls):
    """spelt_sample("1100", pythia="1?01"): 1 is present, 0 absent and ? unanswered."""
    return Sample(
        note_ids=tuple(f"note-{number}" for number in range(len(truth))),
        clusters=tuple(clusters or range(len(truth))),
        truth=tuple(_LETTERS[letter] for letter in truth),
        calls={Method(name): tuple(_LETTERS[c] for c in text) for name, text in calls.items()},
    )


def counted_sample(positives, negatives, clusters=None, **right):
    """counted_sample(3, 20, pythia=(3, 19)): each method's notes found and notes cleared."""
    calls = {
        name: ("1" * tp).ljust(positives, "0") + ("0" * tn).ljust(negatives, "1")
        for name, (tp, tn) in right.items()
    }
    return spelt_sample("1" * positives + "0" * negatives, clusters, **calls)


def result_of(validation, development=None, concept="fever"):
    return ConceptResult(
        concept=concept, development=development or validation, validation=validation
    )


def made_up_results(concepts=8, methods=THREE_METHODS, notes=400, seed=0):
    """Up to 72 concepts from 1 % to 30 % prevalence, with the paper's kinds of failure."""
    dice = random.Random(seed)
    return [_result(name, methods, notes, dice) for name in _NAMES[:concepts]]


def _result(concept, methods, notes, dice):
    prevalence = 0.01 * 30 ** dice.random()
    skills = {method: _skill(method, prevalence, dice) for method in methods}
    cut = notes * 3 // 4
    return ConceptResult(
        concept=concept,
        development=_sample(range(cut), prevalence, skills, dice),
        validation=_sample(range(cut, notes), prevalence, skills, dice),
    )


def _skill(method, prevalence, dice):
    if method is Method.BERT:
        return min(0.9, prevalence * 5), dice.uniform(0.9, 1)
    if method is Method.LEXICON:
        flags_every_note = dice.random() < 0.2
        return (1, 0) if flags_every_note else (dice.uniform(0.5, 1), dice.uniform(0.8, 1))
    return dice.uniform(0.7, 1), dice.uniform(0.88, 1)


def _sample(numbers, prevalence, skills, dice):
    positives = max(1, round(prevalence * len(numbers)))
    truth = [place < positives for place in range(len(numbers))]
    dice.shuffle(truth)
    return Sample(
        note_ids=tuple(f"note-{number}" for number in numbers),
        clusters=tuple(numbers),
        truth=tuple(truth),
        calls={
            method: tuple(dice.random() < (found if t else 1 - cleared) for t in truth)
            for method, (found, cleared) in skills.items()
        },
    )
