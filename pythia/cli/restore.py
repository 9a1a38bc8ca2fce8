"""`pythia restore`"""

from pathlib import Path
from typing import Annotated

import typer

from pythia.cli.console import AsJson, print_json, say


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `pythia backup` or Settings made.")],
    as_json: AsJson = False,
) -> None:
    """Add what a backup holds. Nothing that is stored is replaced."""
    from pythia.workflows.datasets import backups

    with file.open("rb") as content:
        restored = backups.restore(content)
    if as_json:
        return print_json({"dataset": restored.dataset.id, "new_studies": restored.new_studies})
    return say(str(restored))
