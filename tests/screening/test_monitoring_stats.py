import datetime
from functools import cache

import numpy as np
import pytest

from pythia.report.drift import drift_text
from pythia.stats.drift import Batch, Measure, Profile, moves
from pythia.stats.phenotype import Phenotype, Sighting
from pythia.stats.weighted import Reviewed, live_sensitivity


def profile(chance, notes, rate=0.2, length=1000):
    flagged = chance.random(notes) < rate
    scores = np.where(flagged, 0.5, 0) + chance.random(notes) / 2
    return Profile(
        notes=notes,
        flagged=flagged.sum(),
        unanswered=0,
        scores=scores[:500].tolist(),
        lengths=(length * chance.lognormal(0, 0.5, min(notes, 500))).astype(int).tolist(),
    )


def test_unchanged_notes_seldom_raise_a_warning():
    chance = np.random.default_rng(0)
    assert sum(bool(moves(profile(chance, 100), profile(chance, 5000))) for _ in range(300)) <= 15


def test_real_changes_are_named_with_their_direction():
    chance = np.random.default_rng(1)
    validation = profile(chance, 100)
    assert moves(validation, profile(chance, 5000, length=500)) == {Measure.LENGTHS: "down"}
    assert moves(validation, profile(chance, 5000, rate=0.5)) == {
        Measure.FLAG_RATE: "up",
        Measure.SCORES: "up",
    }
    assert moves(validation, profile(chance, 10, rate=1)) is None
    one_patient = validation.but(independence=0.01)
    assert moves(one_patient, profile(chance, 5000, length=500)) == {}


def test_a_month_that_moved_is_named_though_the_whole_did_not():
    some = profile(np.random.default_rng(0), 100)
    months = [Batch("2025-10", some, {}), Batch("2025-11", some, {Measure.LENGTHS: "down"})]
    assert "in November 2025: notes are shorter" in drift_text(some, Batch("", some, {}), months)


def test_each_labelled_note_stands_for_its_share_of_the_run():
    flagged = Reviewed(size=1000, labelled=50, present=45)
    assert live_sensitivity(flagged, Reviewed(size=9000, labelled=100, present=1)).value == (
        pytest.approx(900 / 990)
    )
    none_seen = live_sensitivity(flagged, Reviewed(size=9000, labelled=100, present=0))
    assert (none_seen.value, none_seen.high) == (1, 1)
    assert none_seen.low == pytest.approx(0.73, abs=0.02)
    all_read = live_sensitivity(*(Reviewed(size=10, labelled=10, present=n) for n in (6, 2)))
    assert all_read.low == all_read.high == 0.75
    assert live_sensitivity(flagged, Reviewed(size=9000, labelled=0, present=0)) is None


@pytest.mark.parametrize(("found", "missed"), [(900, 100), (500, 900), (990, 10)])
def test_the_interval_covers_the_true_sensitivity(found, missed):
    chance = np.random.default_rng(2)

    @cache
    def estimate(hits, misses):
        return live_sensitivity(
            Reviewed(size=1000, labelled=50, present=hits),
            Reviewed(size=19_000, labelled=150, present=misses),
        )

    hits = chance.hypergeometric(found, 1000 - found, 50, 200).tolist()
    misses = chance.hypergeometric(missed, 19_000 - missed, 150, 200).tolist()
    estimates, truth = list(map(estimate, hits, misses)), found / (found + missed)
    assert np.mean([each.low <= truth <= each.high for each in estimates]) >= 0.95
    assert np.mean([each.value for each in estimates]) == pytest.approx(truth, abs=0.03)


def day(number):
    return None if number is None else datetime.date(2025, 1, 1) + datetime.timedelta(number)


@pytest.mark.parametrize(
    ("sightings", "within", "outcome", "first"),
    [
        ([("a", 0), ("b", 90)], 90, "met", 90),
        ([("a", 0), ("b", 91)], 90, "not met", None),
        ([("a", 0), ("b", 100), ("a", 150)], 90, "met", 150),
        ([("a", 0), ("a", 1), ("other", 2)], 90, "not met", None),
        ([("a", 0), ("b", 5, False)], 90, "undetermined", None),
        ([("a", 0), ("b", 500, False)], 90, "not met", None),
        ([("a", 0), ("b", None)], 90, "undetermined", None),
        ([("a", 0), ("b", None)], None, "met", None),
    ],
)
def test_two_concepts_within_so_many_days(sightings, within, outcome, first):
    rule = Phenotype(concepts=("a", "b"), at_least=2, within_days=within)
    seen = [Sighting(concept, day(number), *rest) for concept, number, *rest in sightings]
    assert rule.judge(seen) == (outcome, day(first))
