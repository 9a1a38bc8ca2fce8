"""What the loop learns, and declines to, from a model whose every answer is noisy."""

import random
import re

import numpy as np
from scipy.special import expit

from pythia.detectors.checklist import draft
from pythia.detectors.evaluation import LabelledNotes, evaluate
from pythia.detectors.scorer import Source
from pythia.models.messages import Model, Reply
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note
from pythia.optimize.edits import patient_text_check
from pythia.optimize.search import Rules, run_search
from pythia.optimize.specialist import Task
from pythia.optimize.trial import Outcome
from pythia.optimize.weighted import Weighted
from pythia.progress import Progress

CONCEPT = Concept(name="harm")
IDLE = [f"Is it {each}?" for each in ("tea", "rain", "cold", "golf", "red", "soap", "jazz", "oak")]


class NoisyModel:
    """Even beds are cases. `skill` is how far a word in a question moves its answer for them."""

    def __init__(self, skill, writes=()):
        self.skill, self.writes = skill, iter(writes)
        self.prompts, self.asked = [], set()

    def ask(self, groups):
        return [[self.reply(each.messages[-1].content) for each in group] for group in groups]

    def reply(self, prompt):
        if not prompt.startswith("Note:"):
            self.prompts.append(prompt)
            writing = "Write only the questions" in prompt
            return Reply(text="\n".join(next(self.writes, ())) if writing else "They differ.")
        self.asked.add(prompt)
        side = -1 if int(re.search(r"Bed (\d+)", prompt)[1]) % 2 else 1
        skill = sum(each for word, each in self.skill.items() if word in prompt)
        yes = expit(3 * (side * skill + random.Random(prompt).gauss(0, 1)))
        return Reply(text="Yes" if yes > 0.5 else "No", alternatives={"Yes": yes, "No": 1 - yes})


def beds(numbers, shuffle=None):
    notes = tuple(Note(str(n), f"Bed {n}.") for n in numbers)
    truth = [n % 2 == 0 for n in numbers]
    if shuffle is not None:
        random.Random(shuffle).shuffle(truth)
    labels = dict(zip(map(str, numbers), truth, strict=True))
    return LabelledNotes(notes, labels, {str(n): n for n in numbers})


# A quarter of them are cases.
DEVELOPMENT = [n for n in range(240) if n % 2 or n % 6 == 0]
HELD_OUT = beds(range(300, 900))


def search(model, part=None, **rules):
    part = part or beds(DEVELOPMENT)
    folds = tuple(tuple(range(start, len(part.notes), 5)) for start in range(5))
    seed = draft(CONCEPT, Model(name="noisy", digest="1"))
    check = patient_text_check(part.notes, [CONCEPT])
    task = Task(seed, part, folds, frozenset([Source.PROMPT]), check)
    return run_search(Weighted(model, Rules(**rules), Progress()), [task])[0]


def held_out(model, detector):
    return evaluate(model, [(detector, HELD_OUT)])[0].counts


def questions(trial):
    return [each.text for each in trial.detector.questions[1:]]


def test_shuffled_labels_keep_nothing_in_nine_runs_of_ten():
    writes = [IDLE[:4], IDLE[4:], ["Is it a blunder?", "Is it dull?"], [], ["Is it long?"]]
    runs = [
        search(NoisyModel({"harm": 0.6, "blunder": 1.0}, writes), beds(DEVELOPMENT, shuffle))
        for shuffle in range(10)
    ]
    assert sum(each.base is each.start for each in runs) >= 9
    assert all(len(each.trials) > 10 for each in runs)


def test_questions_that_are_answered_at_random_are_seldom_kept():
    runs = [
        search(NoisyModel({"describe harm?": 0.9}, writes), max_rewrites=1)
        for run in range(10)
        for writes in [[[f"Is it {run}x{4 * n + k}?" for k in range(4)] for n in range(3)]]
    ]
    assert all(len(each.trials) > 12 for each in runs)
    assert sum(each.base is each.start for each in runs) >= 9


def test_questions_for_and_against_are_kept_and_idle_ones_read_only_a_sample():
    writes = [["1. Is it a blunder?", *IDLE[:3]], ["- Is it routine?", *IDLE[3:6]]]
    model = NoisyModel({"describe harm?": 0.5, "blunder": 0.9, "routine": -0.9}, writes)
    found = search(model)
    weights = {each.text: weight for each, weight in found.base.detector.weighed_questions[1:]}
    assert weights.keys() == {"Is it a blunder?", "Is it routine?"}
    assert weights["Is it routine?"] < 0 < weights["Is it a blunder?"]
    assert [each.edit.author for each in found.lineage(found.base)[1:]] == ["model", "model"]
    assert max(sum(idle in each for each in model.asked) for idle in IDLE) < len(DEVELOPMENT) / 2
    before, after = (held_out(model, each.detector).errors for each in (found.start, found.base))
    assert after < before / 2


def test_a_question_that_stops_earning_its_place_is_dropped():
    writes = [["Is it a blunder?"], [], [], [], ["Is it a disaster?"]]
    found = search(NoisyModel({"describe": 0.3, "blunder": 0.7, "disaster": 6}, writes))
    assert ["Is it a blunder?"] in map(questions, found.lineage(found.base))
    assert questions(found.base) == ["Is it a disaster?"]


def test_a_near_perfect_model_is_left_alone_at_no_cost():
    model = NoisyModel({"describe": 2.2}, [IDLE])
    found = search(model)
    assert found.start.result.errors and found.base is found.start
    assert (model.prompts, len(model.asked)) == ([], len(DEVELOPMENT))
    assert held_out(model, found.base.detector).weighted_accuracy(0.5) > 0.97


def test_the_slider_moves_held_out_results_as_asked():
    model = NoisyModel({"describe": 0.5, "blunder": 0.7}, [["Is it a blunder?"]])
    best = search(model).base
    counts = [held_out(model, best.at(weight).detector) for weight in (0.2, 0.5, 0.8)]
    assert (np.diff([each.sensitivity for each in counts]) > 0.05).all()
    assert (np.diff([each.specificity for each in counts]) < -0.05).all()


def test_only_whole_new_questions_about_the_note_are_tried():
    writes = [
        ["Questions:", "1. **Is the note a blunder?**", "2. Is this a Yes note?", "3. Is it cut o"],
        ["b) Does this note count?", "Does the note say that a person fell to the ground?"],
        ["Q2. Does the note name any of these: slip or lapse?"],
        ["Is this note a blunder?", "Does the note describe harm?"],
    ]
    found = search(NoisyModel({"describe": 0.5}, writes), max_rewrites=1)
    written = [each for each in found.trials if each.edit.author == "model"]
    assert sorted((each.outcome is Outcome.REFUSED, each.edit.text) for each in written) == [
        (False, "Add the question: Does the note name any of these: slip or lapse?"),
        (False, "Add the question: Is the note a blunder?"),
        (True, "Add the question"),
        (True, "Add the question"),
    ]


def test_a_question_names_only_the_mistakes_that_its_writer_saw():
    writes = [["Is it a blunder?"], [], ["Is it a slip?"]]
    found = search(NoisyModel({"describe harm?": 0.5, "blunder": 0.9, "slip": 0.9}, writes))
    kept = found.lineage(found.base)[1:]
    seen = {questions(each)[-1]: bool(each.edit.critiques) for each in kept}
    assert seen == {"Is it a blunder?": True, "Is it a slip?": False}
