import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar

from pythia.stats.difference import error_difference
from pythia.stats.displacement import Group, by_group, displacements, mean_shift
from pythia.stats.mcnemar import mcnemar
from pythia.stats.means import mean_rates
from pythia.stats.prevalence import below_floor, strata
from pythia.stats.results import Method
from pythia.stats.transfer import transfer_gap
from tests.support.results import counted_sample, made_up_results, result_of, spelt_sample

PAIR = (Method.PYTHIA, Method.LEXICON)


@given(st.integers(0, 80), st.integers(0, 80))
def test_mcnemar_agrees_with_statsmodels(wins, losses):
    sample = spelt_sample(
        "1" * (wins + losses + 2),
        pythia="1" * wins + "0" * losses + "1?",
        lexicon="?" * wins + "1" * losses + "10",
    )
    test = mcnemar(sample, *PAIR)
    assert (test.only_first_right, test.only_second_right) == (wins, losses)
    assert test.p_value == pytest.approx(reference_mcnemar([[1, wins], [losses, 1]]).pvalue)


def test_mcnemar_counts_one_patients_disagreements_as_one_toss():
    sample = counted_sample(12, 0, [0, 1, 2] * 4, pythia=(12, 0), lexicon=(0, 0))
    assert mcnemar(sample, *PAIR).p_value == 0.25


def test_mcnemar_can_look_at_one_kind_of_note():
    sample = counted_sample(10, 10, pythia=(10, 2), lexicon=(2, 10))
    assert not mcnemar(sample, *PAIR).significant
    assert mcnemar(sample, *PAIR, among=True).only_first_right == 8
    assert mcnemar(sample, *PAIR, among=False).significant


@pytest.mark.parametrize(
    ("pythia", "group"),
    [
        ((6, 6), Group.DOMINANT),
        ((5, 6), Group.DOMINANT),
        ((5, 5), Group.DOMINANT),
        ((4, 6), Group.SPECIFICITY_FIRST),
        ((6, 4), Group.SENSITIVITY_FIRST),
        ((4, 5), Group.FRONTIER),
        ((5, 4), Group.FRONTIER),
        ((4, 4), Group.FRONTIER),
    ],
)
def test_the_signs_of_the_changes_give_the_group(pythia, group):
    result = result_of(counted_sample(10, 10, pythia=pythia, lexicon=(5, 5)))
    (move,) = displacements([result], Method.LEXICON)
    assert move.group is group
    assert move.tie == (pythia == (5, 5))
    assert by_group([move])[group] == [move]


def test_a_concept_without_positives_or_without_the_comparator_has_no_displacement():
    samples = [counted_sample(0, 5, pythia=(0, 5), bert=(0, 5)), spelt_sample("10", pythia="10")]
    assert displacements(map(result_of, samples), Method.BERT) == []


def test_means_weigh_concepts_equally_and_skip_undefined_rates():
    samples = [
        counted_sample(2, 10, pythia=(2, 10), lexicon=(1, 10)),
        counted_sample(100, 10, pythia=(50, 10), lexicon=(50, 10)),
        counted_sample(0, 10, pythia=(0, 10), lexicon=(0, 10)),
    ]
    assert mean_rates(samples, Method.PYTHIA).sensitivity == 0.75
    moves = displacements(map(result_of, samples), Method.LEXICON)
    assert mean_shift(moves).sensitivity_change == 0.25


def test_the_transfer_gap_is_development_minus_validation():
    result = result_of(counted_sample(4, 0, pythia=(3, 0)), counted_sample(9, 9, pythia=(9, 9)))
    assert transfer_gap(result, Method.PYTHIA, "sensitivity") == 0.25
    assert transfer_gap(result, Method.PYTHIA, "specificity") is None
    assert transfer_gap(result, Method.BERT, "sensitivity") is None


def test_a_concept_on_an_edge_belongs_to_the_stratum_above():
    results = [result_of(counted_sample(n, 100 - n)) for n in (0, 1, 2, 5, 10, 100)]
    assert [len(stratum.results) for stratum in strata(results)] == [2, 1, 1, 2]
    assert [below_floor(result.prevalence) for result in results] == [True] * 3 + [False] * 3


def test_the_error_difference_is_the_difference_of_mean_errors():
    samples = [result.validation for result in made_up_results(8)]
    difference = error_difference(samples, *PAIR)
    ours, theirs = (mean_rates(samples, method).error for method in PAIR)
    assert difference.value == pytest.approx(ours - theirs)
    assert difference.low < difference.value < difference.high
    assert error_difference(samples, Method.PYTHIA, Method.PROMPT_ONLY) is None


def test_the_error_difference_interval_agrees_with_scipy():
    def statistic(truth, ours, theirs, axis):
        extra = (ours != truth) * 1.0 - (theirs != truth)
        return (extra.mean(axis, where=truth) + extra.mean(axis, where=~truth)) / 2

    sample = counted_sample(60, 140, pythia=(55, 120), lexicon=(40, 130))
    columns = [np.array(each) for each in (sample.truth, *sample.calls.values())]
    expected = bootstrap(columns, statistic, paired=True, method="percentile", random_state=1)
    difference = error_difference([sample], *PAIR)
    assert (difference.low, difference.high) == pytest.approx(
        tuple(expected.confidence_interval), abs=0.01
    )
    assert difference.significant


def test_repeating_a_concept_or_its_notes_adds_no_certainty():
    truth, ours, theirs = "1111100000", "1111000001", "1100000011"
    once = spelt_sample(truth, pythia=ours, lexicon=theirs)
    thrice = spelt_sample(truth * 3, [*range(10)] * 3, pythia=ours * 3, lexicon=theirs * 3)
    expected, found = error_difference([once], *PAIR), error_difference([once, thrice], *PAIR)
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("lead", [0, 4, 5, 6, 9])
def test_a_difference_on_one_kind_of_note_is_called_real_only_where_mcnemar_agrees(lead):
    sample = counted_sample(20, 80, pythia=(20, 80), lexicon=(20, 80 - lead))
    difference, exact = error_difference([sample], *PAIR), mcnemar(sample, *PAIR)
    assert difference.p_value == pytest.approx(exact.p_value, abs=0.015)
    assert difference.significant == exact.significant
