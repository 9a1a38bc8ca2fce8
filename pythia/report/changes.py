"""What changed between two prompts, word by word."""

import re
from difflib import SequenceMatcher
from typing import Literal

Change = tuple[Literal["same", "added", "removed"], str]


def word_changes(old: str, new: str) -> list[Change]:
    before, after = _words(old), _words(new)
    matcher = SequenceMatcher(a=[w.strip() for w in before], b=[w.strip() for w in after])
    changes: list[Change] = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        written = "".join(after[new_start:new_end])
        if kind == "equal":
            changes.append(("same", written))
        else:
            changes += [("removed", "".join(before[old_start:old_end])), ("added", written)]
    return [change for change in changes if change[1]]


def _words(text: str) -> list[str]:
    """Each with the white space that follows it."""
    return re.findall(r"\S+\s*", text)
