"""Reading cues.toml, and finding its cues among the words of a sentence."""

import itertools
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from pythia.detectors.terms import fold

_TOKEN = re.compile(r"\w+(?:'t\b)?|\S")
_NUMBERS = {"one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"}
_WORD_LIST = re.compile(r"(.*)\{(\w+)\}(.*)")


class Cue(NamedTuple):
    """Where a cue stands in cues.toml, such as ("before", "denied")."""

    table: str
    key: str


def words_of(text: str) -> list[str]:
    """Words and single marks of punctuation, with "#" for a number."""
    words = _TOKEN.findall(fold(text))
    return ["#" if word.isdigit() or word in _NUMBERS else word for word in words]


class CueSet:
    def __init__(self, *tables: str) -> None:
        # A tree of words; the entry under "" is the cue that ends there.
        self._tree: dict[str, Any] = {}
        for table in tables:
            for key, patterns in _data()[table].items():
                cue = Cue(table, key)
                for phrase in itertools.chain.from_iterable(map(_phrases, patterns)):
                    node = self._tree
                    for word in phrase:
                        node = node.setdefault(word, {})
                    node.setdefault("", cue)

    def at(self, words: list[str], start: int) -> tuple[Cue | None, int]:
        """The longest cue that begins at a word, and where it ends."""
        node, found = self._tree, (None, start)
        for index in range(start, len(words)):
            if words[index] not in node:
                break
            node = node[words[index]]
            if "" in node:
                found = node[""], index + 1
        return found

    def scan(self, words: list[str]) -> Iterator[tuple[Cue, int, int]]:
        """Each cue with its start and end, from left to right and without overlaps."""
        tree, reached = self._tree, 0
        for start, word in enumerate(words):
            if word in tree and start >= reached:
                cue, reached = self.at(words, start)
                if cue:
                    yield cue, start, reached


@cache
def cue_set(*tables: str) -> CueSet:
    return CueSet(*tables)


@cache
def _data() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((files(__package__) / "cues.toml").read_text(encoding="utf-8"))


def _phrases(pattern: str) -> Iterator[Iterator[str]]:
    return map(itertools.chain.from_iterable, itertools.product(*map(_choices, pattern.split())))


@cache
def _choices(slot: str) -> list[list[str]]:
    if len(slot) > 1 and slot.endswith("?") and not slot.endswith("|?"):
        return [[], *_choices(slot[:-1])]
    choices = []
    for choice in slot.split("|"):
        if named := _WORD_LIST.fullmatch(choice):
            choices += [named[1] + entry + named[3] for entry in _data()["words"][named[2]]]
        else:
            choices.append(choice)
    return [words_of(choice) for choice in choices]
