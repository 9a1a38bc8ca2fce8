"""Label Studio's JSON export."""

from collections.abc import Iterator, Sequence

from pythia.errors import BadInput
from pythia.notes.reading import names
from pythia.notes.reading.annotations import Document, Mark, annotated_tables, assertion
from pythia.notes.reading.label_values import usual_label
from pythia.notes.reading.records import Record
from pythia.notes.reading.remarks import Remarks
from pythia.notes.reading.table import Table, cell_text


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "annotations" in record


def read_label_studio(name: str, tasks: Sequence[Record], remarks: Remarks) -> list[Table]:
    documents: dict[str, Document] = {}
    for number, task in enumerate(tasks, 1):
        try:
            fields = {k: v for k, v in task["data"].items() if not isinstance(v, list | dict)}
            own_id = next((k for n in names.ID for k in fields if names.key(k) == n), None)
            note_id = cell_text(fields.pop(own_id, None) or task.get("id", number))
            done = [a for a in task.get("annotations") or () if not a.get("was_cancelled")]
            settled = [a for a in done if a.get("ground_truth")] or done
            readings = [list(_marks(annotation["result"])) for annotation in settled]
        except (LookupError, TypeError, AttributeError, ValueError):
            raise BadInput(
                f"{name}, task {number}: this is not as Label Studio writes it; "
                "export the project again as JSON."
            ) from None
        earlier = documents.get(note_id, Document(fields, []))
        if earlier.fields != fields:
            raise BadInput(
                f'{name}, task {number}, field "{own_id or "id"}": an earlier task has the same '
                "id; give each note its own."
            )
        documents[note_id] = Document(fields, [*earlier.readings, *readings])
    return annotated_tables(name, documents, remarks)


def _marks(results: Sequence[Record]) -> Iterator[Mark]:
    regions = {result.get("id") for result in results if "labels" in result.get("value", {})}
    for result in results:
        value = result.get("value", {})
        if "labels" in value:
            # Choices made about a span, such as "Negated", share its id.
            about = [r for r in results if r.get("id") and r.get("id") == result.get("id")]
            present = assertion(c for r in about for c in r["value"].get("choices", ()))
            extent = (int(value["start"]), int(value["end"])) if "start" in value else None
            for kind in value["labels"]:
                yield Mark(str(kind), cell_text(value.get("text")), present, extent)
        elif result.get("id") not in regions - {None}:
            for choice in map(str, value.get("choices", ())):
                label = usual_label(choice)
                if label is None and assertion([choice]):  # the choice itself names a concept
                    yield Mark(choice, choice)
                else:
                    present = assertion([choice]) if label is None else label
                    yield Mark(str(result["from_name"]), present=present, is_answer=True)
