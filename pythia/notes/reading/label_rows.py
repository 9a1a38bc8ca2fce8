"""Gather labels and spans from wide and long tables."""

from collections.abc import Iterable, Mapping

from pythia.errors import BadInput
from pythia.notes.corpus import Labels, Span
from pythia.notes.reading import names, redcap
from pythia.notes.reading.choices import Choices, Question
from pythia.notes.reading.columns import concept_names, span_columns
from pythia.notes.reading.label_values import MISSING, plain, read_labels
from pythia.notes.reading.layout import Part
from pythia.notes.reading.note_rows import clean
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.table import Row, is_unnamed


class LabelBook:
    def __init__(
        self,
        raw_texts: Mapping[str, str],
        checkboxes: Mapping[str, str],
        choices: Choices,
        remarks: Remarks,
    ) -> None:
        self._raw_texts = raw_texts
        self._checkboxes = checkboxes
        self._choices = choices
        self._remarks = remarks
        self._renamed = {names.key(column): name for column, name in choices.rename.items()}
        self._spellings: dict[str, str] = {}
        # None: stated to be unlabelled, or contradicted.
        self._labels: dict[str, dict[str, bool | None]] = {}
        self._contradicted: set[tuple[str, str]] = set()
        self._left_out: set[str] = set()
        self._spans: dict[Span, str] = {}

    def add(self, part: Part, note_of: Mapping[int, str]) -> None:
        """Take in a table's labels, given the note that each row number is about."""
        table, columns = part.table, part.columns
        redcap.remark_on_open_forms(table, self._remarks)
        self._left_out |= {names.key(name) for name in table.header if name not in columns.labels}
        rows = [row for row in table.rows() if row[0] in note_of]
        for column in columns.labels:
            concept = self._concept(self._column_concept(part, column))
            labels = read_labels(table, rows, column, columns.labels, self._choices)
            for row, label in zip(rows, labels, strict=True):
                self._set(concept, note_of[row[0]], label, part, row, column)
        if columns.concept:
            self._add_long(part, rows, columns.concept, note_of)

    def finish(self) -> tuple[dict[str, Labels], tuple[Span, ...]]:
        spans = []
        for span, place in self._spans.items():
            if self._labels[span.concept].setdefault(span.note_id, True):
                spans.append(span)
            else:
                self._remarks.add("Skipped spans in notes not labelled present for them", place)
        labels: dict[str, Labels] = {}
        for concept, stated in self._labels.items():
            default = False if self._choices.blank_is_absent else None
            every = ((note_id, stated.get(note_id, default)) for note_id in self._raw_texts)
            labels[concept] = {note_id: label for note_id, label in every if label is not None}
            if 0 < len(labels[concept]) < len(self._raw_texts) and all(labels[concept].values()):
                self._remarks.add(
                    "No note is labelled absent for these concepts, as a blank is unlabelled "
                    "unless you say that it means absent (--blank-is-absent)",
                    concept,
                )
        return labels, tuple(spans)

    def _add_long(
        self, part: Part, rows: list[Row], column: str, note_of: Mapping[int, str]
    ) -> None:
        table, value = part.table, part.columns.value
        labels: Iterable[bool | None] = [True] * len(rows)
        if value:
            labels = read_labels(table, rows, value, (), self._choices)
        index, extent = table.header.index(column), span_columns(table)
        for row, label in zip(rows, labels, strict=True):
            number, cells = row
            cell = " ".join(cells[index].split())
            if not cell and value and label:
                raise BadInput(f"{table.place(number, column)}: name the concept for this label.")
            for name in [cell] if cell and (value or extent) else concept_names(cell):
                if extent and names.key(name) in self._left_out - self._spellings.keys():
                    continue  # its column was not taken as labels
                concept = self._concept(self._renamed.get(names.key(name), name))
                if not extent:
                    self._set(concept, note_of[number], label, part, row, value or column)
                elif label:
                    span = self._span(part, row, note_of[number], concept)
                    self._spans[span] = table.place(number)

    def _span(self, part: Part, row: Row, note_id: str, concept: str) -> Span:
        table, (number, cells), raw = part.table, row, self._raw_texts[note_id]
        offsets: list[int] = []
        for column in span_columns(table):
            value = plain(cells[table.header.index(column)])
            least = offsets[0] + 1 if offsets else 0
            if not (value.isdecimal() and len(value) < 10 and least <= int(value) <= len(raw)):
                raise BadInput(
                    f"{table.place(number, column)}: the span is not inside its note of "
                    f"{len(raw):,} characters; count from 0, with the end after the start."
                )
            offsets.append(int(value))
        length = len(clean(raw).rstrip())
        start, end = (min(len(clean(raw[:offset])), length) for offset in offsets)
        return Span(note_id, concept, start, end)

    def _set(
        self, concept: str, note_id: str, label: bool | None, part: Part, row: Row, column: str
    ) -> None:
        labels = self._labels[concept]
        if not label and plain(row[1][part.table.header.index(column)]) in MISSING:
            return  # a blank yields to any other row, and is settled at the end
        if labels.get(note_id) is None and (concept, note_id) not in self._contradicted:
            labels[note_id] = label
        elif label is not None and labels[note_id] not in (label, None):
            labels[note_id] = None
            self._contradicted.add((concept, note_id))
            self._remarks.add(
                "Left unlabelled where a label contradicts an earlier one for the same note",
                part.table.place(row[0], column),
            )

    def _concept(self, name: str) -> str:
        """The first spelling met, so that "Chest pain" and "chest_pain" are one concept."""
        concept = self._spellings.setdefault(names.key(name), name)
        self._labels.setdefault(concept, {})
        return concept

    def _column_concept(self, part: Part, column: str) -> str:
        if name := self._renamed.get(names.key(column)) or self._checkboxes.get(column.casefold()):
            return name
        if not _names_nothing(column):
            return redcap.checkbox_name(column, self._remarks)
        if sum(map(_names_nothing, part.columns.labels)) > 1:
            raise BadInput(
                f'{part.table.name}: label columns such as "{column}" do not say which concept '
                "they are about; name each in a header row, or with --rename COLUMN=CONCEPT."
            )
        if name := " ".join((self._choices.concept_name or "").split()):
            return name
        raise Question(
            f'{part.table.name}, column "{column}": the labels do not say which sign or symptom '
            "they are about",
            'name it with --concept-name, as in --concept-name "chest pain"',
            "concept_name",
        )


def _names_nothing(column: str) -> bool:
    return names.key(column) in names.UNNAMED_LABEL or is_unnamed(column)
