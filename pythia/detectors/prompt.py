"""The part of a request that the loop may rewrite."""

from pythia.notes.catalogue import readable
from pythia.values import Value


class Prompt(Value):
    question: str
    rules: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join((*self.rules, self.question))


def seed_prompt(concept: str) -> Prompt:
    return Prompt(question=f"Is the patient showing signs of {readable(concept)}?")
