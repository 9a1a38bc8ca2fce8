"""Finding literal terms in a note."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from pythia.detectors.finding import Extent

# A study passes over its notes once for each concept, so what is learnt of a note is kept.
REMEMBERED_NOTES = 4096

_LETTER = r"[\w\u0300-\u036f]"  # a combining accent belongs to its word
_WORD = re.compile(f"{_LETTER}+")
_INSIDE_WORD = re.compile(f"(?<={_LETTER}){_LETTER}")
_GAP = re.compile(r"[\s-]+")


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = chr(code).casefold()
        self[code] = folded if len(folded) == 1 else chr(code).lower()[0]
        return self[code]


_FOLDING = _Folding(
    dict.fromkeys(range(0x2010, 0x2015), "-") | {0x2212: "-", 0x2019: "'", 0x131: "i"}
)


def fold(text: str) -> str:
    """Lower case with plain hyphens and apostrophes. Unlike `str.lower`, it keeps every offset."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def find_terms(text: str, terms: tuple[str, ...]) -> list[Extent]:
    """Whole-word matches in any case, in reading order. Where two overlap, the longer is kept.

    Any white space or hyphen may stand between the words of a term.
    """
    folded, vocabulary = _index(text)
    by_key_word = _by_key_word(terms)
    found = [
        extent
        for word in vocabulary.keys() & by_key_word.keys()
        for term in by_key_word[word]
        if vocabulary.keys() >= term.words
        for extent in term.extents(folded)
    ]
    return _without_overlaps(found, len(text)) if len(found) > 1 else found


class _Term:
    def __init__(self, parts: list[str]) -> None:
        self._first, *self._rest = parts
        self.words = frozenset(_WORD.findall(" ".join(parts)))

    def extents(self, folded: str) -> Iterator[Extent]:
        # A pattern for each term would take longer to compile than a study takes to search.
        start = folded.find(self._first)
        while start >= 0:
            end = self._end(folded, start + len(self._first))
            if (
                end
                and not _INSIDE_WORD.match(folded, start)
                and not _INSIDE_WORD.match(folded, end)
            ):
                yield start, end
            start = folded.find(self._first, start + 1)

    def _end(self, folded: str, position: int) -> int | None:
        for part in self._rest:
            gap = _GAP.match(folded, position)
            if not gap or not folded.startswith(part, gap.end()):
                return None
            position = gap.end() + len(part)
        return position


@lru_cache(maxsize=REMEMBERED_NOTES)
def _index(text: str) -> tuple[str, dict[str, None]]:
    """The folded note and its words. A dictionary of shared strings is far smaller than a set."""
    folded = fold(text)
    return folded, dict.fromkeys(map(sys.intern, ["", *_WORD.findall(folded)]))


@lru_cache(maxsize=1024)
def _by_key_word(terms: tuple[str, ...]) -> dict[str, list[_Term]]:
    """Terms by their longest word. One with no word is under "", which every note has."""
    table: dict[str, list[_Term]] = {}
    for wording in terms:
        if parts := _GAP.sub(" ", fold(wording)).split():
            term = _Term(parts)
            table.setdefault(max(term.words, key=len, default=""), []).append(term)
    return table


def _without_overlaps(found: list[Extent], length: int) -> list[Extent]:
    taken = bytearray(length)
    kept = []
    for start, end in sorted(found, key=lambda extent: (extent[0] - extent[1], extent[0])):
        if 1 not in taken[start:end]:
            taken[start:end] = b"\1" * (end - start)
            kept.append((start, end))
    return sorted(kept)
