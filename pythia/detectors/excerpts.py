"""What the model is given to read: a whole note, overlapping parts of it, or passages."""

from pythia.detectors.clues import Clues
from pythia.detectors.requests import context_of
from pythia.models.messages import Model

# Tokens kept free for the prompt and the answer.
_RESERVED_TOKENS = 700
# Clinical English is denser than prose. Denser text still is caught by the server and halved.
_CHARACTERS_PER_TOKEN = 3
_OVERLAP = 400
# In characters. On so short a note, shortcuts save little time and lose paraphrases.
SHORT_NOTE = 400


def room_for_text(model: Model) -> int:
    """How many characters fit in one request beside the prompt."""
    context = context_of(model)
    return max(context - _RESERVED_TOKENS, context // 4) * _CHARACTERS_PER_TOKEN


def parts_of(text: str, size: int) -> list[str]:
    """Cover the whole text with parts that overlap, so that no sentence is only seen cut."""
    overlap = min(_OVERLAP, size // 4)
    starts = range(0, max(len(text) - overlap, 1), size - overlap)
    return [text[start : start + size] for start in starts]


def passages_of(text: str, clues: Clues, count: int) -> str:
    """The most relevant sentences in their own order, or the whole note if none stands out."""
    return "\n".join(text[start:end] for start, end in sorted(clues.relevant[:count])) or text
