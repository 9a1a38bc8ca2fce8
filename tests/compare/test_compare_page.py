import pytest

from pythia.detectors.bert.encoders import INSTALL_COMMAND, SMALL_ENCODER
from pythia.ui.compare import bert as bert_section
from pythia.workflows.studies import bert
from tests.support.browser import running_app, settle, visit
from tests.support.clinic import run_queued_jobs, run_study, start
from tests.support.pages import labelled, open_app
from tests.support.results import counted_sample, made_up_results, result_of, spelt_sample
from tests.support.stored_results import store_results


def open_page(section="Verdicts"):
    app = open_app("compare")
    return app if section == "Verdicts" else turn_to(app, section)


def turn_to(app, section):
    app.session_state["section"] = section
    app.run()
    assert not app.exception
    return app


def press(app, label, section="BERT"):
    labelled(app.button, label).click()
    return turn_to(app, section)


def words(app):
    said = [*app.markdown, *app.caption, *app.info, *app.warning, *app.error]
    return " ".join(each.value for each in said).replace("\\", "")


def test_an_unfinished_study_shows_its_progress(dataset, ollama, inline_worker):
    start(dataset.id)
    app = open_page()
    assert "once the study has finished" in words(app)
    assert [button.label for button in app.main.button] == ["Stop"]


def test_verdicts_come_best_first_with_their_counts_and_cautions(study):
    few = counted_sample(3, 97, pythia=(3, 97), lexicon=(1, 97))
    many = counted_sample(20, 80, pythia=(20, 80), lexicon=(20, 80))
    silent = spelt_sample("1" * 50 + "0" * 50, pythia="?" * 50 + "0" * 50, lexicon="0" * 100)
    results = [
        result_of(silent, concept="![x](http://elsewhere.invalid)"),
        result_of(few, concept="shortness_of_breath"),
        result_of(many, concept="cough"),
    ]
    store_results(study, results, {"syncope": "Too few."}, look=2, exploratory=True)
    app = open_page()

    meets, unsure, short = (" ".join(row) for row in app.table[0].value.to_numpy())
    assert all(each in meets for each in ["cough", "Lexicon", "Meets", "exploratory", "look 2"])
    assert all(each in unsure for each in ["shortness of breath", "rare", "3 of 3", "29–100 %"])
    assert "1,400 more notes" in unsure
    assert all(each in short for each in ["Falls short", "50 unanswered", r"\!\[x\]"])
    assert "Left out syncope: Too few." in words(app)


def test_each_section_draws_only_its_own_figures_and_tables(study):
    store_results(study, made_up_results(3))
    app = open_page()
    expected = {
        "Verdicts": (1, 1),
        "Counts": (1, 1),
        "Differences": (1, 1),
        "What decides": (0, 1),
        "In your clinic": (0, 1),
        "Rare concepts": (2, 1),
        "Other studies": (0, 0),
        "BERT": (0, 1),
    }
    for section, drawn in expected.items():
        turn_to(app, section)
        assert (len(app.get("plotly_chart")), len(app.table) + len(app.dataframe)) == drawn, section
    assert set(app.dataframe[0].value["Learnt from"]) == {"Note labels only (no spans)"}


def test_a_real_study_shows_its_parts_its_rewrites_and_its_rivals(study):
    later = run_study(study.plan.dataset, concepts=("cough",), shortcuts="on", max_rewrites=0)
    app = open_page("What decides")
    assert list(app.dataframe[0].value["Look"]) == [2]
    for expected in ("most relevant sentences", "Prompt only", "Without the model"):
        assert expected in words(app)
    assert "Selected" in turn_to(app, "Rewrites").get("plotly_chart")[0].proto.spec
    compared = turn_to(app, "Other studies").table[0].value
    assert [title.split()[-1] for title in compared["Study"]] == [later.id, study.id]


def test_ppv_follows_the_chosen_prevalence(study):
    store_results(study, [result_of(counted_sample(10, 90, pythia=(9, 81), lexicon=(0, 90)))])
    app = open_page("In your clinic")
    app.number_input[0].set_value(10)
    ours, theirs = turn_to(app, "In your clinic").dataframe[0].value["Right when flagged (PPV)"]
    assert (ours[:4], theirs) == ("50 %", "–")


def test_without_the_extra_the_page_gives_the_command(study, monkeypatch):
    monkeypatch.setattr(bert_section, "is_installed", lambda: False)
    assert [code.value for code in open_page("BERT").code] == [INSTALL_COMMAND]


def test_an_encoder_that_cannot_be_had_is_followed_by_an_offer_of_the_small_one(study, monkeypatch):
    pytest.importorskip("transformers", reason="the bert extra is not installed")
    monkeypatch.setattr("pythia.detectors.bert.encoders._download", lambda name: None)
    app = press(open_page("BERT"), "Train BERT")
    run_queued_jobs()
    assert "Bio_ClinicalBERT cannot be had" in words(turn_to(app, "BERT"))
    press(app, "Train the small")
    job = bert.bert_job(study)
    assert job.active
    assert SMALL_ENCODER in job.payload


def test_a_click_on_an_arrow_opens_that_concepts_errors(study, page, outside_requests):
    with running_app() as link:
        visit(page, link, "compare")
        name = page.locator(".js-plotly-plot .textpoint", has_text="fever")
        name.scroll_into_view_if_needed()
        name.hover(force=True)
        page.locator(".hovertext").wait_for()
        name.click(force=True)
        page.get_by_role("heading", name="Errors").wait_for()
        settle(page)
        assert "concept=fever" in page.url
    assert outside_requests == []
