"""The paper's prevalence floor and strata."""

from collections.abc import Sequence

from pythia.stats.results import ConceptResult
from pythia.values import Value

# Below this, the paper found that development results overstate sensitivity.
PREVALENCE_FLOOR = 0.05
_BANDS = ((0.0, 0.02), (0.02, PREVALENCE_FLOOR), (PREVALENCE_FLOOR, 0.10), (0.10, None))


class Stratum(Value):
    """Concepts from `low` up to but not including `high`. The last stratum has no `high`."""

    low: float
    high: float | None
    results: tuple[ConceptResult, ...]


def below_floor(prevalence: float) -> bool:
    return prevalence < PREVALENCE_FLOOR


def strata(results: Sequence[ConceptResult]) -> list[Stratum]:
    """All four strata, rarest first, the empty ones too."""
    return [
        Stratum(
            low=low,
            high=high,
            results=tuple(
                result
                for result in results
                if low <= result.prevalence and (high is None or result.prevalence < high)
            ),
        )
        for low, high in _BANDS
    ]
