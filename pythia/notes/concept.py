"""What is to be detected: a symptom, an event, a circumstance."""

from collections.abc import Mapping
from typing import Literal

from pydantic import Field

from pythia.values import Value


class Concept(Value):
    name: str
    # The clinician's own criteria. The loop never edits them.
    definition: str = ""
    terms: tuple[str, ...] = ()
    # The clinician's own yes-or-no question. Without one, it is made from the name.
    question: str = ""
    # What a label is about. A patient's label is stored on each of their notes.
    unit: Literal["note", "patient"] = "note"
    # How many of a patient's notes must show it.
    least_notes: int = Field(default=1, ge=1)

    @property
    def notes_needed(self) -> int:
        return self.least_notes if self.unit == "patient" else 1

    def charts(self, patient_of: Mapping[str, str | None]) -> dict[str, list[str]]:
        """The notes that share one label, under the first one's id: a patient's, or each alone."""
        members: dict[object, list[str]] = {}
        for note, patient in patient_of.items():
            members.setdefault((self.unit == "patient" and patient) or (note,), []).append(note)
        return {notes[0]: notes for notes in members.values()}
