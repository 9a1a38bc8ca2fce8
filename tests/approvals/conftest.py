import pytest

from tests.support.clinic import run_study


@pytest.fixture
def study(dataset, ollama, inline_worker):
    """Signing does not depend on the loop's rounds, so they are spared."""
    return run_study(dataset.id, max_rewrites=0)
