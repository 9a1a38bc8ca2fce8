import pytest

from pythia.detectors.paper_lexicon import PaperLexicon
from pythia.notes.concept import Concept
from tests.support.screening import prompt_detector, stored


@pytest.fixture
def lexicons():
    """Ids of lexicons for cough and fever."""
    return stored(*(PaperLexicon(concept=Concept(name=n), threshold=1) for n in ("cough", "fever")))


@pytest.fixture
def prompted(ollama):
    """Ids of prompt detectors for cough and fever."""
    return stored(prompt_detector("cough"), prompt_detector("fever"))
