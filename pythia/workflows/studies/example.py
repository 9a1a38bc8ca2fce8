"""The finished study that ships with Pythia, so that a new user has results to look at."""

import os
from pathlib import Path

from pythia.paths import ASSETS, home
from pythia.workflows.datasets.backups import restore

EXAMPLE_STUDY = ASSETS / "example_study.zip"


def restore_example_once() -> None:
    """PYTHIA_EXAMPLE_STUDY names another backup to start with or, if it is empty, none."""
    file = Path(os.environ.get("PYTHIA_EXAMPLE_STUDY", EXAMPLE_STUDY))
    offered = home() / "example.offered"
    if file.is_file() and not offered.exists():
        try:
            with file.open("rb") as content:
                restore(content)
        finally:
            offered.touch()
