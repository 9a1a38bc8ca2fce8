"""The one check that a prompt or a term carries nothing from a patient's note."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pythia.notes.catalogue import catalogue
from pythia.notes.corpus import Note

_RUN = 6
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"\b(?:\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{1,4}}|{_MONTH} \d{{1,4}}"
    rf"|\d{{1,2}}\w* (?:of )?{_MONTH})",
    re.IGNORECASE,
)
_TITLED = re.compile(
    r"\b(?:(?:Mr|Mrs|Ms|Miss|Dr)\.?|(?:mr|mrs|ms|dr|MR|MRS|MS|DR)\.|(?i:name):)[ \t]+([^\W\d_]{2,})"
)
# A word that does not open a sentence or a line, or that stands before another like it.
_MAYBE_CAPITALISED = r"\b[^\W\d_a-z][^\W\d_A-Z][^\W\d_]*\b"
_WHERE_NAMES_STAND = re.compile(
    rf"(?=[^\W\d_a-z])(?:(?:(?<=[\w,] )|(?<=\b[OD]['’])){_MAYBE_CAPITALISED}"
    rf"|{_MAYBE_CAPITALISED}(?=,? {_MAYBE_CAPITALISED}))"
)
# A word written in lower case in this many notes is ordinary language, whatever else it is.
_ORDINARY = 3


class PatientText:
    """Finds six consecutive words, a name, a date or an id from these notes in other text."""

    def __init__(self, notes: Sequence[Note], written_blind: Iterable[str] = ()) -> None:
        """`written_blind` is text that existed before the notes did, so it cannot be theirs."""
        self._notes = notes
        known = [*written_blind]
        for concept in catalogue():
            known += [concept.name, concept.definition, *concept.terms]
        self._known = _joined(known)
        self._known_words = set(self._known.split())

    def found_in(self, text: str) -> str | None:
        """What was found, in words that do not repeat it; None if the text is clean."""
        if copied := self.copied_in(text):
            return copied
        words = _words(text)
        if any(_joined([date]) in self._text for date in _DATE.findall(text)):
            return "a date from a note"
        if self._has_long_number(words):
            return "an id from a note"
        titled, capitalised = self._names
        if titled.intersection(words) or capitalised.intersection(_WORD.findall(text)):
            return "a name from a note"
        return None

    def copied_in(self, text: str) -> str | None:
        """Passages and listed ids only, for text that rightly names staff, places and dates."""
        if any(run in self._text and run not in self._known for run in _runs(_words(text))):
            return "six consecutive words from a note"
        line = _joined([text])
        return "an id from a note" if any(name in line for name in self._ids) else None

    def _has_long_number(self, words: list[str]) -> bool:
        numbers = [w for w in words if sum(map(str.isdigit, w)) >= 4 and w not in self._known_words]
        return any(f" {number} " in self._text for number in numbers)

    @cached_property
    def _text(self) -> str:
        return _joined(note.text for note in self._notes)

    @cached_property
    def _ids(self) -> set[str]:
        # Shorter ids, such as row numbers, cannot be told from ordinary numbers.
        ids = {name for note in self._notes for name in (note.id, note.patient) if name}
        spelled = {_joined([name]) for name in ids if len(name) >= 4 and _words(name)}
        return {name for name in spelled if name not in self._known}

    @cached_property
    def _names(self) -> tuple[set[str], set[str]]:
        """Names after a title, in lower case; and other proper nouns, as written."""
        titled: set[str] = set()
        capitalised: set[str] = set()
        notes_with: Counter[str] = Counter()
        for note in self._notes:
            titled.update(name.lower() for name in _TITLED.findall(note.text))
            placed = _WHERE_NAMES_STAND.findall(note.text)
            capitalised.update(word for word in placed if word[:2].istitle())
            notes_with.update(set(_WORD.findall(_TITLED.sub(" ", note.text))))
        return (
            {name for name in titled - self._known_words if notes_with[name] < _ORDINARY},
            {
                name
                for name in capitalised
                if not notes_with[name.lower()] and name.lower() not in self._known_words
            },
        )


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _joined(texts: Iterable[str]) -> str:
    return "|".join(f" {' '.join(_words(text))} " for text in texts)


def _runs(words: list[str]) -> Iterator[str]:
    for start in range(len(words) - _RUN + 1):
        yield f" {' '.join(words[start : start + _RUN])} "
