"""The one check that a prompt or a term carries nothing from a patient's note."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice

from pythia.notes.catalogue import catalogue
from pythia.notes.corpus import UNSPACED, Note

_RUN = 6
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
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
_FULL_NAMES = re.compile(
    rf"({_MAYBE_CAPITALISED}) (?=({_MAYBE_CAPITALISED}))"
    r"|\b(?i:patient|name):[ \t]+([^\W\d_a-z]{2,}),? ([^\W\d_a-z]{2,})\b"
)
# Such as AB-123-45. Without a letter it is more likely a range.
_CODE = re.compile(r"[^\W_]+(?:-[^\W_]+)+")
# A word written in lower case in this many notes is ordinary language, whatever else it is.
_ORDINARY = 3


class PatientText:
    """Finds six consecutive words, a name, a date or an id from these notes in other text."""

    def __init__(self, notes: Sequence[Note], written_blind: Iterable[str] = ()) -> None:
        """`written_blind` is text that existed before the notes did, so it cannot be theirs."""
        self._notes = [_Note(note) for note in notes]
        known = [*written_blind]
        for concept in catalogue():
            known += [concept.name, concept.definition, *concept.terms]
        self._known = _joined(known)
        self._known_words = set(self._known.split())
        self._is_name = cache(self._is_used_as_name)
        self._plain_uses = cache(self._count_plain_uses)
        self._having = cache(lambda part: [note for note in self._notes if part in note.folded])

    def found_in(self, text: str) -> str | None:
        """What was found, in words that do not repeat it; None if the text is clean."""
        if copied := self.copied_in(text):
            return copied
        if any(map(self._holds, _DATE.findall(text))):
            return "a date from a note"
        words = {*_WORD.findall(text), *_words(text)}
        unknown = [word for word in words if word.lower() not in self._known_words]
        codes = [code for code in _CODE.findall(text) if any(map(str.isalpha, code))]
        if any(sum(map(str.isdigit, each)) >= 4 and self._holds(each) for each in unknown + codes):
            return "an id from a note"
        return "a name from a note" if any(map(self._is_name, unknown)) else None

    def copied_in(self, text: str) -> str | None:
        """Passages and listed ids only, for text that rightly names staff, places and dates."""
        if any(run not in self._known and self._holds(run) for run in _runs(_words(text))):
            return "six consecutive words from a note"
        line = _joined([text])
        return "an id from a note" if any(name in line for name in self._ids) else None

    def _holds(self, phrase: str) -> bool:
        line = _joined([phrase])
        return any(line in note.line for note in self._notes_with(line.split()))

    def _is_used_as_name(self, word: str) -> bool:
        """A lone proper noun counts only as written, so that "lasix" can still be a term."""
        lower, notes = word.lower(), self._having(word.casefold())
        if self._plain_uses(lower) < _ORDINARY and any(lower in note.titled for note in notes):
            return True
        return self._is_never_plain(lower) and any(
            word in note.capitalised
            or any(lower in pair and all(map(self._is_never_plain, pair)) for pair in note.pairs)
            for note in notes
        )

    def _is_never_plain(self, lower: str) -> bool:
        return lower not in self._known_words and not self._plain_uses(lower)

    def _count_plain_uses(self, lower: str) -> int:
        notes = (note for note in self._notes_with([lower]) if lower in note.untitled)
        return len(list(islice(notes, _ORDINARY)))

    @cached_property
    def _ids(self) -> set[str]:
        # Shorter ids, such as row numbers, cannot be told from ordinary numbers.
        ids = {name for note in self._notes for name in note.ids if name}
        spelled = {_joined([name]) for name in ids if len(name) >= 4 and _words(name)}
        return {name for name in spelled if name not in self._known}

    def _notes_with(self, words: Sequence[str]) -> Iterator["_Note"]:
        """A quick sieve, so that few notes are ever cut into words."""
        parts = sorted((word.casefold() for word in words), key=len, reverse=True)
        return (note for note in self._having(parts[0]) if all(p in note.folded for p in parts))


class _Note:
    def __init__(self, note: Note) -> None:
        self.ids = note.id, note.patient
        self.folded = note.text.casefold()
        self._text = note.text

    @cached_property
    def line(self) -> str:
        return _joined([self._text])

    @cached_property
    def titled(self) -> set[str]:
        """Names after a title, in lower case."""
        return {name.lower() for name in _TITLED.findall(self._text)}

    @cached_property
    def capitalised(self) -> set[str]:
        """Other proper nouns, as written."""
        return {word for word in _WHERE_NAMES_STAND.findall(self._text) if word[:2].istitle()}

    @cached_property
    def pairs(self) -> list[list[str]]:
        """What may be a full name, in lower case."""
        found = ([word for word in groups if word] for groups in _FULL_NAMES.findall(self._text))
        return [[w.lower() for w in pair] for pair in found if all(w[0].isupper() for w in pair)]

    @cached_property
    def untitled(self) -> set[str]:
        """Every word as written, but for the names after a title."""
        return set(map(sys.intern, _WORD.findall(_TITLED.sub(" ", self._text))))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _joined(texts: Iterable[str]) -> str:
    return "|".join(f" {' '.join(_words(text))} " for text in texts)


def _runs(words: list[str]) -> Iterator[str]:
    for start in range(len(words) - _RUN + 1):
        yield f" {' '.join(words[start : start + _RUN])} "
