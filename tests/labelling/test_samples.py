"""A rare concept: a draft finds the cases, and a sample by strata validates the detector later."""

import pytest

from pythia.notes.corpus import Corpus, Note, Partition
from pythia.notes.readers.reader import Source, read_corpus
from pythia.stats.verdict import Outcome, verdict_of
from pythia.store import datasets, labels, splits, validations
from pythia.store.reviews import Stage
from pythia.workflows.corrections import change_label
from pythia.workflows.datasets.concepts import define_concept, label_origins
from pythia.workflows.datasets.imports import add_to_dataset, import_corpus
from pythia.workflows.datasets.split import fix_current_sides
from pythia.workflows.review import Ledger, Sitting
from pythia.workflows.samples import Evidence
from pythia.workflows.sites.validation import _representative
from pythia.workflows.studies.data import StudyData
from tests.support.clinic import run_queued_jobs, run_study
from tests.support.pages import labelled, open_app

pytestmark = pytest.mark.usefixtures("ollama", "inline_worker")
SAID = {0: "Has a dry cough.", 7: "Denies cough."}


def clinic(count, per_patient=1, said=SAID):
    """One note in twenty has a cough."""
    notes = tuple(
        Note(f"N{n:03}", f"Visit {n}. {said.get(n % 20, 'Sleeps well.')}", f"P{n // per_patient}")
        for n in range(count)
    )
    dataset = import_corpus(Corpus(notes, {"cough": {}}), "clinic")
    fix_current_sides(dataset.id, "cough")
    return dataset


def label_all(dataset, stage):
    """At once: a sitting reads the whole ledger for each answer."""
    ledger = Ledger.of(dataset.id, "cough")
    charts = [ledger.charts[chart] for chart in ledger.waiting(stage)]
    given = {name: any(int(n[1:]) % 20 == 0 for n in ids) for ids in charts for name in ids}
    labels.add_labels(dataset.id, {"cough": given}, "someone", "")
    return len(charts)


def evidence(dataset):
    return Evidence.of(dataset.id, Ledger.of(dataset.id, "cough"))


def press(app, label):
    labelled(app.button, label).click().run()
    run_queued_jobs()
    assert not app.run().exception


def test_a_draft_puts_cases_first_that_hold_no_term():
    dataset = clinic(80, said={0: "Keeps barking like a seal."})
    press(open_app("label"), "Let the model")
    ledger = Ledger.of(dataset.id, "cough")
    assert labels.draft_scores(dataset.id, "cough").keys() == set(ledger.on(Partition.DEVELOPMENT))
    chart = Sitting(dataset, ledger.concept, Stage.DEVELOPMENT, "me").next_chart(ledger)
    assert int(chart[1:]) % 20 == 0


def test_a_study_with_no_validation_labels_is_validated_later_on_a_weighted_sample():
    dataset = clinic(600)
    label_all(dataset, Stage.DEVELOPMENT)
    study = run_study(dataset.id, max_rewrites=0)
    assert not validations.looks(dataset.id, "cough")
    assert labelled(open_app("compare").button, "Label a validation sample")

    app = open_app("label", stage="validation")
    press(app, "Draw a sample")
    assert not evidence(dataset).can_validate
    first = label_all(dataset, Stage.VALIDATION)
    press(app.run(), "Validate with")
    [look] = validations.looks(dataset.id, "cough")
    assert len(look.validation.truth) == first < 40
    assert all(sum(r.validation.weights.rows) == pytest.approx(150) for r in look.results.values())
    own, lexicon = look.validation.rates, look["lexicon"].validation.rates
    assert own.ppv.value == lexicon.ppv.value == 1 and own.ppv.low > lexicon.ppv.low
    assert verdict_of(look.validation, study.plan.rules.targets).outcome is not Outcome.MEETS
    assert not evidence(dataset).can_validate

    evidence(dataset).draw_further()
    assert label_all(dataset, Stage.VALIDATION)
    assert len(StudyData.of(study.plan).judged_in(look).notes) == first
    assert not splits.unblindings(dataset.id, "cough")
    change_label(dataset.id, "cough", look.validation.note_ids[0], None, "Misread")
    assert splits.unblindings(dataset.id, "cough")


