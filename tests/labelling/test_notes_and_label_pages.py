"""The Notes and Label pages, as a user works through them."""

from streamlit.testing.v1 import AppTest

from pythia.notes.corpus import Corpus, Note, Side
from pythia.paths import APP_ROOT
from pythia.settings import load_settings, save_settings
from pythia.store import datasets, labels, splits
from pythia.store.splits import SHARED, Split
from pythia.ui.links import page_file
from pythia.workflows.datasets.importing import import_corpus
from pythia.workflows.studies.results import study_results


def opened(page):
    app = AppTest.from_file(APP_ROOT / "pythia" / "ui" / "navigation.py", default_timeout=60)
    return checked(app.switch_page(str(page_file(page))).run())


def checked(app):
    assert not app.exception
    return app


def named(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def press(app, label):
    return checked(named(app.button, label).click().run())


def boxes(app):
    return " ".join(box.proto.body for box in app.get("html"))


def test_an_upload_is_asked_about_corrected_and_only_then_stored():
    file = b"code;text;cough\nA;Dry cough today.;1\nB;Seems well.;maybe\nC;Ankle pain.;0\n"
    app = opened("notes")
    app.file_uploader[0].upload("ward.csv", file, "text/csv").run()
    assert "maybe" in app.warning[0].value
    press(app, "Leave notes with")
    named(app.selectbox, "Note id").set_value("code").run()
    assert not datasets.all_datasets()

    press(app, "Import 3 notes")
    [dataset] = datasets.all_datasets()
    assert labels.labels(dataset.id) == {"cough": {"A": True, "C": False}}
    assert app.dataframe[0].value.iloc[0].tolist() == ["cough", 1, 1, 1, "50 %"]


def test_the_example_warns_of_rare_concepts_and_can_be_given_another():
    app = press(opened("notes"), "Load the full example")
    assert app.dataframe[0].value["Caution"].str.contains("under 5 %").any()
    named(app.selectbox, "New concept").set_value("hypertension")
    press(app, "Add concept")
    named(app.text_area, "Terms").set_value("HTN\n\n high  BP ")
    press(app, "Save")
    [dataset] = datasets.all_datasets()
    assert datasets.concepts(dataset.id)["hypertension"].terms == ("HTN", "high BP")


def test_a_sample_for_validation_alone_is_labelled_and_reviewed_blind():
    notes = tuple(Note(f"N{n}", f"<b>Cough</b> number {n}.") for n in range(3))
    dataset = import_corpus(Corpus(notes, {"cough": {}}), "sample")
    splits.add_split(dataset.id, Split())
    splits.add_sides(dataset.id, Split(), {SHARED: {n.id: Side.VALIDATION for n in notes}})
    app = opened("label")
    assert "&lt;b&gt;<mark" in boxes(app)
    for answer in ("Absent", "Undo", "Present", "Present", "Present"):
        press(app, answer)
    assert labels.labels(dataset.id)["cough"] == {note.id: True for note in notes}

    app.segmented_control[0].set_value("second").run()
    named(app.text_input, "Second reviewer").set_value("a colleague").run()
    press(app, "Absent")
    assert not app.metric
    app.segmented_control[0].set_value("settling").run()
    assert app.dataframe[0].value[["First", "Second"]].values.tolist() == [["present", "absent"]]


def test_presentation_mode_shows_no_note(dataset):
    save_settings(load_settings().but(presentation_mode=True))
    assert not boxes(opened("label"))
    assert not opened("notes").file_uploader


def test_a_correction_is_shown_with_its_effect(study):
    def script(found):
        from pythia.ui.label.corrections import show_corrected_results, wrong_label_form

        wrong_label_form(found.study, "cough", found.result("cough").development.note_ids[0])
        show_corrected_results(found)

    app = AppTest.from_function(script, args=(study_results(study),), default_timeout=60).run()
    assert "Say why" in press(app, "Change the label").error[0].value
    assert not app.dataframe
    app.text_input[0].set_value("Misread")
    press(app, "Change the label")
    assert app.info[0].value.startswith("Corrected to")
    assert "unblinded" in app.subheader[0].value
    found = app.dataframe[0].value.set_index(["Method", "Labels"])["Cases found (sensitivity)"]
    assert found["Pythia", "Original"] != found["Pythia", "Unblinded, 1 changed"]
