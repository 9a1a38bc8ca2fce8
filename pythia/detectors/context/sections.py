"""The sentences of a note, each with what its section implies."""

import re
from array import array
from bisect import bisect_right
from functools import lru_cache

from pythia.detectors.context.cues import cue_set, words_of
from pythia.detectors.context.scope import statuses_in_sentence
from pythia.detectors.context.status import Status, foremost
from pythia.detectors.sentences import LIST_MARKER, whole_sentences
from pythia.notes.corpus import REMEMBERED_NOTES

_HEADING = re.compile(r"[#*\s]*([^\W\d](?:[\w/&'-]++| ++(?!- )){0,12}+)[*\s]*+(:|-\s|$)")
_BLANK_LINE = re.compile(r"\n\s*\n")


class Outline:
    def __init__(self, text: str) -> None:
        self.starts, self.ends = array("l"), array("l")
        self.sections: list[Status] = []
        section = _Section(Status.AFFIRMED)
        for start, end in whole_sentences(text):
            sentence = text[start:end]
            gap = text[self.ends[-1] if self.ends else 0 : start]
            if heading := _heading(sentence):
                section = heading
            elif section.status is not Status.AFFIRMED and not section.takes(gap, sentence):
                section = _Section(Status.AFFIRMED)
            self.starts.append(start)
            self.ends.append(end)
            self.sections.append(section.status)
            if sentence.endswith(":") and not heading:
                section = _Section(_introduced(sentence), is_list=True)

    def sentence_at(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset) - 1)


outline = lru_cache(maxsize=REMEMBERED_NOTES)(Outline)


class _Section:
    def __init__(self, status: Status, *, is_list: bool = False, is_empty: bool = True) -> None:
        self.status = status
        # Under a heading that shares its line, or a lead-in, only list items can be trusted.
        self._is_list = is_list
        self._is_empty = is_empty

    def takes(self, gap: str, sentence: str) -> bool:
        was_empty, self._is_empty = self._is_empty, False
        if _BLANK_LINE.search(gap) and not was_empty and not LIST_MARKER.match(sentence):
            return False
        if self.status is Status.HYPOTHETICAL and LIST_MARKER.match(sentence):
            return True
        words = words_of(sentence)
        roles = {cue.key for cue, _, _ in cue_set("scope").scan(words)}
        if "present" in roles:
            return False
        is_narrative = roles & {"patient", "asserts", "ongoing"} or {"is", "are"} & set(words)
        return not (self._is_list and is_narrative)


def _heading(sentence: str) -> _Section | None:
    match = _HEADING.match(sentence)
    if not match:
        return None
    words = words_of(match[1])
    cue, end = cue_set("sections").at(words, 0)
    stands_alone = match.end() == len(sentence)
    if cue and end == len(words):
        status = Status(cue.key)
        is_list = not stands_alone or status is Status.DENIED
        return _Section(status, is_list=is_list, is_empty=stands_alone)
    if stands_alone and match[2] == ":":
        return None  # it leads in to a list
    if match[2] == ":" or (stands_alone and sentence.isupper() and len(sentence) > 6):
        return _Section(Status.AFFIRMED)
    return None


def _introduced(lead_in: str) -> Status:
    """What a line such as "Come back if you have:" says of the list below it."""
    return foremost(statuses_in_sentence(words_of(lead_in), [], Status.AFFIRMED))
