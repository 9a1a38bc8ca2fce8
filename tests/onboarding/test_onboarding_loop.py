import json
from dataclasses import replace

import pytest

from pythia.detectors.scorer import Source
from pythia.errors import ModelUnavailable
from pythia.models.answers import INVENTED_NOTES
from pythia.models.messages import MemoryAnswers
from pythia.notes.catalogue import concept_for
from pythia.optimize.onboarding.ledger import Goal, Ledger, best_run, cost, flips
from pythia.optimize.onboarding.meter import Meter
from pythia.optimize.onboarding.method import Onboarding, probed, sampled
from pythia.optimize.search import Rules, run_search
from pythia.optimize.trial import Lever
from pythia.progress import Progress
from pythia.workflows.models import model_client
from tests.support.clinic import note_and_question
from tests.support.scripted_ollama import CHAT_MODEL, Scripted
from tests.support.search import EVERYTHING, task_of
from tests.support.timed_models import (
    SMALL_MODEL,
    changes_offered,
    idea,
    model_of,
    reader_and_onboarder,
)

SAID = [("Has a dry cough. Coughing all day.", True), ("Denies cough.", False)]
PADDING = "The ankle is healing and the dressing was changed by the nurse. " * 8
COUGH = concept_for("cough")


def onboard(seconds, store=None, sources=(Source.PROMPT,), concept=COUGH, **goal):
    client = model_client(answers=store, slots=1)
    texts = [f"{SAID[n % 2][0]} Visit {n}. {PADDING}" for n in range(20)]
    task = task_of(client, texts, [SAID[n % 2][1] for n in range(20)], sources, concept)
    meter, start = Meter(client), client.server.model(CHAT_MODEL)
    probes, lookups = probed(meter, start, client.server.models())
    seed = task.seed.but(model=start, harness=probes[start].harness)
    task = sampled(client, replace(task, seed=seed), 16)
    aim = Goal(seconds_per_note=seconds, **goal)
    [search] = run_search(Onboarding(meter, Rules(), Progress(), aim, probes, lookups, 0.5), [task])
    return Ledger(search.trials, goal=aim)


def as_onboarder(reply):
    return lambda body: reply(body) if changes_offered(body) else reader_and_onboarder(body)


def edits(ledger):
    return [each.edit for each in ledger.steps[1:]]


def test_the_nominee_fits_has_learnt_from_its_errors_and_is_replayed_freely(slow_ollama):
    store = MemoryAnswers()
    ledger = onboard(0.5, store, iterations=5)
    assert 0 < cost(ledger.nominee) <= 0.75 < cost(ledger.start) / 5
    assert ledger.start.accuracy < ledger.nominee.accuracy == 1
    assert {each.lever for each in edits(ledger)} == set(Lever)

    slow_ollama.requests.clear()
    assert onboard(0.5, store, iterations=5) == ledger
    assert not slow_ollama.requests


def test_no_question_is_written_while_the_detector_is_too_slow(slow_ollama):
    slow_ollama.reply = as_onboarder(lambda body: idea(body, changes_offered(body)[-1]))
    steps = onboard(0.3).steps
    first_fit = next(at for at, each in enumerate(steps) if each.reason == "Fits the time")
    assert first_fit > 1
    assert Lever.PROMPT not in {each.edit.lever for each in steps[1 : first_fit + 1]}


@pytest.mark.parametrize("change", [None, "Run this script", "Read 2 sentences"])
def test_nonsense_or_repetition_costs_no_step_and_every_lever_is_tried(slow_ollama, change):
    slow_ollama.reply = as_onboarder(
        lambda body: idea(body, change) if change else "{I like turtles}"
    )
    ledger = onboard(0.3, iterations=4)
    assert [each.author for each in edits(ledger)[1:]] == ["template"] * 3
    assert {each.lever for each in edits(ledger)} == set(Lever)
    assert ledger.setbacks and ledger.nominee


