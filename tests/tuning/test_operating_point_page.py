from pythia.settings import load_settings, save_settings
from pythia.store import validations
from tests.support.clinic import run_queued_jobs, run_study, start
from tests.support.pages import labelled, open_app


def words(app):
    return " ".join(each.value for each in [*app.markdown, *app.caption, *app.info, *app.error])


def test_a_clinician_moves_the_slider_and_validates_the_point(dataset, ollama, inline_worker):
    study = run_study(dataset.id, concepts=("cough",), max_rewrites=0, shortcuts="off")
    asked, app = len(ollama.traffic), open_app("operating_point")
    assert "likely optimistic" in app.get("plotly_chart")[0].proto.spec
    assert "the study's current detector" in words(app)

    app.number_input[0].set_value(10.0)
    prompt_only = labelled(app.toggle, "Prompt only")
    prompt_only.set_value(not prompt_only.value)
    app.segmented_control[0].set_value("Screening").run()
    found, missed, _ = (int(metric.value) for metric in app.metric)
    assert (app.slider[0].value, found + missed) == (0.8, 100)
    assert "worth about 36 false alarms" in words(app)
    assert "probabilit" not in words(app).lower()
    assert "Denies cough." in list(app.dataframe[0].value["evidence"])
    assert len(ollama.traffic) == asked

    save_settings(load_settings().but(presentation_mode=True))
    assert "Against the current detector: " in words(app.run())
    assert not app.dataframe

    labelled(app.button, "Find at least 90 %").click().run()
    assert int(app.metric[0].value) >= 90
    labelled(app.button, "Take look 2").click().run()
    run_queued_jobs()
    assert "the study's current detector" in words(app.run())
    assert validations.current_look(study.id, "cough").detector.weight == app.slider[0].value
    assert labelled(app.selectbox, "Detector").value == (
        validations.current_look(study.id, "cough").detector.id
    )


def test_a_published_study_has_no_slider_but_can_be_edited(dataset, ollama, inline_worker):
    study = run_study(dataset.id, concepts=("cough",), method="published", max_rewrites=0)
    app = open_app("operating_point")
    assert not app.slider
    assert "no cut-off to move" in words(app)

    labelled(app.text_area, "Question 1").set_value("Answer No if cough is negated.\nAny cough?")
    labelled(app.text_area, "Try it").set_value("Denies cough.")
    labelled(app.button, "Try it").click().run()
    assert "**Absent**" in words(app)

    labelled(app.button, "Score this edit").click().run()
    run_queued_jobs()
    labelled(app.run().button, "Choose it").click().run()
    labelled(app.button, "Take look 2").click().run()
    run_queued_jobs()
    current = validations.current_look(study.id, "cough").detector
    assert current.questions[0].rules == ("Answer No if cough is negated.",)


def test_an_unfinished_study_says_what_to_do(dataset, ollama, inline_worker):
    start(dataset.id)
    assert "not finished yet" in words(open_app("operating_point"))
