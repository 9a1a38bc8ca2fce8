import pytest
from hypothesis import settings

pytest_plugins = ["tests.support.browser", "tests.support.clinic", "tests.support.real_ollama"]

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def pythia_home(tmp_path, monkeypatch):
    """No test touches the user's own folder."""
    folder = tmp_path / "pythia-home"
    monkeypatch.setenv("PYTHIA_HOME", str(folder))
    return folder
