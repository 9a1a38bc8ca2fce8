import json

import pytest

from pythia.notes.catalogue import readable
from pythia.workflows import models
from pythia.workflows.example import example_corpus
from tests.support.clinic import naive_reader, note_and_question, run_queued_jobs, sure
from tests.support.pages import labelled, open_app
from tests.support.scripted_ollama import CHAT_MODEL, ScriptedModel


@pytest.fixture
def knowing(ollama):
    """It knows the example's labels."""
    corpus = example_corpus()
    cases = {
        (note.text, f"signs of {readable(name)}?")
        for name, given in corpus.labels.items()
        for note in corpus.notes
        if given.get(note.id)
    }

    def reply(body):
        note, question = note_and_question(body)
        if body.get("format") or not note:
            return naive_reader(body)
        return sure(any(note == text and asked in question for text, asked in cases))

    ollama.reply = reply
    return ollama


def test_each_way_of_answering_is_measured_and_no_users_note_is_sent(knowing, dataset, pythia):
    knowing.models["thinker:latest"] = ScriptedModel("thinker", "always", can_be_begun=True)
    checked = json.loads(pythia("check", "--model", "thinker", "--json").out)
    begun, thinking, *others = checked["results"]
    assert ("begun" in begun["what"], "after thinking" in thinking["what"]) == (True, True)
    assert begun["counts"]["tp"] == begun["counts"]["tn"] >= 24
    assert [each["worked"] for each in others] == [True] * 5
    assert "Visit 70" not in str(knowing.requests)


def test_a_constant_answer_fails(ollama, pythia):
    ollama.reply = lambda body: sure(True)
    ran = pythia("check")
    assert ran.failed
    assert "FAILED  Answering at once" in ran.out
    assert "FAILED  Writing questions" in ran.out
    assert "FAILED  Writing in a set form" in ran.out
    assert "Best number of parallel requests" in ran.out


def test_home_offers_it_and_shows_the_result(knowing, inline_worker, monkeypatch):
    monkeypatch.setattr(models, "PATIENCE_SECONDS", 60)
    app = open_app("home")
    next(button for button in app.button if button.label == "Check").click().run()
    run_queued_jobs()
    assert labelled(app.run().selectbox, "Model to check").value == CHAT_MODEL
    assert sum("[Worked]" in each.value for each in app.markdown) == 6
