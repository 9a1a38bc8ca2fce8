"""Decide which tables hold the notes, and which only add labels to them."""

from collections.abc import Sequence
from dataclasses import dataclass

from pythia.errors import BadInput
from pythia.notes.reading import names, redcap
from pythia.notes.reading.choices import Choices, Columns, Option, Question
from pythia.notes.reading.columns import guess_note_columns, span_columns
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.table import Table


@dataclass(frozen=True)
class Part:
    """A table and what its columns hold. It holds notes if it has a text column."""

    table: Table
    columns: Columns


def arrange(tables: Sequence[Table], choices: Choices, remarks: Remarks) -> list[Part]:
    """The tables of use, those with notes first."""
    filled = [table for table in tables if table.sample and not redcap.is_dictionary(table)]
    if not filled:
        name = tables[0].name if len(tables) == 1 else "What was given"
        raise BadInput(f"{name} holds no notes; it needs a header row and a row for each note.")
    parts = [Part(table, guess_note_columns(table, choices)) for table in filled]
    main = max(parts, key=lambda part: _claim(part, choices))
    _check_stated(filled, main, choices)
    if main.columns.text is None:
        raise _which_column(main, "text", "it is not clear which column holds the notes", choices)
    if not main.table.values(main.columns.text):
        raise BadInput(
            f"{main.table.place(main.table.sample[0][0], main.columns.text)}: there is no note "
            "text here or below; export the notes with their text, or add the file that has it."
        )

    notes, labels = [], []
    for part in parts:
        if part is main or _continues(part, main):
            notes.append(part)
        elif key := _key_column(part, main):
            labels.append(Part(part.table, part.columns.but(id=key, text=None)))
        else:
            remarks.add("Skipped tables with neither notes nor a note id", part.table.name)
    if len({frozenset(map(names.key, part.table.header)) for part in notes}) > 1:
        for part in notes:
            remarks.add(
                "Tables with different columns were put together; if they are different sets of "
                "notes, import them one at a time",
                part.table.name,
            )
    for table in tables:
        if not table.sample:
            remarks.add("Skipped tables with no rows", table.name)
    return notes + labels


def _has_text(part: Part) -> bool:
    text = part.columns.text
    return bool(text and part.table.values(text)) and not span_columns(part.table)


def _claim(part: Part, choices: Choices) -> tuple[bool, bool, bool, int]:
    """How likely a table is to be the notes, rather than a cover sheet or labels with comments."""
    text = part.columns.text
    usual = [names.key(choices.text)] if choices.text else names.TEXT
    size = sum(map(len, part.table.values(text))) if text else len(part.table.sample)
    return _has_text(part), names.key(text or "") in usual, bool(part.columns.id), size


def _continues(part: Part, main: Part) -> bool:
    """Whether a table holds more notes, as the next file of an export does."""
    ours, theirs = main.columns, part.columns
    if not _has_text(part):
        return False
    if names.key(theirs.text or "") in (names.key(ours.text or ""), *names.TEXT):
        return True
    if ours.id and theirs.id:
        return _ids(main.table, ours.id).isdisjoint(_ids(part.table, theirs.id))
    return False


def _key_column(part: Part, main: Part) -> str | None:
    """The column by which a further table refers to the notes."""
    if main.columns.id is None:
        return part.columns.id
    # Any column of labels shares the values 0 and 1 with ids that are numbers.
    ids = _ids(main.table, main.columns.id) - {"0", "1"}
    first = part.table.header[0]
    shares_ids = first != part.columns.patient and not ids.isdisjoint(_ids(part.table, first))
    return part.table.find(main.columns.id) or part.columns.id or (first if shares_ids else None)


def _ids(table: Table, column: str) -> set[str]:
    return set(map(names.loose_id, table.values(column)))


def _check_stated(tables: Sequence[Table], main: Part, choices: Choices) -> None:
    def exists(name: str) -> bool:
        return any(table.find(name) for table in tables)

    for field in ("id", "patient", "date", "text", "concept", "value"):
        if (name := getattr(choices, field)) and not exists(name):
            raise _which_column(main, field, f'there is no column "{name}"', choices)
    for name in (*(choices.labels or ()), *(choices.subgroups or ()), *choices.ignore):
        if not exists(name):
            raise BadInput(f'{main.table.name} has no column "{name}"; use {_listed(main)}.')


def _which_column(part: Part, field: str, doubt: str, choices: Choices) -> Question:
    question = Question(
        f"{part.table.name}: {doubt}",
        f"give --{field}-column {_listed(part)}",
        field,
        [Option(label=name, choices=choices.but(**{field: name})) for name in part.table.header],
    )
    question.columns, question.preview = part.columns, part.table.preview()
    return question


def _listed(part: Part) -> str:
    header = part.table.header
    shown = ", ".join(f'"{name[:40]}"' for name in header[:12])
    return f"one of {shown}" + (f" and {len(header) - 12} more" if len(header) > 12 else "")
