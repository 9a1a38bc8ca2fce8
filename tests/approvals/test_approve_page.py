from pythia.settings import Settings, save_settings
from pythia.store import approvals, audit, datasets
from pythia.store.approvals import Statement
from pythia.ui.approving import signing
from pythia.ui.serving import sign_in
from tests.support.clinic import run_queued_jobs, start
from tests.support.pages import labelled, open_app
from tests.support.scripted_ollama import CHAT_MODEL


def sign(app, button, **typed):
    for label, text in ({"Name": "Test Signer", "Role": "Physician"} | typed).items():
        labelled([*app.text_input, *app.text_area], label).set_value(text)
    labelled(app.button, button).click().run()
    assert not app.exception


def test_a_signed_in_person_signs_under_their_address(study, monkeypatch):
    for module in (sign_in, signing):
        monkeypatch.setattr(module, "signed_in_person", lambda: "signer@example.org")
    app = open_app("approve")
    sign(app, "Approve")
    assert any("write down why" in each.value for each in app.error)

    quoted = max((note.text for note in datasets.notes(study.plan.dataset)), key=len)
    sign(app, "Approve", Reason="A pilot.", Comment=quoted)
    [signed] = approvals.sign_offs()
    assert (signed.account, signed.verified) == ("signer@example.org", True)
    assert audit.trail()[-1].who == "signer@example.org"
    assert "approved" in app.subheader[0].value
    assert app.dataframe[0].value["Comment"][0] == quoted

    save_settings(Settings(presentation_mode=True))
    assert "withheld" in app.run().dataframe[0].value["Comment"][0]
    assert quoted not in [each.value for each in app.text_area]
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
    approvals.add_statement(
        study.plan.dataset, study.id, Statement(answers={"setting": quoted}), ""
    )
    app = open_app("approve")
    labelled(app.text_area, "Try it").set_value(quoted)
    labelled(app.button, "Try it").click().run()

    save_settings(Settings(presentation_mode=True))
    assert quoted not in [each.value for each in app.run().text_area]
    labelled(app.text_area, "IRB number").set_value("None needed")
    labelled(app.button, "Save").click().run()
    assert approvals.statement(study.id).answers == {"setting": quoted, "irb_number": "None needed"}
