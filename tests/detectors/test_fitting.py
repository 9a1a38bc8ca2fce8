import random

import pytest

from pythia.detectors.fitting import fit_calibrations
from pythia.detectors.signals import Signals, Source


def fit_calibration(signals, truth, sources):
    return next(fit_calibrations(signals, truth, sources))


def signals(belief, term=False, similarity=0.5):
    return Signals(belief, True, int(term), int(term), similarity, None)


@pytest.fixture
def five_positives():
    chance = random.Random(0)
    cases = [signals(chance.uniform(0.5, 0.8), True, chance.uniform(0.6, 0.8)) for _ in range(5)]
    rest = [signals(chance.uniform(0.02, 0.2), False, chance.uniform(0.2, 0.5)) for _ in range(80)]
    return cases + rest, [True] * 5 + [False] * 80


def test_a_case_in_other_words_is_found_although_every_known_case_had_a_term(five_positives):
    fit = fit_calibration(*five_positives, set(Source))
    assert fit.score(signals(0.55, False, 0.65)) > fit.cutoff(0.5) > fit.score(signals(0.1))


def test_a_denial_is_cleared_although_no_known_note_had_one(five_positives):
    fit = fit_calibration(*five_positives, set(Source))
    denial = signals(0.6, True, 0.85)._replace(affirmed=0, dismissed=True)
    assert fit.score(denial) < fit.cutoff(0.5)


def test_a_denial_counts_where_the_labels_say_so(five_positives):
    read, truth = five_positives
    denial = signals(0.6, True, 0.85)._replace(affirmed=0, dismissed=True)
    fit = fit_calibration([denial] * 3 + read, [True] * 3 + truth, set(Source))
    assert fit.score(denial) > fit.cutoff(0.5)


def test_a_signal_never_counts_against_the_concept(five_positives):
    read, truth = five_positives
    backwards = [each._replace(similarity=1 - each.similarity) for each in read]
    assert "similarity" not in fit_calibration(backwards, truth, set(Source)).weights


def test_an_unanswered_note_has_no_score(five_positives):
    assert fit_calibration(*five_positives, set(Source)).score(signals(None, True)) is None
