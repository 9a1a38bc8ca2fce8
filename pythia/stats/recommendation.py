"""Which method to use. Only development notes decide, so validation stays an honest test."""

from pythia.stats.results import ConceptResult, Method, Sample


def lexicon_does_as_well(development: Sample) -> bool:
    return _does_as_well(development, Method.LEXICON, Method.PYTHIA)


def recommended_method(result: ConceptResult) -> Method:
    """The lexicon where it does as well as Pythia, being simpler. BERT only where it is better."""
    sample = result.development
    choice = Method.LEXICON if lexicon_does_as_well(sample) else Method.PYTHIA
    if _does_as_well(sample, Method.BERT, choice) and not _does_as_well(
        sample, choice, Method.BERT
    ):
        return Method.BERT
    return choice


def _does_as_well(sample: Sample, method: Method, rival: Method) -> bool:
    """No more missed and no more false alarms. Finding nothing at all shows nothing."""
    if method not in sample.calls or rival not in sample.calls:
        return False
    own, other = sample.counts(method), sample.counts(rival)
    return own.tp > 0 and own.tp >= other.tp and own.tn >= other.tn