def test_patients_are_drawn_whole_and_earlier_labels_stand_for_themselves():
    dataset = clinic(600, per_patient=2)
    datasets.save_concepts(dataset.id, [Ledger.of(dataset.id, "cough").concept.but(unit="patient")])
    label_all(dataset, Stage.DEVELOPMENT)
    held_out = Ledger.of(dataset.id, "cough").on(Partition.VALIDATION)
    earlier = next(chart for chart in held_out if int(chart[1:]) % 20)
    change_label(dataset.id, "cough", earlier, False, "From a file")
    run_study(dataset.id, max_rewrites=0)
    evidence(dataset).draw()
    run_queued_jobs()
    label_all(dataset, Stage.VALIDATION)
    evidence(dataset).validate()
    run_queued_jobs()
    [look] = validations.looks(dataset.id, "cough")
    rows = dict(zip(look.validation.note_ids, look.validation.weights.rows, strict=True))
    assert look.validation.unit == "patient" and sum(rows.values()) == pytest.approx(len(held_out))
    assert [rows[n] for n in Ledger.of(dataset.id, "cough").charts[earlier] if n in rows] == [1]


@pytest.fixture
def unvalidated():
    dataset = clinic(400)
    label_all(dataset, Stage.DEVELOPMENT)
    run_study(dataset.id, max_rewrites=0)
    return dataset


def draw_and_label(dataset):
    evidence(dataset).draw()
    run_queued_jobs()
    return label_all(dataset, Stage.VALIDATION)


def test_a_point_chosen_before_any_label_is_the_one_that_is_validated(unvalidated):
    app = open_app("operating_point")
    app.slider[0].set_value(0.8).run()
    press(app, "Use this point")
    assert evidence(unvalidated).detector.weight == 0.8
    draw_and_label(unvalidated)
    evidence(unvalidated).validate()
    run_queued_jobs()
    [look] = validations.looks(unvalidated.id, "cough")
    assert look.detector.id == Ledger.of(unvalidated.id, "cough").sample.detector
    assert look.detector.weight == 0.8
    assert "(weighted)" in str([each.value for each in open_app("compare").markdown])
    version, later = evidence(unvalidated).study.plan.label_version, look.validation.note_ids
    assert sum(label_origins(unvalidated.id, "cough", version, later).values()) == 300 + len(later)


def test_a_sample_is_drawn_again_for_added_notes_and_is_of_one_unit(unvalidated, tmp_path):
    draw_and_label(unvalidated)
    assert not evidence(unvalidated).can_draw
    rows = "".join(f"N{n},P{n},Visit {n}. Sleeps well.\n" for n in range(500, 540))
    (file := tmp_path / "more.csv").write_text(f"note_id,patient_id,text\n{rows}")
    add_to_dataset(unvalidated.id, read_corpus([Source.at(file)]))
    assert draw_and_label(unvalidated)
    assert sum(each.size for each in Ledger.of(unvalidated.id, "cough").sample.strata) == 110
    define_concept(unvalidated.id, "cough", unit="patient")
    assert Ledger.of(unvalidated.id, "cough").sample is None


def test_another_sites_detector_is_judged_on_the_sample_with_its_weights(unvalidated):
    drawn = draw_and_label(unvalidated)
    part = _representative(unvalidated.id, "cough", labels.concept_labels(unvalidated.id, "cough"))
    assert len(part.notes) == drawn and sum(part.weights.rows) == pytest.approx(100)


def test_a_patient_has_no_label_while_unlabelled_notes_could_change_it():
    dataset, given = clinic(40, per_patient=2), {"N000": True, "N002": False}
    labels.add_labels(dataset.id, {"cough": given}, "someone", "")
    define_concept(dataset.id, "cough", unit="patient")
    assert labels.concept_labels(dataset.id, "cough") == {"N000": True, "N001": True}
    define_concept(dataset.id, "cough", least_notes=2)
    assert labels.concept_labels(dataset.id, "cough") == {"N002": False, "N003": False}
    define_concept(dataset.id, "cough", unit="note")
    assert labels.concept_labels(dataset.id, "cough") == given


def test_a_change_of_unit_that_changes_a_scored_label_is_an_unblinding():
    dataset = clinic(400, per_patient=2)
    label_all(dataset, Stage.DEVELOPMENT), label_all(dataset, Stage.VALIDATION)
    labels.add_labels(dataset.id, {"cough": {f"N{n:03}": True for n in range(0, 400, 4)}}, "", "")
    run_study(dataset.id, max_rewrites=0)
    define_concept(dataset.id, "cough", unit="patient")
    assert splits.unblindings(dataset.id, "cough")
