"""What a label cell says."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from pythia.notes.reading import names
from pythia.notes.reading.choices import Choices, Option, Question
from pythia.notes.reading.table import Row, Table

_PRESENT = "1 yes y true t present positive pos + checked affirmed confirmed ✓ ✔ wahr vrai"
_ABSENT = "0 no n false f absent negative neg unchecked negated denied falsch faux"
_USUAL = dict.fromkeys(_PRESENT.split(), True) | dict.fromkeys(_ABSENT.split(), False)
_USUAL["not present"] = False
# How R, SQL, pandas, SAS and Excel write an empty cell.
MISSING = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n", "."))
_UNLABELLED = ("unlabelled", "unlabeled")


def plain(cell: str) -> str:
    """A cell without its padding and case, and with 1.0 or 1,00 as 1."""
    value = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    whole = re.fullmatch(r"['+]?0*(\d+)(?:[.,]0*)?(?:e[+-]?0+)?", value)
    return whole[1] if whole else value


def usual_label(cell: str) -> bool | None:
    return _USUAL.get(plain(cell))


def is_label(value: str) -> bool:
    return value in _USUAL or value in _UNLABELLED


def quoted(cell: str) -> str:
    """A cell for a message, unless it is long enough to be part of a note."""
    value = cell.strip()
    return f'"{value}"' if len(value) <= 25 and len(value.split()) <= 3 else "a longer text"


def read_labels(
    table: Table, rows: Iterable[Row], column: str, siblings: Sequence[str], choices: Choices
) -> Iterator[bool | None]:
    """Each row's label. `siblings` are a wide table's label columns, which may share a coding."""
    meanings: dict[str, bool | None] = {**_USUAL, **dict.fromkeys(_UNLABELLED)}
    meanings |= dict.fromkeys(MISSING, False if choices.blank_is_absent else None)
    meanings |= stated_meanings(column, choices)
    index = table.header.index(column)
    seen: dict[str, bool | None] = {}
    for number, cells in rows:
        cell = cells[index]
        if cell not in seen:
            if plain(cell) not in meanings:
                raise _question(table, number, column, cell, siblings, choices)
            seen[cell] = meanings[plain(cell)]
        yield seen[cell]


def stated_meanings(column: str, choices: Choices) -> dict[str, bool | None]:
    everywhere, here = {}, {}
    stated = ((choices.present, True), (choices.absent, False), (choices.unlabelled, None))
    for entries, meaning in stated:
        for entry in entries:
            everywhere[plain(entry)] = meaning
            for sign in re.finditer("=", entry):
                if names.key(entry[: sign.start()]) == names.key(column):
                    here[plain(entry[sign.end() :])] = meaning
    return everywhere | here


def _question(
    table: Table, row: int, column: str, cell: str, siblings: Sequence[str], choices: Choices
) -> Question:
    def option(label: str, **additions: str) -> Option:
        changes = {name: (*getattr(choices, name), entry) for name, entry in additions.items()}
        return Option(label=label, choices=choices.but(**changes))

    def coding(name: str) -> set[str]:
        return set(map(plain, set(table.values(name)))) - MISSING

    place, value = table.place(row, column), plain(cell)
    # Without its column of labels, a long table would read as present throughout.
    leave_out = [option(f'"{column}" is not a label column', ignore=column)] if siblings else []
    ignore = (
        f", or leave the column out with --ignore-column {shlex.quote(column)}" if siblings else ""
    )
    if value == "2" and "0" not in coding(column):
        alone = any("0" in coding(sibling) for sibling in siblings)
        one, two = (f"{column}={code}" if alone else code for code in "12")
        return Question(
            f"{place}: the labels use 1 and 2, and either could mean present",
            f"say which with --present {shlex.quote(one)} --absent {shlex.quote(two)} "
            f"or the reverse{ignore}",
            "present",
            [
                option("1 is present and 2 is absent", present=one, absent=two),
                option("2 is present and 1 is absent", present=two, absent=one),
                *leave_out,
            ],
        )
    shown = quoted(cell)
    entry = shlex.quote(value) if shown.startswith('"') else "VALUE"
    return Question(
        f"{place}: {shown} is neither present (1) nor absent (0)",
        f"correct the cell, or use --present {entry}, --absent {entry} or --unlabelled {entry}"
        f"{ignore}",
        "unlabelled",
        [
            option(f"Leave notes with {shown} unlabelled", unlabelled=value),
            option(f"Count {shown} as present", present=value),
            option(f"Count {shown} as absent", absent=value),
            *leave_out,
        ],
    )
