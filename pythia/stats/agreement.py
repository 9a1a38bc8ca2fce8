"""How well two reviewers agree."""

from pythia.stats.counts import Counts


def cohens_kappa(pairs: Counts) -> float | None:
    """With one reviewer as the truth and the other as the calls; it does not matter which.

    None where chance alone would give full agreement, as when both always say absent.
    """
    both, neither, only_first, only_second = pairs.tp, pairs.tn, pairs.fn, pairs.fp
    disagreement_by_chance = (both + only_first) * (only_first + neither) + (both + only_second) * (
        only_second + neither
    )
    if not disagreement_by_chance:
        return None
    return 2 * (both * neither - only_first * only_second) / disagreement_by_chance
