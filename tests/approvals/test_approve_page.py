import pytest
from playwright.sync_api import expect

from pythia.detectors.bert.detector import Bert
from pythia.errors import BadInput
from pythia.report.style import METHOD_NAMES
from pythia.settings import Settings, save_settings
from pythia.store import approvals, audit, datasets, studies, validations
from pythia.store.approvals import ReportDetails
from pythia.ui.serving import sign_in
from pythia.workflows.approvals.report import board_report
from pythia.workflows.approvals.signoffs import dossier_of
from pythia.workflows.approvals.status import usable_status
from pythia.workflows.sites.exchange import to_share
from tests.support.browser import running_app, settle, visit
from tests.support.clinic import run_queued_jobs, start
from tests.support.pages import labelled, open_app
from tests.support.scripted_ollama import CHAT_MODEL, ScriptedModel


def sign(app, button, **typed):
    for label, text in ({"Name": "Test Signer", "Role": "Physician"} | typed).items():
        labelled([*app.text_input, *app.text_area], label).set_value(text)
    labelled(app.button, button).click().run()
    assert not app.exception


def test_a_signed_in_person_signs_under_their_address(study, monkeypatch):
    monkeypatch.setattr(sign_in, "signed_in_person", lambda: "signer@example.org")
    app = open_app("approve")
    sign(app, "Approve")
    assert any("write down why" in each.value for each in app.error)

    quoted = max((note.text for note in datasets.notes(study.plan.dataset)), key=len)
    sign(app, "Approve", Reason="A pilot.", Comment=quoted)
    assert "comment holds six consecutive words" in app.error[0].value
    sign(app, "Approve", Comment="Seen by the board.")
    [signed] = approvals.sign_offs()
    assert (signed.account, signed.verified) == ("signer@example.org", True)
    assert audit.trail()[-1].who == "signer@example.org"
    assert "approved" in app.subheader[0].value
    assert app.dataframe[0].value["Comment"][0] == "Seen by the board."
    sign(app, "Retire version 1")
    assert "retired" in app.subheader[0].value


def test_a_changed_model_is_shown_and_can_be_validated_again(study, ollama):
    ollama.models[CHAT_MODEL].digest = "f" * 64
    app = open_app("approve")
    assert "The model has changed" in app.error[0].value
    assert labelled(app.button, "Approve").disabled

    labelled(app.button, "Validate again").click().run()
    run_queued_jobs()
    assert not labelled(app.run().button, "Approve").disabled
    assert any("look 2" in each.value for each in app.warning)


def test_an_unfinished_study_says_what_to_do(dataset, ollama, inline_worker):
    start(dataset.id)
    assert "not been validated" in open_app("approve").info[0].value


def test_presentation_mode_hides_a_pasted_note_and_keeps_a_withheld_answer(study):
    quoted = max((note.text for note in datasets.notes(study.plan.dataset)), key=len)
    approvals.add_report_details(
        study.plan.dataset, study.id, ReportDetails(answers={"setting": quoted}), ""
    )
    app = open_app("approve")
    labelled(app.text_area, "Try it").set_value(quoted)
    labelled(app.button, "Try it").click().run()

    save_settings(Settings(presentation_mode=True))
    assert quoted not in [each.value for each in app.run().text_area]
    labelled(app.text_area, "IRB number").set_value("None needed")
    labelled(app.button, "Save").click().run()
    assert approvals.report_details(study.id).answers == {
        "setting": quoted,
        "irb_number": "None needed",
    }


def test_typed_answers_survive_another_concept_another_page_and_a_refusal(study, page):
    with running_app() as link:
        visit(page, link, "approve")
        form, box = page.get_by_text("Add what only people know"), page.get_by_label("Intended use")
        form.click()
        box.fill("To find the notes of P0003.")
        concept = page.get_by_role("combobox", name="Concept")
        concept.focus()  # Its list would close while the page scrolls or is redrawn.
        settle(page)
        concept.click()
        page.get_by_role("option", name="fever").click()
        settle(page)
        for name in ("Compare", "Approve"):
            page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
            settle(page)
        form.click()
        expect(box).to_have_value("To find the notes of P0003.")

        page.get_by_role("button", name="Save").click()
        settle(page)
        expect(page.get_by_text("holds an id from a note")).to_be_visible()
        box.fill("To find a cohort.")
        page.get_by_role("button", name="Save").click()
        settle(page)
        expect(box).to_have_value("To find a cohort.")
    assert approvals.report_details(study.id).answers == {"intended_use": "To find a cohort."}


@pytest.mark.parametrize("method", ["lexicon", "without_model"])
def test_a_comparator_is_approved_and_reported_like_pythias_own(study, method):
    name = validations.current_look(study.id, "cough")[method].detector.id
    app = open_app("approve", method=method)
    assert "PPV" in app.metric[2].label
    sign(app, "Approve", Reason="It is simpler.")
    assert usable_status(name).label == "version 1, approved"
    assert dossier_of(study, "cough").status.label == "draft"
    summary = board_report(study).decode().partition("<nav>")[0]
    assert f"cough · {METHOD_NAMES[method]}" in summary and "1 of 2 concepts" in summary


def test_the_example_can_be_validated_again_with_the_users_own_model(study, ollama):
    ollama.models["mine:latest"] = ScriptedModel("mine")
    del ollama.models[CHAT_MODEL]
    labelled(open_app("approve").button, "Validate again").click().run()
    run_queued_jobs()
    assert dossier_of(study, "cough").detector.model.name == "mine:latest"


def test_an_outdated_detector_opens_whole_and_is_validated_again(
    released_home, ollama, inline_worker
):
    study = studies.study(released_home["studies"]["weighted"])
    app = open_app("approve", study=study.id, concept="cough")
    assert "version 2" in app.subheader[0].value and "approved" in app.subheader[0].value
    assert "reading rules" in app.error[0].value and labelled(app.button, "Approve").disabled
    assert {"Approved", "Retired", "Rejected"} == set(app.dataframe[0].value["Decision"])

    labelled(app.button, "Validate again").click().run()
    run_queued_jobs()
    assert "draft" in app.run().subheader[0].value and not app.error
    sign(app, "Approve", Reason="As before.")
    assert dossier_of(study, "cough").status.label == "version 3, approved"
    assert "<td>person</td>" in board_report(study).decode()


def test_bert_is_approved_only_where_its_weights_are_and_never_sent(
    study, pythia_home, monkeypatch
):
    monkeypatch.setattr("pythia.detectors.bert.detector.is_installed", lambda: True)
    look = validations.current_look(study.id, "cough")
    settings = {"encoder": "tiny", "used_spans": False, "epochs": 1, "weights": "a" * 64}
    bert = Bert(concept=look.detector.concept, **settings)
    validations.add_results(look, {"bert": look["lexicon"].but(detector=bert)})
    app = open_app("approve", method="bert")
    assert labelled(app.button, "Approve").disabled

    (pythia_home / "bert" / look.dataset / bert.weights).mkdir(parents=True)
    sign(app.run(), "Approve", Reason="A pilot.")
    assert usable_status(bert.id).label == "version 1, approved"
    assert "BERT cannot be read" in board_report(study).decode().partition("<nav>")[0]
    with pytest.raises(BadInput, match="does not go to other sites"):
        to_share(bert.id)
