"""Trying a detector on one pasted note."""

from pythia.detectors.applying import apply_detectors
from pythia.detectors.detector import Detector
from pythia.detectors.finding import Finding
from pythia.errors import BadInput
from pythia.models.asking import MemoryAnswers, StoredAsker
from pythia.models.connection import connect
from pythia.notes.corpus import Note

# The page waits for the answer, so this is no place for a whole chart.
_LONGEST = 100_000


def try_note(detector: Detector, text: str) -> Finding:
    """Neither the text nor the model's answer reaches the store."""
    if not text.strip():
        raise BadInput("Paste a note first.")
    if len(text) > _LONGEST:
        raise BadInput(
            f"This text is longer than {_LONGEST:,} characters. Paste one note, or use Screen."
        )
    asker = StoredAsker(connect(), MemoryAnswers())
    [[finding]] = apply_detectors(asker, [detector], [Note("pasted", text)])
    return finding
