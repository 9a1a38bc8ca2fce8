"""One note a file, with brat's annotations beside it or without."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pythia.errors import BadInput
from pythia.notes.reading.annotations import Document, Mark, annotated_tables, assertion
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.source import Source
from pythia.notes.reading.table import Row, Table

_SPAN = re.compile(r"(T\d+)\s+(\S+) (\d{1,9})(?: \d+;\d+)* (\d{1,9})\t(.*)")
_LINK = re.compile(r"\w+:(\w+)")


def read_text_files(
    texts: Sequence[Source], annotations: Sequence[Source], remarks: Remarks
) -> list[Table]:
    distinct = len({source.stem for source in texts}) == len(texts)
    ids = [source.stem if distinct else _without_suffix(source) for source in texts]
    if not annotations:

        def rows() -> Iterator[Row]:
            for number, (note_id, source) in enumerate(zip(ids, texts, strict=True), 1):
                yield number, [note_id, source.read_text()]

        return [Table("the text files", ("note_id", "text"), rows, "file")]

    unpaired = {_without_suffix(source): source for source in annotations}
    documents = {}
    for note_id, source in zip(ids, texts, strict=True):
        if note_id in documents:
            raise BadInput(f"Two files are named {source.name}; rename one.")
        text = source.read_text()
        beside = unpaired.pop(_without_suffix(source), None)
        marks = _brat_marks(beside, text) if beside else []
        if not marks:  # brat makes an empty .ann file for a note that nobody has opened
            remarks.add("Left unlabelled, having no annotations", source.name)
        documents[note_id] = Document({"text": text}, [marks] if marks else [])
    if unpaired:
        name = next(iter(unpaired))
        raise BadInput(f"{name}.ann has no {name}.txt beside it; add the note's text file.")
    return annotated_tables("the brat files", documents, remarks)


def _without_suffix(source: Source) -> str:
    return str(PurePosixPath(source.name).with_suffix(""))


def _brat_marks(source: Source, text: str) -> list[Mark]:
    lines = re.split(r"\r?\n", source.read_text())
    spans = {}
    for number, line in enumerate(lines, 1):
        if span := _SPAN.match(line):
            extent = _extent(text, int(span[3]), int(span[4]), span[5])
            if extent is None:
                raise BadInput(
                    f"{source.name}, line {number}: the marked words are not at that place in the "
                    "note; use the text file that was annotated."
                )
            spans[span[1]] = (span[2], span[5], extent)
        elif re.match(r"T\d", line):
            raise BadInput(f"{source.name}, line {number}: this is not a brat span; correct it.")

    # Attributes and relations may point at an event, which stands for the span that triggers it.
    records = [words for line in lines if len(words := line.split()) >= 2]
    trigger = {w[0]: w[1].partition(":")[2] for w in records if re.fullmatch(r"E\d+", w[0])}
    qualifiers, modifiers = defaultdict(list), defaultdict(list)
    for line_id, kind, *rest in records:
        if re.fullmatch(r"[AM]\d+", line_id) and rest:
            target, value = rest[0], " ".join(rest[1:])
            if value.casefold() not in ("false", "no"):
                flag = value.casefold() in ("", "true", "yes")
                qualifiers[trigger.get(target, target)].append(kind if flag else value)
        elif re.fullmatch(r"R\d+", line_id) and len(ends := _LINK.findall(" ".join(rest))) == 2:
            origin, target = (trigger.get(end, end) for end in ends)
            if origin in spans and assertion([spans[origin][0]]) is not True:
                qualifiers[target].append(spans[origin][0])  # a cue such as Negation
            elif origin in spans and kind.casefold().startswith(("modif", "locat")):
                modifiers[target].append(spans[origin][1])
    return [
        Mark(kind, words, assertion(qualifiers[id_]), extent, tuple(modifiers[id_]))
        for id_, (kind, words, extent) in spans.items()
    ]


def _extent(text: str, start: int, end: int, words: str) -> tuple[int, int] | None:
    """Where the words are, allowing for line ends that Windows has lengthened since."""
    first_word = "".join(words.split()[:1])
    if end <= len(text) and text[start:end].lstrip().startswith(first_word):
        return start, end
    short = text.replace("\r\n", "\n")
    if end <= len(short) and short[start:end].lstrip().startswith(first_word):
        return start + short.count("\n", 0, start), end + short.count("\n", 0, end)
    return None
