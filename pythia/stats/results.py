"""What a study found, in the plain form that statistics and figures start from."""

from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Self

from pydantic import Field

from pythia.stats.counts import Call, Counts
from pythia.values import Value


class Method(StrEnum):
    PYTHIA = "pythia"
    LEXICON = "lexicon"
    BERT = "bert"
    PROMPT_ONLY = "prompt_only"
    WITHOUT_MODEL = "without_model"


RIVALS = (Method.PYTHIA, Method.LEXICON, Method.BERT)
# The whole detector, and what is left of it without each of its halves.
VARIANTS = (Method.PYTHIA, Method.PROMPT_ONLY, Method.WITHOUT_MODEL)


class Targets(Value):
    sensitivity: float = Field(default=0.75, ge=0, le=1)
    specificity: float = Field(default=0.75, ge=0, le=1)


class Sample(Value):
    """Several methods' calls on the same notes. All the tuples run in step."""

    note_ids: tuple[str, ...]
    # Notes of one patient, or with one text, share a cluster: they are not independent.
    clusters: tuple[int, ...]
    truth: tuple[bool, ...]
    calls: dict[Method, tuple[Call, ...]]

    def counts(self, method: Method) -> Counts:
        return Counts.of(self.truth, self.calls[method])

    def only(self, methods: Collection[Method]) -> Self:
        return self.but(calls={m: calls for m, calls in self.calls.items() if m in methods})


class ConceptResult(Value):
    concept: str
    # Cross-validated wherever a method is fitted to these notes.
    development: Sample
    validation: Sample
    # How much a miss matters beside a false alarm, as the detector was set.
    weight: float = 0.5

    @property
    def prevalence(self) -> float:
        truth = self.development.truth + self.validation.truth
        return sum(truth) / len(truth)

    @property
    def methods(self) -> tuple[Method, ...]:
        """Those with both development and validation calls, in the usual order."""
        return tuple(
            m for m in Method if m in self.development.calls and m in self.validation.calls
        )

    def only(self, methods: Collection[Method]) -> Self:
        return self.but(
            development=self.development.only(methods), validation=self.validation.only(methods)
        )


def methods_in(results: Iterable[ConceptResult]) -> list[Method]:
    """The methods that any concept has, in the usual order."""
    found = {method for result in results for method in result.methods}
    return [method for method in Method if method in found]
