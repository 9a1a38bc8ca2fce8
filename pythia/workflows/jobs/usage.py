"""Adding up the time and the model's work that a job took."""

from pythia.models.asking import StoredAsker
from pythia.store.jobs import Usage


def usage_of(asker: StoredAsker) -> Usage:
    return Usage(
        model_calls=asker.calls,
        output_tokens=asker.output_tokens,
        model_seconds=asker.model_seconds,
    )


def total_usage(*parts: Usage) -> Usage:
    return Usage(**{name: sum(getattr(p, name) for p in parts) for name in Usage.model_fields})
