"""A sign or symptom to detect."""

from pythia.values import Value


class Concept(Value):
    name: str
    # The clinician's own words. The loop never edits them.
    definition: str = ""
    terms: tuple[str, ...] = ()
