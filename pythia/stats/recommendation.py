"""Which method to use. Only development notes decide, so validation stays an honest test."""

from pythia.stats.counts import Counts
from pythia.stats.results import ConceptResult, Method


def recommended_method(result: ConceptResult) -> Method:
    """The lexicon where it does as well as Pythia, being simpler. BERT only where it is better."""
    counts = {method: result.development.counts(method) for method in result.development.calls}
    choice = Method.PYTHIA
    if Method.LEXICON in counts and _does_as_well(
        counts[Method.LEXICON], counts[choice], result.weight
    ):
        choice = Method.LEXICON
    if Method.BERT in counts and _is_better(counts[Method.BERT], counts[choice]):
        choice = Method.BERT
    return choice


def _does_as_well(own: Counts, rival: Counts, weight: float) -> bool:
    """At an even weight too, or an extreme one would favour flagging all notes or none."""
    return own.tp > 0 and all(own.merit(w) >= rival.merit(w) for w in (weight, 0.5))


def _is_better(own: Counts, rival: Counts) -> bool:
    """Worse on neither rate. No trade is allowed, as early stopping flatters BERT's folds."""
    no_worse = own.tp >= rival.tp and own.tn >= rival.tn
    return own.tp > 0 and no_worse and own.errors < rival.errors
