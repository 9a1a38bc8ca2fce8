from pythia.notes.corpus import Partition
from pythia.paths import APP_ROOT
from pythia.report.wording import word_changes
from pythia.store import datasets, jobs, labels, studies, trials
from pythia.workflows.jobs import queue
from pythia.workflows.studies.course import course_of
from pythia.workflows.studies.data import StudyData
from pythia.workflows.studies.mistakes import mistakes_of
from tests.support.clinic import naive_reader, run_queued_jobs, run_study, start
from tests.support.pages import labelled, open_app
from tests.support.scripted_ollama import Scripted


def test_a_new_study_needs_a_model_and_says_where_to_get_one(dataset):
    app = open_app("new_study")
    assert "No model" in app.info[0].value
    assert not app.button


def test_a_new_study_is_estimated_and_started_with_the_choices(dataset, ollama, inline_worker):
    app = open_app("new_study")
    app.multiselect[0].set_value(["fever"])
    app.slider[0].set_value(0.8).run()
    assert any("model calls" in each.value for each in app.markdown)
    labelled(app.button, "Start").click().run()
    [study] = studies.all_studies()
    assert (study.plan.concepts, study.plan.rules.weight) == (["fever"], 0.8)


def test_choices_outlast_a_change_of_page_and_a_target_may_be_100(dataset, ollama, inline_worker):
    app = open_app("new_study")
    labelled(app.number_input, "Target sensitivity").set_value(100.0)
    app.segmented_control[0].set_value("Cohort building").run()
    app.switch_page(str(APP_ROOT / "pages" / "notes.py")).run()
    app.switch_page(str(APP_ROOT / "pages" / "new_study.py")).run()
    labelled(app.button, "Start").click().run()
    rules = studies.all_studies()[0].plan.rules
    assert (rules.targets.sensitivity, rules.targets.ppv, rules.weight) == (1, 0.7, 0.2)


def test_a_question_and_criteria_of_several_lines_are_saved_and_tried(dataset, ollama):
    app = open_app("new_study")
    labelled(app.text_area, "The question").set_value("Cough, not negated?").run()
    labelled(app.text_area, "What counts").set_value("Any cough.\nEven a bark.").run()
    cough = datasets.concepts(dataset.id)["cough"]
    assert (cough.question, cough.definition) == ("Cough, not negated?", "Any cough.\nEven a bark.")
    tried = labelled(app.button, "Try it").click().run().dataframe[0].value
    assert sorted(zip(tried["Label"], tried["The model says"].str[:2], strict=True)) == (
        [("Absent", "No")] * 3 + [("Present", "Ye")] * 3
    )


def test_live_stops_and_resumes_a_study(dataset, ollama, inline_worker):
    study = start(dataset.id, max_rewrites=1)
    app = open_app("live")
    labelled(app.button, "Stop").click().run()
    assert jobs.jobs(study.id)[0].state == "stopped"
    labelled(app.button, "Resume").click().run()
    run_queued_jobs()
    assert "finished" in app.run().success[0].value


def test_live_tells_what_was_learnt_and_replays_it_without_the_model(
    dataset, ollama, inline_worker
):
    study = run_study(dataset.id, concepts=("cough",), prompt_only=True)
    whole, before = course_of(study, "cough"), len(ollama.traffic)
    assert [len(whole.replayed(at)[0].steps) for at in (0, 60)] == [0, 1]

    app = open_app("live")
    told = " ".join(each.value for each in app.markdown).replace("\\", "")
    mended = f"Mended {whole.history.start.result.counts.errors} errors"
    for words in (
        "not negated or a warning?",
        "Written by the model",
        mended,
        "False alarm",
        "deny it",
    ):
        assert words in told
    labelled(app.button, "Replay").click().run()
    assert "Replay" in app.get("progress")[0].proto.text
    assert len(ollama.traffic) == before


def test_errors_are_worked_through_critiqued_and_asked_again(dataset, ollama, inline_worker):
    study = run_study(dataset.id, concepts=("cough",), max_rewrites=0, prompt_only=True)

    def mistakes():
        history = trials.history(study.id, "cough")
        return mistakes_of(study, history, history.start)

    development = StudyData.of(study.plan).on(Partition.DEVELOPMENT, "cough")[1]
    assert all(each.note.id in development and each.critique is None for each in mistakes())

    app = open_app("errors")
    labelled(app.button, "Done, next").click().run()
    assert [each.done for each in mistakes()[:2]] == [True, False]
    assert app.radio[0].value == mistakes()[1].note.id

    ollama.requests.clear()
    for label in ("Ask for a critique", "Ask again"):
        labelled(app.run().button, label).click().run()
        run_queued_jobs()
    assert mistakes()[1].quote in mistakes()[1].note.text
    assert len({body["options"]["seed"] for body in ollama.requests if "format" in body}) == 2


def test_a_correction_stays_with_its_note_while_the_study_moves_on(dataset, ollama, inline_worker):
    def fail_in_round_one(body):
        return (
            Scripted("down", status=503)
            if "An expert labelled" in str(body)
            else naive_reader(body)
        )

    study, ollama.reply = (
        start(dataset.id, concepts=("cough",), prompt_only=True),
        fail_in_round_one,
    )
    run_queued_jobs()
    app = open_app("errors")
    note = app.radio[0].value
    labelled(app.text_input, "Why").set_value("It does describe one.")

    ollama.reply = naive_reader
    queue.resume(jobs.jobs(study.id)[0].id)
    run_queued_jobs()
    assert not trials.history(study.id, "cough").best.result.errors
    labelled(app.button, "Change the label").click().run()
    assert labels.concept_labels(dataset.id, "cough")[note] is True


def test_changes_are_found_word_by_word():
    assert word_changes("Is there a cough?", "Is there any cough? Say so.") == [
        ("same", "Is there "),
        ("removed", "a "),
        ("added", "any "),
        ("same", "cough? "),
        ("added", "Say so."),
    ]
