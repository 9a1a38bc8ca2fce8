"""REDCap's names for checkbox columns, and its data dictionary."""

import re
from collections.abc import Iterable

from pythia.notes.reading import names
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.table import Table

_FIELD, _OPTIONS = "Variable / Field Name", "Choices, Calculations, OR Slider Labels"


def is_dictionary(table: Table) -> bool:
    return bool(table.find(_FIELD) and table.find(_OPTIONS))


def checkbox_labels(tables: Iterable[Table]) -> dict[str, str]:
    """From any data dictionary: "1, Fever | 2, Cough" makes symptom___1 "Fever"."""
    labels = {}
    for table in filter(is_dictionary, tables):
        field, options = (table.header.index(table.find(name) or "") for name in (_FIELD, _OPTIONS))
        for _, cells in table.rows():
            for code, label in re.findall(r"([^,|]+),([^|]+)", cells[options]):
                labels[f"{cells[field].strip()}___{code.strip()}".casefold()] = label.strip()
    return labels


def checkbox_name(column: str, remarks: Remarks) -> str:
    """The concept in "symptom___fever" or "Symptoms (choice=Fever)"; other names as they are."""
    if labelled := re.search(r"\(choice=(.+)\)$", column):
        return labelled[1].strip("' ")
    field, _, code = column.partition("___")
    if code.isdigit():
        remarks.add(
            "These checkboxes have only a number for a name; add REDCap's data dictionary as a "
            "further file, or rename them",
            column,
        )
        return column
    return code.replace("_", " ") if field and code else column


def remark_on_open_forms(table: Table, remarks: Remarks) -> None:
    if not any("___" in column or "(choice=" in column for column in table.header):
        return
    for column in filter(names.is_form_status, table.header):
        index = table.header.index(column)
        for number, cells in table.rows():
            if cells[index].strip().casefold() in ("0", "incomplete"):
                remarks.add(
                    "An unticked box counts as absent, though these forms are marked incomplete",
                    table.place(number),
                )
