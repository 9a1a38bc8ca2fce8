"""Validating on a later period or on a site."""

import json

import pandas as pd
import pytest

from pythia import api
from pythia.store import datasets, splits, studies
from tests.support.pages import labelled, open_app

pytestmark = pytest.mark.usefixtures("ollama")


def test_the_command_holds_out_a_later_period(pythia, notes_file):
    run = ["run", notes_file, "--concept", "cough", "--max-rewrites", 0, "--json", "--split"]
    assert "from=YYYY-MM-DD" in pythia(*run, "from=June").err
    ids = json.loads(pythia(*run, "from=2025-10-01").out)["concepts"]["cough"]["validation_ids"]
    assert ids == list(pd.read_csv(notes_file).query("date >= '2025-10-01'").note_id)


def test_the_api_holds_out_a_site_that_is_not_labelled_yet(pythia, notes_file):
    notes = pd.read_csv(notes_file)
    notes["cough"] = notes.cough.where(notes.sex == "F")
    with pytest.warns(UserWarning) as said:
        study = api.run_study(notes, "cough", split="sex=M", max_rewrites=0)
    assert study.results.empty and any("validate it later" in str(each.message) for each in said)


def test_new_study_offers_the_period_and_each_subgroup(dataset, inline_worker):
    app = open_app("new_study")
    labelled(app.selectbox, "Validate on").set_value("from").run()
    assert labelled(app.date_input, "From").value.month > 6
    labelled(app.selectbox, "Validate on").set_value("sex").run()
    labelled(app.selectbox, "Held out").set_value("M").run()
    labelled(app.button, "Start the study").click().run()
    assert [each.plan.split.kind for each in studies.all_studies()] == ["sex=M"]


def test_trying_a_question_keeps_the_chosen_period_blind(notes_file):
    notes = pd.read_csv(notes_file).drop(columns=["cough", "fever"])
    tried = api.try_question(notes, "cough", split="from=2025-07-01")
    assert len(tried) == 6 and set(tried.note_id) <= set(notes.query("date < '2025-07'").note_id)
    [dataset] = datasets.all_datasets()
    assert [each.kind for each in splits.splits(dataset.id)] == ["from=2025-07-01"]


def test_label_offers_the_split_until_it_is_fixed(dataset):
    app = open_app("label")
    labelled(app.selectbox, "Validate on").set_value("sex").run()
    labelled(app.button, "Hold these out").click().run()
    assert splits.splits(dataset.id)[0].kind.startswith("sex=")
    assert "Validate on" not in [each.label for each in app.selectbox]
