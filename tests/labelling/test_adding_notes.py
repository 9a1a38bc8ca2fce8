"""Adding to a data set that is already split."""

import pytest

from pythia.errors import BadInput
from pythia.notes.corpus import Side
from pythia.notes.reading.reader import Source, read_corpus
from pythia.store import datasets, labels
from pythia.store.reviews import Stage
from pythia.store.splits import SHARED, Split
from pythia.workflows.datasets.adding import add_to_dataset
from pythia.workflows.datasets.splitting import fix_sides, stored_sides
from pythia.workflows.labelling.reviewing import Sitting


def add(dataset, *lines):
    return add_to_dataset(dataset.id, read_corpus([Source("more.csv", "\n".join(lines).encode())]))


def test_new_notes_follow_their_patient_or_twin_and_no_note_moves(dataset):
    before = fix_sides(dataset.id, Split(), ["cough"])[SHARED]
    held, learnt = (
        next(note for note in datasets.notes(dataset.id) if before[note.id] is side)
        for side in (Side.VALIDATION, Side.DEVELOPMENT)
    )
    other = next(
        n for n in datasets.notes(dataset.id) if before[n.id] is Side.VALIDATION and n != held
    )
    added = add(
        dataset,
        "note_id,patient_id,text,COUGH,rash",
        f"again,{held.patient},Back again today.,1,0",
        f"twin,Q1,{held.text.upper()},,1",
        f"bridge,{learnt.patient},{other.text},1,1",
    )
    after = stored_sides(dataset.id)[SHARED]
    assert after == before | {"again": Side.VALIDATION, "twin": Side.VALIDATION}
    assert added.remarks[0] == "Added 2 notes and 3 labels."
    assert "both the development and the validation side: 1" in added.remarks[1]
    assert list(datasets.concepts(dataset.id)) == ["cough", "fever", "rash"]
    assert labels.labels(dataset.id)["cough"]["again"] is True


def test_notes_without_ids_are_added_once(dataset):
    file = ("text,cough", "A new cough today.,1", "All is well now.,0")
    assert [add(dataset, *file).dataset.notes for _ in range(2)] == [82, 82]


def test_a_stored_label_is_kept_and_a_reused_id_stores_nothing(dataset):
    note, stored = datasets.notes(dataset.id)[0], labels.labels(dataset.id)
    row = f"{note.id},{note.text},{int(not stored['cough'][note.id])}"
    assert "says otherwise: 1" in add(dataset, "note_id,text,cough", row).remarks[-1]
    with pytest.raises(BadInput, match="another text under 1 id"):
        add(dataset, "note_id,text,cough", "new,A new note.,1", f"{note.id},Other words.,1")
    assert (datasets.dataset(dataset.id).notes, labels.labels(dataset.id)) == (80, stored)


def test_a_label_that_reviewers_took_away_does_not_come_back(dataset):
    note, cough = datasets.notes(dataset.id)[0], datasets.concepts(dataset.id)["cough"]
    for stage in (Stage.SECOND, Stage.SETTLING):
        Sitting(dataset, cough, stage, "a colleague").answer(note.id, None)
    added = add(dataset, "note_id,text,cough", f"{note.id},{note.text},1")
    assert "says otherwise: 1" in added.remarks[-1]
    assert note.id not in labels.labels(dataset.id)["cough"]
