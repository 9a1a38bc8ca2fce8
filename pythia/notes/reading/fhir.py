"""FHIR DocumentReference resources, with their text inline."""

import base64
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from pythia.errors import BadInput
from pythia.notes.reading.records import Record, Records
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Row, Table, cell_text

_HEADER = ("note_id", "patient_id", "date", "note_type", "text")
_TEXT_TYPES = ("text/plain", "text/html", "application/xhtml+xml")


def read_fhir(name: str, records: Records, row_word: str) -> Table:
    def rows() -> Iterator[Row]:
        for number, resource in records():
            if resource.get("resourceType") != "DocumentReference":
                continue
            patient = cell_text(_at(resource, "subject", "reference"))
            cells = (
                resource.get("id"),
                patient.rpartition("Patient/")[2].partition("/_history")[0]
                or _at(resource, "subject", "identifier", "value"),
                _at(resource, "context", "period", "start") or resource.get("date"),
                _at(resource, "type", "text") or _at(resource, "type", "coding", 0, "display"),
                _text(resource, f"{name}, {row_word} {number}"),
            )
            yield number, list(map(cell_text, cells))

    return Table(name, _HEADER, rows, row_word)


def _text(resource: Record, place: str) -> str:
    """Nothing for a withdrawn document, a PDF or a link: links are never followed."""
    withdrawn = {"entered-in-error", "superseded"}
    if {str(resource.get("status")), str(resource.get("docStatus"))} & withdrawn:
        return ""
    contents = resource.get("content")
    for wanted in _TEXT_TYPES:
        for content in contents if isinstance(contents, list) else ():
            kind = cell_text(_at(content, "attachment", "contentType") or "text/plain").lower()
            if kind.startswith(wanted) and (data := _at(content, "attachment", "data")):
                text = _decode(cell_text(data), kind, place)
                return text if wanted == "text/plain" else _without_markup(text)
    return ""


def _decode(data: str, content_type: str, place: str) -> str:
    charset = re.search(r'charset="?([\w-]+)', content_type)
    try:
        raw = base64.b64decode("".join(data.split()), validate=True)
        return raw.decode(charset[1]) if charset else Source(place, raw).read_text()
    except (ValueError, LookupError):
        raise BadInput(
            f'{place}, field "content.attachment.data": this is not text in base64; '
            "export the document again."
        ) from None


def _at(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


class _VisibleText(HTMLParser):
    _BLOCK = re.compile(r"p|div|br|li|tr|h\d|table|section")

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in ("style", "script", "title")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self.parts.append("\n" if self._BLOCK.fullmatch(tag) else " " * (tag in ("td", "th")))

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data)


def _without_markup(html: str) -> str:
    parser = _VisibleText()
    parser.feed(html)
    parser.close()
    return "\n".join(filter(None, map(str.strip, "".join(parser.parts).splitlines())))
