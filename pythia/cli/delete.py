"""`pythia delete`"""

from typing import Annotated

import typer

from pythia.cli.console import remark, say


def delete(
    dataset: Annotated[str, typer.Argument(help="The id of a data set, from `pythia list`.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Remove a data set from the disk, with its studies, detectors and the model's answers."""
    from pythia.errors import BadInput
    from pythia.workflows.datasets.backups import dataset_for
    from pythia.workflows.datasets.deleting import delete_dataset, what_deleting_removes

    found = dataset_for(dataset)
    if found.id != dataset:
        raise BadInput(f"A study is deleted only with its data set, which is {found.id}.")
    if not yes:
        remark(what_deleting_removes(found))
        typer.confirm("Delete it?", abort=True, err=True)
    delete_dataset(found.id)
    say(f"Deleted {found.name}.")
