import pytest

from pythia.detectors.detector import Detector
from pythia.detectors.harness import Harness
from pythia.detectors.prompt import seed_prompt
from pythia.detectors.signals import Signals, Source
from pythia.models.messages import Model
from pythia.notes.concept import Concept
from pythia.notes.corpus import Note
from pythia.optimize.assessment import assess
from pythia.optimize.task import Task


@pytest.mark.parametrize(("screening", "basis"), [(False, "prompt"), (True, "prompt + terms")])
def test_the_prompt_wins_a_tie_unless_the_terms_choose_its_notes(screening, basis):
    seed = Detector(
        concept=Concept(name="cough"),
        prompt=seed_prompt("cough"),
        model=Model(name="any", digest="0"),
        harness=Harness(screening=screening),
    )
    truth = (True,) * 8 + (False,) * 30
    signals = [Signals(0.9 * has, has or not screening, has, has, 0.0, None) for has in truth]
    notes = tuple(Note(str(number), "") for number in range(len(truth)))
    task = Task(seed, notes, truth, (), frozenset([Source.PROMPT, Source.TERMS]))
    assert assess(task, seed, signals).detector.basis == basis
