"""medspaCy's ConText with its default rules, as a peer for negation.py.

medspaCy needs NumPy 1, so this runs in an environment of its own:

    uv venv ENV && uv pip install --python ENV medspacy "numpy<2"

It reads [sentence, extent] pairs as JSON, and writes the statuses of each.
"""

import json
import sys

import medspacy
from loguru import logger

ATTRIBUTES = {"denied": "is_negated", "past": "is_historical", "other_person": "is_family"}


def main() -> None:
    logger.remove()  # the sentence splitter logs every token
    nlp = medspacy.load(medspacy_enable=["medspacy_pyrush"])
    context = nlp.add_pipe("medspacy_context")

    def statuses(sentence: str, extent: list[int] | None) -> list[str]:
        if extent is None:
            return []
        # The kit pads its sentences with runs of spaces, which would break cues of several words.
        start, end = (len(" ".join(f"{sentence[:offset]}x".split())) - 1 for offset in extent)
        doc = nlp(" ".join(sentence.split()), disable=["medspacy_context"])
        doc.ents = [doc.char_span(start, end, label="TARGET", alignment_mode="expand")]
        target = context(doc).ents[0]
        return [name for name, attribute in ATTRIBUTES.items() if getattr(target._, attribute)]

    json.dump([statuses(*case) for case in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