def test_levers_that_are_switched_off_stay_untouched(slow_ollama):
    ledger = onboard(2, levers=(Lever.PROMPT, Lever.MODEL))
    assert {each.lever for each in edits(ledger)} == {Lever.PROMPT, Lever.MODEL}
    assert {each.detector.harness.passages for each in ledger.steps} == {None}


def test_when_nothing_fits_slow_candidates_are_stopped_early(slow_ollama):
    ledger = onboard(0.001)
    assert ledger.nominee is None
    assert ledger.best.evaluation
    assert {each.notes_read for each in ledger.steps[1:]} == {4}


def test_the_detector_without_a_model_can_be_the_nominee(slow_ollama):
    nominee = onboard(0.05, sources=EVERYTHING, levers=(Lever.MODEL,)).nominee
    assert (nominee.detector.model, nominee.accuracy) == (None, 1)


def test_a_model_that_crashes_uses_up_no_step(slow_ollama):
    def reply(body):
        crashes = model_of(body) == SMALL_MODEL and note_and_question(body)[0] not in INVENTED_NOTES
        return Scripted("model not found", status=404) if crashes else reader_and_onboarder(body)

    slow_ollama.reply = reply
    ledger = onboard(10, iterations=2, levers=(Lever.MODEL, Lever.HARNESS))
    assert [each.lever for each in edits(ledger)] == [Lever.HARNESS] * 2
    assert any(SMALL_MODEL in each.edit.text for each in ledger.setbacks)


def test_a_failure_of_the_current_model_is_not_blamed_on_the_candidate(slow_ollama):
    def reply(body):
        failing = 0 < len(note_and_question(body)[0]) < 100 and "Visit" in str(slow_ollama.requests)
        return Scripted("down", status=503) if failing else reader_and_onboarder(body)

    slow_ollama.reply = reply
    with pytest.raises(ModelUnavailable):
        onboard(0.3, levers=(Lever.HARNESS,))


def test_a_model_that_fails_the_probe_is_logged_and_never_offered(slow_ollama):
    slow_ollama.reply = lambda b: "Hmm" if model_of(b) == SMALL_MODEL else reader_and_onboarder(b)
    ledger = onboard(0.3, iterations=3)
    assert any(SMALL_MODEL in line and "left out" in line for line in ledger.lookups)
    assert Lever.MODEL not in {each.lever for each in edits(ledger)}


def test_a_question_that_quotes_a_note_is_refused(slow_ollama):
    def reply(body):
        plain = reader_and_onboarder(body)
        if "Write only the questions" in str(body):
            return plain.replace("Is cough there, and not negated or a warning", PADDING[:50])
        return plain

    slow_ollama.reply = reply
    ledger = onboard(10, levers=(Lever.PROMPT,))
    assert any("from a note" in each.reason for each in ledger.setbacks)
    assert "dressing" not in json.dumps([each.edit.text for each in ledger.trials])
    assert any("Other words for cough: coughing" in each.text for each in edits(ledger))


def test_a_definition_that_the_clinician_wrote_is_never_left_out(slow_ollama):
    def offered(concept):
        slow_ollama.requests.clear()
        onboard(10, concept=concept, iterations=1, levers=(Lever.HARNESS,))
        return next(filter(None, map(changes_offered, slow_ollama.requests)))

    assert "Leave out the definition" in offered(COUGH)
    assert "Leave out the definition" not in offered(COUGH.but(definition="Only at night."))


def test_repeats_give_the_best_nominee_and_the_notes_that_flip(slow_ollama):
    unimproved = onboard(10, iterations=1, levers=(Lever.MODEL,))
    improved, failed = onboard(20, levers=(Lever.PROMPT,)), onboard(0.001, iterations=1)
    assert best_run([failed, unimproved, improved]) is improved
    result = unimproved.nominee.result
    assert set(flips([unimproved, failed, improved])) == {
        result.note_ids[row] for row in result.errors
    }
