"""JSON and JSON Lines: plain records, FHIR resources or Label Studio tasks."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from pythia.errors import BadInput
from pythia.notes.reading import limits
from pythia.notes.reading.fhir import read_fhir
from pythia.notes.reading.label_studio import is_task, read_label_studio
from pythia.notes.reading.records import Record, Records, record_table
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Table

_LONGEST_LINE = 30 * limits.MAX_NOTE_CHARACTERS
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(strict=False)


def read_json(source: Source, remarks: Remarks, whole: bool) -> list[Table]:
    with source.text() as text:
        lines = (line.strip() for line in iter(partial(text.readline, _LONGEST_LINE), ""))
        top = list(islice(filter(None, lines), 2))
    records: Records
    if len(top) == 2 and top[0].startswith("{") and top[0].endswith("}"):
        records, row_word = partial(_lines, source), "line"
    else:
        records, row_word = partial(enumerate, _document(source), 1), "record"

    first: Record = next((record for _, record in records()), {})
    if "resourceType" in first:
        return [read_fhir(source.name, records, row_word)]
    if is_task(first):
        return read_label_studio(source.name, [task for _, task in records()], remarks)
    return [record_table(source.name, records, row_word, whole)]


def _lines(source: Source) -> Iterator[tuple[int, Record]]:
    with source.text() as text:
        for number, line in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
            if len(line) == _LONGEST_LINE:
                raise limits.too_long(f"{source.name}, line {number}")
            if not line.isspace():
                yield number, _record(_parse(source, line, number), source, f"line {number}")


def _document(source: Source) -> list[Record]:
    found = _parse(source, source.read_text().strip() or "[]", 1)
    if isinstance(found, dict):
        # A list may be wrapped, as in {"notes": [...]} or the entries of a FHIR Bundle.
        lists = [v for v in found.values() if v and isinstance(v, list) and isinstance(v[0], dict)]
        single = is_task(found) or found.get("resourceType", "Bundle") != "Bundle"
        found = [found] if single or not lists else found.get("entry") or max(lists, key=len)
    items = found if isinstance(found, list) else [found]
    records = [_record(item, source, f"record {n}") for n, item in enumerate(items, 1)]
    return [r["resource"] if isinstance(r.get("resource"), dict) else r for r in records]


def _parse(source: Source, text: str, line: int) -> Any:
    try:
        value = _DECODER.decode(text)
        if _ESCAPED_SURROGATE.search(text):  # half an emoji, left by a cut, could not be stored
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        line += text.rstrip().count("\n", 0, error.pos)
        raise BadInput(
            f"{source.name}, line {line}, character {error.colno}: this is not valid JSON; "
            "correct it or export the file again."
        ) from None
    except (RecursionError, ValueError):
        raise BadInput(
            f"{source.name}, line {line}: the JSON is nested too deeply or holds an endless "
            "number; export the file again."
        ) from None
    return value


def _record(value: object, source: Source, where: str) -> Record:
    if not isinstance(value, dict):
        raise BadInput(
            f'{source.name}, {where}: write each note as an object, such as {{"text": "..."}}.'
        )
    return value
