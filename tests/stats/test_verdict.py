import pytest
from hypothesis import given
from hypothesis import strategies as st

from pythia.stats.comparison import best_choice
from pythia.stats.evaluation import BERT, LEXICON, PYTHIA
from pythia.stats.strata import Weights
from pythia.stats.verdict import Outcome, Outlook, Targets, outcome_of, verdict_of
from pythia.store.database import now
from pythia.store.sites import SiteResult
from tests.support.results import counted_sample, result_of


def verdict(positives, negatives, right, target=0.75, clusters=None, **options):
    sample = counted_sample(positives, negatives, clusters, pythia=right)
    return verdict_of(sample[PYTHIA], Targets(sensitivity=target, **options))


@pytest.mark.parametrize(("target", "needed"), [(0.75, 13), (0.8, 17), (0.9, 36)])
def test_a_target_needs_enough_positives_even_with_no_miss(target, needed):
    assert verdict(needed, 50, (needed, 50), target).outcome is Outcome.MEETS
    one_fewer = verdict(needed - 1, 50, (needed - 1, 50), target)
    assert one_fewer.outcome is Outcome.NOT_ENOUGH_EVIDENCE
    assert one_fewer.concerns == ("sensitivity",)


def test_either_rate_can_fall_short_even_when_the_other_is_undefined():
    short = verdict(0, 50, (0, 10))
    assert (short.outcome, short.concerns) == (Outcome.FALLS_SHORT, ("specificity",))
    assert (short.outlook, short.more_notes) == (None, None)


def test_repeated_patients_can_withhold_a_pass():
    clusters = [0, 1, 2, 3] * 5 + list(range(4, 54))
    assert verdict(20, 50, (20, 50), clusters=clusters).outcome is Outcome.NOT_ENOUGH_EVIDENCE


def test_more_notes_allows_for_only_a_quarter_reaching_validation():
    # Ten more positives at 3 in 100 take about 330 validation notes.
    assert verdict(3, 97, (3, 97)).more_notes == 1400


@pytest.mark.parametrize(
    ("positives", "negatives", "right", "outlook"),
    [
        (10, 90, (9, 88), Outlook.WOULD_MEET),
        (10, 90, (5, 88), Outlook.WOULD_FALL_SHORT),
        (8, 92, (6, 90), Outlook.UNLIKELY_TO_SETTLE),
        (1, 400, (1, 400), Outlook.UNLIKELY_TO_SETTLE),
        (0, 50, (0, 50), Outlook.NO_POSITIVES),
        (20, 0, (20, 0), Outlook.NO_NEGATIVES),
    ],
)
def test_the_outlook_says_what_more_labels_would_do(positives, negatives, right, outlook):
    found = verdict(positives, negatives, right)
    assert found.outlook is outlook
    assert bool(found.more_notes) == (outlook in (Outlook.WOULD_MEET, Outlook.WOULD_FALL_SHORT))


@given(st.integers(2, 10), st.integers(0, 2), st.integers(20, 40))
def test_labelling_the_advised_notes_settles_it_if_the_rates_hold(tp, fn, tn):
    before = verdict(tp + fn, 40, (tp, tn))
    if before.more_notes:
        times = 2 + before.more_notes // 4 // (tp + fn + 40)
        after = verdict((tp + fn) * times, 40 * times, (tp * times, tn * times))
        passes = before.outlook is Outlook.WOULD_MEET
        assert after.outcome is (Outcome.MEETS if passes else Outcome.FALLS_SHORT)


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ({"pythia": (8, 80), "lexicon": (8, 80)}, LEXICON),
        ({"pythia": (8, 80), "lexicon": (10, 79)}, LEXICON),
        ({"pythia": (10, 40), "lexicon": (9, 90)}, LEXICON),
        ({"pythia": (8, 80), "lexicon": (9, 60)}, PYTHIA),
        ({"pythia": (0, 90), "lexicon": (0, 90)}, PYTHIA),
        ({"pythia": (8, 80), "lexicon": (5, 80), "bert": (8, 80)}, PYTHIA),
        ({"pythia": (8, 80), "lexicon": (5, 80), "bert": (9, 80)}, BERT),
        ({"pythia": (8, 80)}, PYTHIA),
    ],
)
def test_only_development_notes_decide_the_recommendation(right, expected):
    validation = counted_sample(10, 90, **dict.fromkeys(right, (10, 90)) | {PYTHIA: (0, 0)})
    assert result_of(validation, counted_sample(10, 90, **right)).best_choice == expected


@pytest.mark.parametrize(
    ("lexicon", "weight", "expected"),
    [((9, 90), 0.5, LEXICON), ((9, 90), 0.9, PYTHIA), ((10, 0), 1, PYTHIA)],
)
def test_the_recommendation_heeds_the_weight_but_never_flags_every_note(lexicon, weight, expected):
    sample = counted_sample(10, 90, pythia=(10, 70), lexicon=lexicon)
    assert best_choice({method: each.counts for method, each in sample.items()}, weight) == expected


def test_rates_that_meet_their_targets_can_fall_short_on_ppv_where_the_concept_is_rare():
    sizes = 100, 400, (90, 340)
    assert verdict(*sizes).outcome is verdict(*sizes, ppv=0.5).outcome is Outcome.MEETS
    rare = verdict(*sizes, ppv=0.5, prevalence=0.05)
    assert (rare.outcome, rare.concerns) == (Outcome.FALLS_SHORT, ("ppv",))
    assert rare.ppv.value == pytest.approx(0.24)


def test_no_false_alarm_in_a_few_notes_does_not_settle_ppv():
    few = verdict(20, 40, (20, 40), ppv=0.5, prevalence=0.02)
    assert (few.concerns, few.outlook) == (("ppv",), Outlook.WOULD_MEET)
    assert verdict(100, 200, (100, 200), ppv=0.5, prevalence=0.02).outcome is Outcome.MEETS


def test_a_sample_drawn_by_strata_is_judged_by_its_weights():
    sample = counted_sample(41, 39, pythia=(40, 39))[PYTHIA]
    weights = Weights(rows=[1] * 40 + [100] * 40, heaviest_flagged=1, heaviest_cleared=100)
    assert verdict_of(sample, Targets()).outcome is Outcome.MEETS
    weighted = verdict_of(sample.but(weights=weights), Targets())
    assert weighted.outcome is not Outcome.MEETS
    assert weighted.sensitivity.value == pytest.approx(40 / 140)


@pytest.mark.parametrize("prevalence", [None, 0.02])
def test_counts_sent_between_sites_get_the_verdict_of_their_notes(prevalence):
    rows = counted_sample(100, 100, pythia=(95, 95))[PYTHIA]
    sent, targets = SiteResult.of(rows, 1, now(), False), Targets(ppv=0.7, prevalence=prevalence)
    expected = Outcome.FALLS_SHORT if prevalence else Outcome.MEETS
    assert (
        outcome_of(sent.rates, sent.ppv, targets) is verdict_of(rows, targets).outcome is expected
    )
