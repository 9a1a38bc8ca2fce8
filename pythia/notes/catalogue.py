"""The catalogue of signs and symptoms, and which of them a column's name means.

Matching is exact once the name is tidied. A near miss is an unknown concept: "hypotension" is two
letters from "hypertension", and a wrong definition would spoil a study unnoticed.
"""

import re
import tomllib
from functools import cache

from pythia.notes.concept import Concept
from pythia.paths import ASSETS
from pythia.values import Value

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])")
_HYPHEN_IN_WORDS = re.compile(r"(?<=[a-z])-(?=[a-z])", re.IGNORECASE)
# Words that say how a column is coded. "No" and "history of" change the meaning, so they stay.
_PREFIX = re.compile(r"^(?:(?:has|is|label|symptom|sx|gold)[ :.]+)+", re.IGNORECASE)
_SUFFIX = re.compile(
    r"(?: (?:label|flag|present|yn)| ?\((?:0/1|1/0|y/n|yes/no)\)|\?)+$", re.IGNORECASE
)
_BRACKETED = re.compile(r"(.+?) ?[(\[](.+)[)\]]")
_CONJUNCTION = re.compile(r",? (?:and/or|and|or) | ?[/&,] ?", re.IGNORECASE)
# "Joint pain or swelling" names the site once, and "joint or muscle pain" the finding.
_TAKES_A_SITE = ("pain", "swelling")


class _Entry(Value):
    concept: Concept
    aliases: tuple[str, ...]


@cache
def catalogue() -> tuple[Concept, ...]:
    return tuple(entry.concept for entry in _entries())


def concept_for(column_name: str) -> Concept:
    """The concept to start from, under the user's own name for it."""
    concepts = [entry.concept for entry in _matches(_tidy(column_name))]
    if not concepts:
        return Concept(name=column_name, terms=(readable(column_name),))
    if len(concepts) == 1:
        definition = concepts[0].definition
    else:
        definition = " ".join(f"{c.name.capitalize()}: {c.definition}" for c in concepts)
    terms = dict.fromkeys(term for concept in concepts for term in concept.terms)
    return Concept(name=column_name, definition=definition, terms=tuple(terms))


def is_known(column_name: str) -> bool:
    return bool(_matches(_tidy(column_name)))


@cache
def readable(column_name: str) -> str:
    """The name as it would stand in a sentence, with known abbreviations spelt out."""
    name = _tidy(column_name)
    if entry := _entry(name):
        return _spelt_out(name, entry)
    if parts := _parts(name):
        conjunction = " and " if re.search(r" and |&", name, re.IGNORECASE) else " or "
        return conjunction.join(_spelt_out(part, entry) for part, entry in parts)
    # Capitals inside a word are kept: "COPD", "HbA1c".
    return " ".join(word.lower() if word.istitle() else word for word in name.split(" "))


@cache
def _entries() -> tuple[_Entry, ...]:
    tables = tomllib.loads((ASSETS / "catalogue.toml").read_text(encoding="utf-8"))
    return tuple(
        _Entry(aliases=table.pop("aliases"), concept=Concept(name=name, **table))
        for name, table in tables.items()
    )


@cache
def _index() -> dict[str, _Entry]:
    return {
        _key(name): entry for entry in _entries() for name in (entry.concept.name, *entry.aliases)
    }


def _key(name: str) -> str:
    return re.sub(r"[\s\-.:()\[\]]", "", name).casefold()


def _tidy(column_name: str) -> str:
    """The name in words, without the marks of a column heading."""
    name = column_name.strip()
    if " " not in name:  # only then do hyphens and capitals stand for spaces
        name = _CAMEL_HUMP.sub(" ", _HYPHEN_IN_WORDS.sub(" ", name))
    name = " ".join(name.replace("_", " ").split())
    return _SUFFIX.sub("", _PREFIX.sub("", name)) or column_name


def _matches(name: str) -> list[_Entry]:
    if entry := _entry(name):
        return [entry]
    return list({entry.concept.name: entry for _, entry in _parts(name)}.values())


def _entry(name: str) -> _Entry | None:
    if entry := _index().get(_key(name)):
        return entry
    if not (bracketed := _BRACKETED.fullmatch(name)):
        return None
    outside, inside = map(_key, bracketed.groups())
    if (entry := _index().get(outside)) and entry is _index().get(inside):  # "dyspnoea (SOB)"
        return entry
    return _index().get(inside + outside)  # "pain (chest)"


def _parts(name: str) -> list[tuple[str, _Entry]]:
    """The parts of "A or B" with their entries; nothing unless every part is known."""
    first, *others = _CONJUNCTION.split(name)
    site, _, finding = first.rpartition(" ")
    if finding.casefold() in _TAKES_A_SITE:
        others = [f"{site} {part}" if part.casefold() in _TAKES_A_SITE else part for part in others]
    last_finding = name.rpartition(" ")[2]
    if last_finding.casefold() in _TAKES_A_SITE and not _entry(first):
        first = f"{first} {last_finding}"
    known = [(part.strip(), entry) for part in (first, *others) if (entry := _entry(part))]
    return known if len(known) == 1 + len(others) else []


def _spelt_out(name: str, entry: _Entry) -> str:
    """The catalogue's spelling of the user's own word, or its name for an abbreviation."""
    words = (alias for alias in entry.aliases if not alias.isupper() and _key(alias) == _key(name))
    return next(words, entry.concept.name)
