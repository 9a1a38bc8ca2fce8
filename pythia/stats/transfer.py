"""How well development results carried over to validation notes."""

from pythia.stats.rates import Metric
from pythia.stats.results import ConceptResult, Method


def transfer_gap(result: ConceptResult, method: Method, metric: Metric) -> float | None:
    """The paper's δ, development minus validation: above zero, development flattered."""
    if method not in result.methods:
        return None
    development: float | None = getattr(result.development.counts(method), metric)
    validation: float | None = getattr(result.validation.counts(method), metric)
    if development is None or validation is None:
        return None
    return development - validation
